// Package krm is what precast's functions are written against: objects, an
// index of them, findings about them, and the families that functions return.
package krm

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Function expands one kind of parent.
type Function struct {
	// Name is the argument that picks the function in `precast fn`.
	Name string
	// Parent is the kind that the function expands.
	Parent schema.GroupKind
	// ClusterScoped says that a namespace on a parent means nothing.
	ClusterScoped bool
	// References lets a parent's fields follow the objects that they name when
	// kustomize renames those.
	References []Reference
	// Expand returns a family for each parent that it expands, in the index's
	// order. It changes nothing in the index, and reports all that is wrong.
	Expand func(ctx context.Context, index *Index, findings *Findings) []Family
}

// Reference is a field of a parent that names another object.
type Reference struct {
	// Path is in kustomize's notation, as in spec/rules/backend/service/name.
	Path string
	// Group and Kind are those of the object that the field names.
	Group, Kind string
}

// Family is a parent and what a function made of it.
type Family struct {
	Parent *Object
	// Children have their apiVersion, kind, name and namespace set. Their mark,
	// and what they inherit, are added when they are merged into the list.
	Children []Child
	// LocalConfig says that the parent must not reach a cluster.
	LocalConfig bool
}

// Child is a pointer to a struct that embeds TypeMeta and ObjectMeta.
type Child interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}
