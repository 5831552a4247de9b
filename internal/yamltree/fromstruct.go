package yamltree

import (
	"encoding/base64"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
)

// FromStruct returns the tree that [FromJSON] would for a struct's JSON. Going
// by way of JSON, or of apimachinery's converter, doubles the time that a small
// render takes, as they first study every type that a PodSpec could hold.
//
// It panics on a value that JSON cannot hold.
func FromStruct(pointer any) *Node { return fromValue(reflect.ValueOf(pointer)) }

var marshalerType = reflect.TypeFor[json.Marshaler]()

func fromValue(v reflect.Value) *Node {
	switch kind := v.Kind(); {
	case (kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice) && v.IsNil():
		return newScalar(nullTag, "null")
	case kind == reflect.Pointer:
		return fromValue(v.Elem())
	case v.Type().Implements(marshalerType):
		return viaJSON(v)
	case kind == reflect.Struct:
		return fromFields(v)
	case kind == reflect.Map:
		return fromMap(v)
	case isBytes(v):
		return NewString(base64.StdEncoding.EncodeToString(v.Bytes()))
	case kind == reflect.Slice:
		items := make([]*Node, v.Len())
		for i := range items {
			items[i] = fromValue(v.Index(i))
		}
		return NewList(items...)
	case kind == reflect.String:
		return NewString(v.String())
	case kind == reflect.Bool:
		return newScalar(boolTag, strconv.FormatBool(v.Bool()))
	case v.CanInt():
		return newScalar(intTag, strconv.FormatInt(v.Int(), 10))
	}
	return viaJSON(v)
}

func viaJSON(v reflect.Value) *Node {
	text, err := json.Marshal(v.Interface())
	if err != nil {
		panic("yamltree: " + err.Error())
	}
	values, _ := readJSON(span{text: text})
	return values[0]
}

func fromFields(v reflect.Value) *Node {
	n := NewMapping()
	for _, f := range FieldsOf(v.Type()) {
		if value := v.FieldByIndex(f.index); !f.omits(value) {
			appendUnlessNull(n, f.name, value)
		}
	}
	return n
}

func fromMap(v reflect.Value) *Node {
	n, keys := NewMapping(), v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return compareKeys(a.String(), b.String()) })
	for _, key := range keys {
		appendUnlessNull(n, key.String(), v.MapIndex(key))
	}
	return n
}

func appendUnlessNull(mapping *Node, key string, v reflect.Value) {
	if value := fromValue(v); value.Tag != nullTag {
		mapping.Content = append(mapping.Content, NewString(key), value)
	}
}
