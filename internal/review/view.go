package review

import (
	"github.com/precast-krm/precast/internal/krm"
)

// view is a side, indexed.
type view struct {
	Side

	objects  map[krm.ID]bool
	families map[krm.ID]krm.Family
	parentOf map[krm.ID]krm.ID
	// guarded has the Secrets that hold sealed values or an onion key. It gives the name
	// that the user wrote for each, which stays the same if precast adds a suffix.
	guarded map[secretName]string
}

type secretName struct{ namespace, name string }

func newView(side Side) *view {
	v := &view{
		Side:     side,
		objects:  make(map[krm.ID]bool, len(side.Objects)),
		families: make(map[krm.ID]krm.Family, len(side.Families)),
		parentOf: make(map[krm.ID]krm.ID, len(side.Objects)),
		guarded:  map[secretName]string{},
	}
	for _, o := range side.Objects {
		v.objects[o.ID] = true
	}
	for _, family := range side.Families {
		v.add(family)
	}
	return v
}

func (v *view) add(family krm.Family) {
	id := family.Parent.ID
	v.families[id] = family
	for _, child := range family.Children {
		v.parentOf[krm.IDOf(child)] = id
	}
	if onion := family.Facts.Onion; onion != nil {
		v.guarded[secretName{id.Namespace, onion.Key.Secret}] = onion.Key.Secret
	}
	if sealing := family.Facts.Sealing; sealing != nil {
		v.guarded[secretName{id.Namespace, sealing.Secret}] = id.Name
	}
}

// has also knows the parents that are left out of the output.
func (v *view) has(id krm.ID) bool { return v.objects[id] || v.families[id].Parent != nil }

func (v *view) topOf(id krm.ID) krm.ID {
	if parent, isChild := v.parentOf[id]; isChild && parent != id {
		return v.topOf(parent)
	}
	return id
}
