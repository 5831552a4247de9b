package yamltree

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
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
		d.decodeScalar(n, v, path)
	}
}

func (d *decoder) decodeStruct(n *Node, v reflect.Value, path *field.Path) {
	fields := FieldsOf(v.Type())
	for key, value := range Pairs(n) {
		if f, known := fields[key.Value]; known {
			d.decode(value, v.FieldByIndex(f.Index), path.Child(key.Value))
		} else {
			d.problems = append(d.problems, fields.explainUnknown(path, key.Value))
		}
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
	_, isQuantity := custom.(*resource.Quantity)
	isStrict := isQuantity && d.customResource
	if text, ok := value.(string); ok && isStrict {
		valid = valid && strings.TrimSpace(text) == text && strings.IndexAny(strings.TrimLeft(text, "+-."), "0123456789") == 0
	}
	number, _ := value.(float64)
	switch {
	case !valid && isQuantity:
		d.fail(path, "must be a quantity, such as 250m or 64Mi")
	case !valid:
		d.fail(path, "is not a valid %s", reflect.TypeOf(custom).Elem().Name())
	case isStrict && number != math.Trunc(number):
		d.fail(path, `a custom resource cannot hold a fraction here; write it in quotes, as "%v"`, number)
	}
}

func isBytes(v reflect.Value) bool { return v.Type() == reflect.TypeFor[[]byte]() }

// decodeScalar also reports each node that is not of v's type.
func (d *decoder) decodeScalar(n *Node, v reflect.Value, path *field.Path) {
	wanted, found := describeType(v), describeNode(n)
	switch {
	case wanted != found:
		d.fail(path, "%s", explainMismatch(n, wanted, found))
	case isBytes(v):
		decoded, err := base64.StdEncoding.DecodeString(n.Value)
		if err != nil {
			d.fail(path, "must be base64")
			return
		}
		v.SetBytes(decoded)
	case wanted == aString:
		v.SetString(n.Value)
	case wanted == aBoolean:
		value, _ := oldBool(n.Value)
		v.SetBool(value)
	default:
		var number float64
		if n.Decode(&number) != nil || !v.CanFloat() && number != math.Trunc(number) {
			d.fail(path, "must be a whole number")
		} else if n.Decode(v.Addr().Interface()) != nil { // the field's own type checks the range, and keeps all 64 bits
			d.fail(path, "is out of range for %s", v.Kind())
		}
	}
}

func explainMismatch(n *Node, wanted, found string) string {
	message := "must be " + wanted + ", but is " + found
	_, isQuotedBool := oldBool(strings.ToLower(n.Value))
	_, numberErr := strconv.Atoi(n.Value)
	switch {
	case wanted == aString && n.Kind == yaml.ScalarNode:
		return "must be a string, but YAML reads it as " + found + "; put it in quotes"
	case wanted == aBoolean && isQuotedBool:
		return message + "; write true or false, without quotes"
	case wanted == aNumber && numberErr == nil:
		return message + "; remove the quotes"
	case wanted == aList:
		return message + `; start each item with "- "`
	}
	return message
}

const (
	aString  = "a string"
	aBoolean = "true or false"
	aNumber  = "a number"
	aList    = "a list"
	aMapping = "a mapping"
)

func describeType(v reflect.Value) string {
	kind := v.Kind()
	switch {
	case kind == reflect.String || isBytes(v):
		return aString
	case kind == reflect.Bool:
		return aBoolean
	case kind == reflect.Slice:
		return aList
	case kind == reflect.Struct || kind == reflect.Map:
		return aMapping
	}
	return aNumber
}

func describeNode(n *Node) string {
	tag := tagOf(n)
	switch {
	case IsMapping(n):
		return aMapping
	case IsList(n):
		return aList
	case tag == boolTag:
		return aBoolean
	case tag == intTag || tag == floatTag:
		return aNumber
	}
	return aString
}
