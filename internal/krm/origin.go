package krm

import (
	"slices"

	"github.com/precast-krm/precast/internal/yamltree"
)

// Origin is where an object came from. A host fills it in, and functions only read it.
type Origin struct {
	// File is the user's file, if that is known.
	File string
	// BuiltBy is the folder of the kustomization that precast built it from, if any.
	BuiltBy string
	// Written is the object as the user wrote it, or nil. It is never a guess.
	Written *Object

	// FormerIDs are those that the object had before the host renamed or moved it.
	FormerIDs []ID
	Affixes   Affixes
	// PendingHash says that the host will yet add a hash to the name.
	PendingHash bool

	// Parent and FieldInParent are set by [Object.DeriveChild].
	Parent        *Object
	FieldInParent FieldInParent
}

// FieldInParent returns the field of a parent that a field of its child was made from.
type FieldInParent func(child ID, field string) string

// DeriveChild returns a child that is to be expanded in turn. With field, a finding
// about the child is reported on o, where the user can mend it, and only once for all children.
func (o *Object) DeriveChild(child *Object, field FieldInParent) *Object {
	derived := FromTree(child.Tree(), "")
	derived.Origin = o.Origin
	if field != nil {
		derived.Parent, derived.FieldInParent, derived.Written = o, field, nil
	}
	return derived
}

// ByName finds objects by the kind and name that they were written with.
type ByName map[ID][]*Object

// NewByName indexes objects.
func NewByName(objects []*Object) ByName {
	n := ByName{}
	for _, o := range objects {
		anywhere := ID{GroupKind: o.ID.GroupKind, Name: o.ID.Name, Namespace: "*"}
		n[o.ID], n[anywhere] = append(n[o.ID], o), append(n[anywhere], o)
	}
	return n
}

// Only returns the one object that has id or, failing that, the one that has it
// in another namespace. It returns nil if there is none, or several.
func (n ByName) Only(id ID) *Object {
	if n[id] == nil {
		id.Namespace = "*"
	}
	if found := slices.Compact(slices.Clone(n[id])); len(found) == 1 {
		return found[0]
	}
	return nil
}

// SeeLocation returns " (see FILE:LINE)", for a message that points to a second
// object, or "" if its file is not known.
func (o *Object) SeeLocation() string {
	if at := Position(o.File, o.Line()); at != "" {
		return " (see " + at + ")"
	}
	return ""
}

// Line returns where in its file the user wrote the object, or 0.
func (o Origin) Line() int { return o.line("", nil) }

// line returns where in its file the user wrote a field, or 0.
func (o Origin) line(path string, finder yamltree.Finder) int {
	if o.Written == nil {
		return 0
	}
	line, _ := finder.Find(o.Written.Tree(), path)
	return line
}
