package krm

import (
	"bytes"
	"strings"
	"sync"
	"weak"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Object is one item of the list. Functions only read it.
//
// A tree takes some forty times the memory of its text. So an object that was
// read from plain YAML keeps just that text, and its tree only while someone
// uses it. A child stays a struct until it is written.
type Object struct {
	// ID has the namespace that the object will end up in, once it is indexed.
	ID ID
	// HasOwnNamespace says that the object names a namespace itself.
	HasOwnNamespace bool

	APIVersion  string
	Labels      map[string]string
	Annotations map[string]string

	// File is the user's file that the object came from, if that is known.
	File string
	// Original is set if the object has been through kustomize or kpt, so that
	// its lines are not those of File. It returns the object as the user wrote
	// it, or nil.
	Original func() *Object

	document yamltree.Document
	child    Child

	parsing sync.Mutex
	parsed  weak.Pointer[yamltree.Node]
}

// NewObject returns the object that a document holds.
func NewObject(document yamltree.Document, file string) *Object {
	tree, metadata := document.Tree, yamltree.Get(document.Tree, "metadata")
	o := &Object{
		APIVersion:  yamltree.Text(tree, "apiVersion"),
		Labels:      yamltree.TextMap(metadata, "labels"),
		Annotations: yamltree.TextMap(metadata, "annotations"),
		File:        file,
		document:    document,
	}
	o.ID = ID{
		GroupKind: schema.GroupKind{Group: groupOf(o.APIVersion), Kind: yamltree.Text(tree, "kind")},
		Namespace: yamltree.Text(metadata, "namespace"),
		Name:      yamltree.Text(metadata, "name"),
	}
	o.HasOwnNamespace = o.ID.Namespace != ""
	if document.Text != nil {
		o.document.Tree, o.document.Written, o.parsed = nil, nil, weak.Make(tree)
	}
	return o
}

// FromTree returns the object that a tree without aliases holds.
func FromTree(tree *yamltree.Node, file string) *Object {
	return NewObject(yamltree.Document{Tree: tree, Written: tree}, file)
}

// FromChild returns a child as an object.
func FromChild(child Child) *Object {
	kind := child.GetObjectKind().GroupVersionKind()
	return &Object{
		ID:              ID{GroupKind: kind.GroupKind(), Namespace: child.GetNamespace(), Name: child.GetName()},
		APIVersion:      kind.GroupVersion().String(),
		Labels:          child.GetLabels(),
		Annotations:     child.GetAnnotations(),
		HasOwnNamespace: child.GetNamespace() != "",
		child:           child,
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

// Tree returns the object's fields, without aliases. Callers must not change it.
func (o *Object) Tree() *yamltree.Node {
	if o.child != nil {
		return yamltree.With(yamltree.FromStruct(o.child), nil, "status")
	}
	if o.document.Tree != nil {
		return o.document.Tree
	}
	o.parsing.Lock()
	defer o.parsing.Unlock()
	tree := o.parsed.Value()
	if tree == nil {
		tree = yamltree.Reparse(o.document.Text, o.document.Line)
		o.parsed = weak.Make(tree)
	}
	return tree
}

// Has reports whether the object has a field, even an empty or null one.
func (o *Object) Has(path *field.Path) bool {
	_, value := yamltree.Find(o.Tree(), path.String())
	return value != nil
}

// Sets reports whether the object has a field that is not null.
func (o *Object) Sets(path *field.Path) bool {
	_, value := yamltree.Find(o.Tree(), path.String())
	return !yamltree.IsNull(value)
}

// Peek fills into with what fits it, and ignores the rest. It is for objects
// that are not precast's to judge; see [Report.Decode] for those that are.
func (o *Object) Peek(into any) { yamltree.Decode(o.Tree(), into) }

// MayContain reports whether a key or value of the object may contain word,
// which has no spaces or quotes. It is a cheap way to rule out most objects.
func (o *Object) MayContain(word string) bool {
	text := o.document.Text
	return text == nil || bytes.Contains(text, []byte(word)) || bytes.Contains(text, []byte("\\\n"))
}

// EachValueWith calls visit for each value in the object that contains word.
func (o *Object) EachValueWith(word string, visit func(path *field.Path, value string)) {
	if !o.MayContain(word) {
		return
	}
	yamltree.Scalars(o.Tree(), nil, func(path *field.Path, value string) {
		if strings.Contains(value, word) {
			visit(path, value)
		}
	})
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
	value, present := o.Annotations[LocalConfigAnnotation]
	return present && value != "false"
}
