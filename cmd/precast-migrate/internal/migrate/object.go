package migrate

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/precast-krm/precast/internal/krm"
)

// object is a live, rendered or saved object. It is untyped so that writing it
// back loses no field. A nil object has no fields.
type object struct{ unstructured.Unstructured }

func (o *object) kind() kind { return kind{o.GroupVersionKind()} }

func (o *object) id() krm.ID { return o.kind().id(o.GetNamespace(), o.GetName()) }

func (o *object) String() string { return o.id().String() }

func (o *object) is(k kind) bool { return o.kind().GroupKind() == k.GroupKind() }

func (o *object) clone() *object { return &object{*o.DeepCopy()} }

func (o *object) field(path ...string) any {
	if o == nil {
		return nil
	}
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
	return value
}

func (o *object) text(path ...string) string {
	text, _ := o.field(path...).(string)
	return text
}

func (o *object) number(path ...string) int64 {
	number, _ := o.field(path...).(int64)
	return number
}

func (o *object) mapping(path ...string) map[string]any {
	mapping, _ := o.field(path...).(map[string]any)
	return mapping
}

// keys returns the sorted keys of a mapping.
func (o *object) keys(path ...string) []string { return slices.Sorted(maps.Keys(o.mapping(path...))) }

// items returns the mappings in a list. Changing one changes o.
func (o *object) items(path ...string) (items []*object) {
	list, _ := o.field(path...).([]any)
	for _, item := range list {
		if fields, ok := item.(map[string]any); ok {
			items = append(items, fromFields(fields))
		}
	}
	return items
}

func (o *object) label(key string) string { return o.text("metadata", "labels", key) }

func (o *object) annotation(key string) string { return o.text("metadata", "annotations", key) }

// entry returns the decoded value of a live Secret's entry, or nil.
func (o *object) entry(key string) []byte {
	if o.field("data", key) == nil {
		return nil
	}
	value, _ := base64.StdEncoding.DecodeString(o.text("data", key))
	return value
}

// set takes the types of JSON, with int64 for a number.
func (o *object) set(value any, path ...string) {
	// It fails only on a path through a scalar, which no valid object has.
	_ = unstructured.SetNestedField(o.Object, value, path...)
}

func (o *object) annotate(key, value string) { o.set(value, "metadata", "annotations", key) }

func (o *object) remove(path ...string) { unstructured.RemoveNestedField(o.Object, path...) }

func fromFields(fields map[string]any) *object {
	return &object{unstructured.Unstructured{Object: fields}}
}

// decode returns a part of an object as its Go type.
func decode[T any](o *object, path ...string) (typed T) {
	// The API server, or precast, has checked the object against this very type.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(o.mapping(path...), &typed)
	return typed
}

func compareIDs(a, b krm.ID) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// objects holds objects by their identity.
type objects map[krm.ID]*object

// sorted returns the objects of the given kinds, or all if there are none.
func (all objects) sorted(kinds ...kind) []*object {
	var ids []krm.ID
	for id := range all {
		if len(kinds) == 0 || slices.ContainsFunc(kinds, func(k kind) bool { return k.GroupKind() == id.GroupKind }) {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, compareIDs)
	list := make([]*object, len(ids))
	for i, id := range ids {
		list[i] = all[id]
	}
	return list
}

// firstOf returns the first object of a kind, or nil.
func firstOf(k kind, list []*object) *object {
	if i := slices.IndexFunc(list, func(o *object) bool { return o.is(k) }); i >= 0 {
		return list[i]
	}
	return nil
}
