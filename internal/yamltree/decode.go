package yamltree

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Problem is a field that could not be decoded.
type Problem struct {
	// Path is nil for the whole tree.
	Path    *field.Path
	Message string
	// Meant is the field that a misspelt one was probably meant to be.
	Meant *field.Path
}

// Decode fills the value that into points to, by its JSON tags. Unlike
// encoding/json it goes on after a problem and returns them all, it minds
// letter case, and an unknown field is a problem.
func Decode(n *Node, into any) []Problem {
	var d decoder
	d.decode(n, reflect.ValueOf(into).Elem(), nil)
	return d.problems
}

// DecodeCustomResource is [Decode] for a custom resource, in which the API
// server takes fewer spellings of a quantity than in a pod, and drops null ones.
func DecodeCustomResource(n *Node, into any) []Problem {
	d := decoder{customResource: true}
	d.decode(n, reflect.ValueOf(into).Elem(), nil)
	return d.problems
}

type decoder struct {
	customResource bool
	problems       []Problem
}

func (d *decoder) fail(path *field.Path, format string, args ...any) {
	d.problems = append(d.problems, Problem{Path: path, Message: fmt.Sprintf(format, args...)})
}

func (d *decoder) decode(n *Node, v reflect.Value, path *field.Path) {
	if IsNull(n) {
		return
	}
	if custom, ok := reflect.TypeAssert[json.Unmarshaler](v.Addr()); ok {
		d.decodeCustom(n, custom, path)
		return
	}
	kind := v.Kind()
	switch {
	case kind == reflect.Pointer:
		if v.IsNil() { // or a layer of settings would reset the fields that it does not name
			v.Set(reflect.New(v.Type().Elem()))
		}
		d.decode(n, v.Elem(), path)
	case kind == reflect.Struct && IsMapping(n):
		d.decodeStruct(n, v, path)
	case kind == reflect.Map && IsMapping(n):
		d.decodeMap(n, v, path)
	case kind == reflect.Slice && IsList(n) && !isBytes(v):
		v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
		for i, item := range n.Content {
			d.decode(item, v.Index(i), path.Index(i))
		}
	default:
		if message := decodeScalar(n, v); message != "" {
			d.fail(path, "%s", message)
		}
	}
}

func (d *decoder) decodeStruct(n *Node, v reflect.Value, path *field.Path) {
	fields := FieldsOf(v.Type())
	for key, value := range Pairs(n) {
		if f, ok := fields.Named(key.Value); ok {
			d.decode(value, v.FieldByIndex(f.index), path.Child(key.Value))
			continue
		}
		message, meant := fields.explainUnknown(key.Value)
		problem := Problem{Path: ChildPath(path, key.Value), Message: message}
		if meant != "" {
			problem.Meant = path.Child(meant)
		}
		d.problems = append(d.problems, problem)
	}
}

func (d *decoder) decodeMap(n *Node, v reflect.Value, path *field.Path) {
	v.Set(reflect.MakeMap(v.Type()))
	for key, value := range Pairs(n) {
		if d.customResource && IsNull(value) && v.Type().Elem() == reflect.TypeFor[resource.Quantity]() {
			continue
		}
		element := reflect.New(v.Type().Elem()).Elem()
		d.decode(value, element, path.Key(key.Value))
		v.SetMapIndex(reflect.ValueOf(key.Value).Convert(v.Type().Key()), element)
	}
}

// decodeCustom drops the type's own error, which may quote the value.
func (d *decoder) decodeCustom(n *Node, custom json.Unmarshaler, path *field.Path) {
	value := ToJSON(n)
	text, err := json.Marshal(value)
	valid := err == nil && custom.UnmarshalJSON(text) == nil
	if _, ok := custom.(*resource.Quantity); ok {
		d.checkQuantity(value, valid, path)
	} else if !valid {
		d.fail(path, "is not a valid %s", reflect.TypeOf(custom).Elem().Name())
	}
}

func (d *decoder) checkQuantity(written any, valid bool, path *field.Path) {
	if text, ok := written.(string); ok && d.customResource {
		valid = valid && strings.TrimSpace(text) == text && strings.IndexAny(strings.TrimLeft(text, "+-."), "0123456789") == 0
	}
	if !valid {
		d.fail(path, "must be a quantity, such as 250m or 64Mi")
	} else if number, ok := written.(float64); ok && d.customResource && number != math.Trunc(number) {
		d.fail(path, `a custom resource cannot hold a fraction here; write it in quotes, as "%v"`, number)
	}
}
