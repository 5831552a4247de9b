package krm

import "github.com/precast-krm/precast/internal/yamltree"

// WithAnnotation returns a copy of the object with an annotation set, or
// removed if value is empty.
func (o *Object) WithAnnotation(key, value string) *Object {
	return o.with(value, "metadata", "annotations", key)
}

// WithNamespace returns the object with the namespace of its ID written into it.
func (o *Object) WithNamespace() *Object {
	if o.ID.Namespace == "" || o.HasOwnNamespace {
		return o
	}
	return o.with(o.ID.Namespace, "metadata", "namespace")
}

func (o *Object) with(value string, keys ...string) *Object {
	var node *yamltree.Node
	if value != "" {
		node = yamltree.NewString(value)
	}
	tree := yamltree.With(o.Tree(), node, keys...)
	written := tree
	if !yamltree.Shares(o.written(), keys...) {
		written = yamltree.With(o.written(), node, keys...)
	}
	edited := NewObject(yamltree.Document{Tree: tree, Written: written}, o.File)
	edited.ID, edited.Original = o.ID, o.Original
	return edited
}
