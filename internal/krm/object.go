package krm

import (
	"bytes"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Object is one item of the list. It does not change once it has been read.
//
// A tree takes some forty times the memory of its text. So an object that was
// read from plain YAML keeps just that text until someone asks for its tree, and
// a child stays a struct.
type Object struct {
	Origin

	// ID has the namespace that the object will end up in.
	ID ID
	// HasOwnNamespace says that the object names a namespace itself.
	HasOwnNamespace bool

	APIVersion  string
	Labels      map[string]string
	Annotations map[string]string

	tree func() *yamltree.Node
	// text is nil unless the object was read from plain YAML.
	text []byte
	// child is nil unless the object was made from one.
	child Child
	// withAnchors is nil unless the object was written with anchors.
	withAnchors *yamltree.Node
}

// NewObject returns the object that a document in the user's file holds.
func NewObject(document yamltree.Document, file string) *Object {
	tree, metadata := document.Tree, yamltree.Get(document.Tree, "metadata")
	o := &Object{
		APIVersion:  yamltree.Text(tree, "apiVersion"),
		Labels:      yamltree.TextMap(metadata, "labels"),
		Annotations: yamltree.TextMap(metadata, "annotations"),
		tree:        func() *yamltree.Node { return tree },
		text:        document.Text,
	}
	o.Origin = Origin{File: file, Written: o}
	o.ID = ID{
		GroupKind: schema.GroupKind{Group: groupOf(o.APIVersion), Kind: yamltree.Text(tree, "kind")},
		Namespace: yamltree.Text(metadata, "namespace"),
		Name:      yamltree.Text(metadata, "name"),
	}
	o.HasOwnNamespace = o.ID.Namespace != ""
	if line := document.Line; o.text != nil {
		o.tree = sync.OnceValue(func() *yamltree.Node { return yamltree.Reparse(o.text, line) })
	} else if document.Written != tree {
		o.withAnchors = document.Written
	}
	return o
}

// FromTree returns the object that a tree without aliases holds.
func FromTree(tree *yamltree.Node, file string) *Object {
	return NewObject(yamltree.Document{Tree: tree}, file)
}

// FromChild returns a child as an object.
func FromChild(child Child) *Object {
	return &Object{
		ID:              IDOf(child),
		APIVersion:      child.GetObjectKind().GroupVersionKind().GroupVersion().String(),
		Labels:          child.GetLabels(),
		Annotations:     child.GetAnnotations(),
		HasOwnNamespace: child.GetNamespace() != "",
		child:           child,
		tree:            func() *yamltree.Node { return yamltree.With(yamltree.FromStruct(child), nil, "status") },
	}
}

// groupOf takes an apiVersion with dots but no slash for a group that lacks its
// version, so that its objects are still recognised, and refused.
func groupOf(apiVersion string) string {
	group, _, hasVersion := strings.Cut(apiVersion, "/")
	if hasVersion || strings.Contains(group, ".") {
		return group
	}
	return ""
}

// MarshalJSON gives only the identity, so that a finding never carries an object's values.
func (o *Object) MarshalJSON() ([]byte, error) { return o.ID.MarshalJSON() }

// Tree returns the object's fields, without aliases. Callers must not change it.
func (o *Object) Tree() *yamltree.Node { return o.tree() }

// Has reports whether the object has a field, even an empty or null one.
func (o *Object) Has(path *field.Path) bool { return o.find(path) != nil }

// Sets reports whether the object has a field that is not null.
func (o *Object) Sets(path *field.Path) bool { return !yamltree.IsNull(o.find(path)) }

func (o *Object) find(path *field.Path) *yamltree.Node {
	_, value := yamltree.Finder{}.Find(o.Tree(), path.String())
	return value
}

// Peek fills into with what fits it, and ignores the rest. It is for objects
// that are not precast's to judge; see [Report.Decode] for those that are.
func (o *Object) Peek(into any) { yamltree.Decode(o.Tree(), into) }

// MayContain reports whether a key or value of the object may contain word,
// which has no spaces or quotes. It is a cheap way to rule out most objects.
func (o *Object) MayContain(word string) bool {
	// A backslash may start an escape that spells a letter.
	return o.text == nil || bytes.Contains(o.text, []byte(word)) || bytes.ContainsRune(o.text, '\\')
}

// Owner returns the kind and name of the parent that the object's mark names.
// It reports false for an object that is not a child.
func (o *Object) Owner() (kind, name string, marked bool) {
	return strings.Cut(o.Annotations[api.OwnerAnnotation], "/")
}

// IsChild reports whether the object has precast's mark.
func (o *Object) IsChild() bool {
	_, _, marked := o.Owner()
	return marked
}

// IsLocalConfig reports whether the object is meant for tools, not for a cluster.
func (o *Object) IsLocalConfig() bool {
	value, present := o.Annotations[host.LocalConfigAnnotation]
	return present && value != "false"
}

// AddedLocalConfig is an annotation on an object that precast, not its author, made local config.
const AddedLocalConfig = "precast.dev/added-local-config"

// IsForTools reports whether the object is local config by its author's wish, and not only since precast expanded it.
func (o *Object) IsForTools() bool { return o.IsLocalConfig() && o.Annotations[AddedLocalConfig] == "" }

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

// WithTree returns the same object with other fields.
func (o *Object) WithTree(tree *yamltree.Node) *Object {
	edited := FromTree(tree, "")
	edited.Origin, edited.ID = o.Origin, o.ID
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

// NamedID returns the object's ID, with its generateName and a star if it has no other name.
func (o *Object) NamedID() ID {
	id := o.ID
	if prefix := o.GenerateName(); prefix != "" {
		id.Name = prefix + "*"
	}
	return id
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
