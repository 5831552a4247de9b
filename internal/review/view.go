package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/secret/seal"
)

var (
	isInTheClear = &krm.Label{
		Topic: krm.TopicPlaintext, Added: "it is no longer sealed, and reaches the output as it is written", Routine: true,
	}
	hasFault = &krm.Label{
		Topic: krm.TopicBaseline, Gone: "the old side {old}, so everything counts as new",
		New: "the new side {value}, so everything is removed", Changed: "the old side {old}, and the new one {value}",
	}
)

// view is a side, by identities that hold still when a suffix changes.
type view struct {
	// objects has lists, since Helm's and Argo CD's hooks may share a name or a generateName.
	objects  map[krm.ID][]*krm.Object
	parents  map[krm.ID]bool
	parentOf map[krm.ID]krm.ID
	// copies has the name that the user wrote, for each copy that precast gave a suffix.
	copies map[krm.ID]string
	facts  []krm.Fact
}

func newView(side Side, masker *Masker) *view {
	v := &view{
		objects: map[krm.ID][]*krm.Object{}, parents: map[krm.ID]bool{},
		parentOf: map[krm.ID]krm.ID{}, copies: map[krm.ID]string{},
	}
	if side.Fault != "" {
		v.facts = []krm.Fact{{Part: "its fault", Label: hasFault, Value: krm.Phrase(side.Fault)}}
	}
	for _, family := range side.Families {
		v.addFamily(family)
	}
	for _, o := range side.Objects {
		v.addObject(o, masker)
	}
	stated := slices.Concat(parallel.Map(side.Families, factsOf)...)
	for _, fact := range slices.Concat(settingFacts(side.Config), side.Facts, stated) {
		fact.Object, fact.Needs = v.stable(fact.Object), v.stable(fact.Needs)
		v.facts = append(v.facts, fact)
	}
	return v
}

// factsOf returns what a kind says of a parent, and what patches do to its children.
func factsOf(family krm.Family) []krm.Fact {
	facts := append(patchFacts(family), krm.Fact{})
	if family.Facts != nil {
		facts = append(facts, family.Facts(family.Children)...)
	}
	for i := range facts {
		facts[i].Object = cmp.Or(facts[i].Object, family.Parent.ID)
	}
	return facts
}

func (v *view) addFamily(family krm.Family) {
	parent := family.Parent.ID
	v.parents[v.stable(parent)] = true
	for _, child := range slices.Concat(family.Unpatched, family.Children) {
		id := krm.IDOf(child)
		if holdsValues(parent) && id.Name != parent.Name {
			v.copies[asRead(id)] = parent.Name
		}
		v.parentOf[v.stable(id)] = v.stable(parent)
	}
}

func (v *view) addObject(o *krm.Object, masker *Masker) {
	id := v.stable(o.NamedID())
	if stem, hasHash := strings.CutSuffix(krm.WithoutHash(o.ID.Name), "*"); hasHash && holdsValues(id) {
		masker.add(strings.TrimPrefix(o.ID.Name, stem), krm.UnknownSuffix)
	}
	v.objects[id] = append(v.objects[id], o)
	v.facts = append(v.facts, krm.Fact{Object: asRead(id)})
	if id.GroupKind == krm.SecretKind {
		v.facts = append(v.facts, krm.Fact{Object: id, Label: isInTheClear})
	}
}

// stable puts a star in place of a generator's hash, and of a copy's suffix.
func (v *view) stable(id krm.ID) krm.ID {
	if original, isCopy := v.copies[asRead(id)]; isCopy {
		id.Name = krm.WithoutHash(original) + "-*"
	} else if holdsValues(id) {
		id.Name = krm.WithoutHash(id.Name)
	}
	return id
}

// written returns the Secret or ConfigMap that the user means by what a pod reads.
func (v *view) written(id krm.ID) krm.ID {
	id.Name = krm.WithoutHash(cmp.Or(v.copies[id], id.Name))
	return id
}

// asRead returns the Secret that a SealedSecret becomes, or else id.
func asRead(id krm.ID) krm.ID {
	if id.GroupKind == seal.SealedKind {
		id.GroupKind = krm.SecretKind
	}
	return id
}

func holdsValues(id krm.ID) bool {
	return asRead(id).GroupKind == krm.SecretKind || id.GroupKind == krm.ConfigMapKind
}

// has also knows the parents that are left out of the output.
func (v *view) has(id krm.ID) bool { return v.objects[id] != nil || v.parents[id] }

// topOf returns the parent in the input that an object descends from, or else the object itself.
func (v *view) topOf(id krm.ID) krm.ID {
	if parent, isChild := v.parentOf[id]; isChild && parent != id {
		return v.topOf(parent)
	}
	return id
}
