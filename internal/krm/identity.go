package krm

import (
	"bytes"
	"reflect"

	"github.com/precast-krm/precast/internal/yamltree"
)

// IDOf returns a child's identity.
func IDOf(child Child) ID {
	kind := child.GetObjectKind().GroupVersionKind().GroupKind()
	return ID{GroupKind: kind, Namespace: child.GetNamespace(), Name: child.GetName()}
}

// GenerateName returns the start of the name that the cluster will make up, or "" if the object has a name.
func (o *Object) GenerateName() string {
	if o.ID.Name != "" {
		return ""
	}
	return yamltree.Text(o.Tree(), "metadata", "generateName")
}

// Identical reports whether two objects have the same text, struct or tree. It is a
// cheap way to rule out a difference: objects that are not identical may yet be equal.
func (o *Object) Identical(other *Object) bool {
	switch {
	case o.text != nil && other.text != nil:
		return bytes.Equal(o.text, other.text)
	case o.child != nil && other.child != nil:
		return reflect.DeepEqual(o.child, other.child)
	}
	return reflect.DeepEqual(o.Tree(), other.Tree())
}
