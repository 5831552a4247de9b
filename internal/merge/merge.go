// Package merge puts the functions' children into the list, and takes out the
// stale ones. docs/architecture.md states its rules.
package merge

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/patch"
)

// Merger merges the families of one run.
type Merger struct {
	Index *krm.Index
	// Functions are those that ran. What belongs to any other is left alone.
	Functions []krm.Function
	Patches   *patch.Set
	// InPlace says that the result replaces the input, as under kpt. Children
	// then go in a file beside their parent.
	InPlace  bool
	Findings *krm.Findings
}

// Merge returns the input in its order, with each parent followed by its children.
func (m *Merger) Merge(families []krm.Family) []*krm.Object {
	families = parallel.Map(families, func(family krm.Family) krm.Family {
		for _, child := range family.Children {
			adopt(child, family.Parent)
		}
		family.Children = m.Patches.Apply(family.Children)
		return family
	})
	m.Patches.WarnOfUnused(m.Index.Objects())
	if m.InPlace {
		placeBesideParents(families)
	}

	children, parents := m.claim(families)
	localConfig := map[*krm.Object]bool{}
	for _, family := range families {
		localConfig[family.Parent] = family.LocalConfig
	}
	var merged []*krm.Object
	for _, o := range m.Index.Objects() {
		if parents[o.ID] != nil || m.isStale(o) {
			continue
		}
		// Only a host that keeps the input needs a parent that is local config.
		if m.InPlace || !localConfig[o] {
			merged = append(merged, m.settle(o, localConfig[o], len(children[o]) > 0))
		}
		merged = append(merged, children[o]...)
	}
	return merged
}

// claim returns the children of each parent and the parent of each child, and
// reports the identities that are already taken.
func (m *Merger) claim(families []krm.Family) (map[*krm.Object][]*krm.Object, map[krm.ID]*krm.Object) {
	children, parents := map[*krm.Object][]*krm.Object{}, map[krm.ID]*krm.Object{}
	namePath := field.NewPath("metadata", "name")
	for _, family := range families {
		for _, typed := range family.Children {
			child := krm.FromChild(typed)
			if other := parents[child.ID]; other != nil {
				m.Findings.On(family.Parent).Errorf(namePath, "it yields %s, and so does %s%s; rename one", child.ID, other.ID, other.SeeLocation())
			} else if existing := m.Index.Get(child.ID); existing != nil && !existing.IsChild() {
				m.Findings.On(family.Parent).Errorf(namePath,
					"it yields %s, which is already in the input%s and is not precast's; remove that object, or rename one of them", child.ID, existing.SeeLocation())
			}
			parents[child.ID] = family.Parent
			children[family.Parent] = append(children[family.Parent], child)
		}
	}
	return children, parents
}

// isStale reports whether an object that no parent yields now must go. An
// orphan may be the output of an earlier render, whose parent was left out as
// local config, so only one in the file that precast made for it is stale.
func (m *Merger) isStale(o *krm.Object) bool {
	kind, name, marked := o.Owner()
	for _, f := range m.Functions {
		if !marked || f.Parent.Kind != kind {
			continue
		}
		parent := krm.ID{GroupKind: f.Parent, Namespace: o.ID.Namespace, Name: name}
		if f.ClusterScoped {
			parent.Namespace = ""
		}
		return m.Index.Get(parent) != nil || m.InPlace && m.isLeftBehind(o, parent)
	}
	return false
}
