package render

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/host/kpt"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
)

// merger merges the families of one run.
type merger struct {
	*krm.Run
	// Expanding are the kinds to expand. What belongs to any other is left alone.
	Expanding krm.Kinds
	Patches   *patchSet
	// Host keeps the result in place of the input. It is nil if the result goes to a cluster.
	Host *kpt.Package
	// Families are those of the run, if it is in [krm.Describe] mode.
	Families []krm.Family

	children    map[*krm.Object][]*krm.Object
	localConfig map[*krm.Object]bool
	parents     map[krm.ID]*krm.Object
}

// Merge returns the input in its order, with each parent followed by its children.
func (m *merger) Merge(ctx context.Context) []*krm.Object {
	m.children, m.localConfig = map[*krm.Object][]*krm.Object{}, map[*krm.Object]bool{}
	m.parents, m.Output = map[krm.ID]*krm.Object{}, m.output
	for i, kind := range m.Expanding {
		m.expand(ctx, kind, m.Expanding[i+1:])
	}
	m.Patches.ReportUnused(m.Index.Objects(), m.Kinds)
	output := m.output()
	for _, edit := range m.Edits {
		edit(output)
	}
	return output
}

func (m *merger) output() (output []*krm.Object) {
	for _, o := range m.Index.Objects() {
		if m.parents[o.ID] == nil && !m.isStale(o) {
			output = m.appendFamily(output, o)
		}
	}
	return output
}

// expand makes the children of one kind. Those of a later kind become its parents.
func (m *merger) expand(ctx context.Context, kind krm.Kind, later krm.Kinds) {
	parents := slices.DeleteFunc(slices.Clone(m.Index.OfKind(kind.GroupKind)), func(o *krm.Object) bool {
		return m.parents[o.ID] == nil && m.isStale(o)
	})
	families := parallel.Map(kind.Expand(ctx, m.Run, parents), func(family krm.Family) krm.Family {
		for _, child := range family.Children {
			adopt(child, family.Parent, kind)
		}
		family.Unpatched, family.Children = family.Children, m.Patches.Apply(family, kind.Protected)
		return family
	})
	if m.Host != nil {
		m.Host.Place(families)
	}
	if m.Mode == krm.Describe {
		m.Families = append(m.Families, families...)
	}
	newParents := map[schema.GroupKind][]*krm.Object{}
	for _, family := range families {
		m.localConfig[family.Parent] = family.LocalConfig
		for _, typed := range family.Children {
			child := krm.FromChild(typed)
			if later.Has(child.ID.GroupKind) {
				child = family.Parent.DeriveChild(child, family.FieldInParent)
				newParents[child.ID.GroupKind] = append(newParents[child.ID.GroupKind], child)
			}
			m.claim(child, family.Parent)
		}
	}
	for kind, children := range newParents {
		m.Index.AddChildren(kind, children)
	}
}

// claim gives a child to its parent, and reports if its identity is already taken.
func (m *merger) claim(child, parent *krm.Object) {
	report, path := m.Findings.On(parent), field.NewPath("metadata", "name")
	if other := m.parents[child.ID]; other != nil {
		report.Errorf(path, "it yields %s, and so does %s%s; rename one", child.ID, other.ID, other.SeeLocation())
	} else if existing := m.Index.Get(child.ID); existing != nil && !existing.IsChild() {
		report.Errorf(path, "it yields %s, which is already in the input%s and is not precast's; "+
			"remove that object, or rename one of them", child.ID, existing.SeeLocation())
	}
	m.parents[child.ID], m.children[parent] = parent, append(m.children[parent], child)
}

// isStale reports whether an object that no parent yields now must go. An orphan
// may be the output of an earlier render, whose parent was left out as local
// config, so only the host can tell.
func (m *merger) isStale(o *krm.Object) bool {
	owner, name, marked := o.Owner()
	i := slices.IndexFunc(m.Expanding, func(kind krm.Kind) bool { return kind.Kind == owner })
	if !marked || i < 0 {
		return false
	}
	parent := krm.ID{GroupKind: m.Expanding[i].GroupKind, Namespace: o.ID.Namespace, Name: name}
	if m.Expanding[i].ClusterScoped {
		parent.Namespace = ""
	}
	return m.Index.Get(parent) != nil || m.Host != nil && m.Host.Abandoned(o, parent)
}

// adopt gives a child its mark, and what it inherits from its parent.
// It makes new maps, since a child's own may also be its selector.
func adopt(child krm.Child, parent *krm.Object, kind krm.Kind) {
	inherited := host.Inheritable(parent.Labels)
	for _, label := range kind.NotInherited {
		delete(inherited, label)
	}
	ownLabels := labels.Merge(child.GetLabels(), labels.Set{api.ManagedByLabel: api.ManagedBy})
	child.SetLabels(labels.Merge(inherited, ownLabels))
	mark := labels.Set{api.OwnerAnnotation: api.Owner(parent.ID.Kind, parent.ID.Name)}
	child.SetAnnotations(labels.Merge(host.Inheritable(parent.Annotations), labels.Merge(child.GetAnnotations(), mark)))
}

// appendFamily appends an object, and after it all that descends from it.
func (m *merger) appendFamily(output []*krm.Object, o *krm.Object) []*krm.Object {
	switch {
	case !m.Expanding.Has(o.ID.GroupKind):
		output = append(output, o)
	case m.Host == nil && m.localConfig[o]: // only a host that keeps the input needs it
	default:
		output = append(output, m.markLocalConfig(o))
	}
	for _, child := range m.children[o] {
		output = m.appendFamily(output, child)
	}
	return output
}

// markLocalConfig adds the mark if the parent needs it, and takes back one that precast added if not.
func (m *merger) markLocalConfig(o *krm.Object) *krm.Object {
	switch {
	case m.localConfig[o] && !o.IsLocalConfig():
		return o.WithAnnotation(host.LocalConfigAnnotation, "true").WithAnnotation(krm.AddedLocalConfig, "true")
	case !m.localConfig[o] && o.Annotations[krm.AddedLocalConfig] != "":
		return o.WithAnnotation(host.LocalConfigAnnotation, "").WithAnnotation(krm.AddedLocalConfig, "")
	}
	return o
}
