package krm

import "github.com/precast-krm/precast/internal/yamltree"

// AddedLocalConfig is an annotation on an object that precast, not its author, made local config.
const AddedLocalConfig = "precast.dev/added-local-config"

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

// Derive returns an object that is made from this one, and so has its origin.
func (o *Object) Derive(tree *yamltree.Node) *Object {
	derived := FromTree(tree, "")
	derived.Origin = o.Origin
	return derived
}

// WithTree returns the same object with other fields.
func (o *Object) WithTree(tree *yamltree.Node) *Object {
	edited := o.Derive(tree)
	edited.ID = o.ID
	return edited
}

func (o *Object) with(value string, keys ...string) *Object {
	var node *yamltree.Node
	if value != "" {
		node = yamltree.NewString(value)
	}
	edited := o.WithTree(yamltree.With(o.Tree(), node, keys...))
	if o.withAnchors != nil && !yamltree.Shares(o.withAnchors, keys...) {
		edited.withAnchors = yamltree.With(o.withAnchors, node, keys...)
	}
	return edited
}
