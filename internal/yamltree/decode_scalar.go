package yamltree

import (
	"encoding/base64"
	"math"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

func isBytes(v reflect.Value) bool { return v.Type() == reflect.TypeFor[[]byte]() }

// decodeScalar sets v, or returns what is wrong with n.
func decodeScalar(n *Node, v reflect.Value) string {
	wanted, found := describeType(v), describeNode(n)
	switch {
	case wanted == found:
		return set(n, v)
	case wanted == aString && n.Kind == yaml.ScalarNode:
		return "must be a string, but YAML reads it as " + found + "; put it in quotes"
	case wanted == aBoolean && isQuotedBool(n):
		return "must be true or false, but is a string; write true or false, without quotes"
	case wanted == aNumber && isQuotedNumber(n):
		return "must be a number, but is a string; remove the quotes"
	case wanted == aList:
		return `must be a list, but is ` + found + `; start each item with "- "`
	}
	return "must be " + wanted + ", but is " + found
}

func set(n *Node, v reflect.Value) string {
	switch {
	case isBytes(v):
		decoded, err := base64.StdEncoding.DecodeString(n.Value)
		if err != nil {
			return "must be base64"
		}
		v.SetBytes(decoded)
	case v.Kind() == reflect.String:
		v.SetString(n.Value)
	case v.Kind() == reflect.Bool:
		value, _ := oldBool(n.Value)
		v.SetBool(value)
	default:
		return setNumber(n, v)
	}
	return ""
}

func setNumber(n *Node, v reflect.Value) string {
	var number float64
	if n.Decode(&number) != nil || !v.CanFloat() && number != math.Trunc(number) {
		return "must be a whole number"
	}
	// Decoding into the field's own type checks the range, and keeps all 64 bits.
	if n.Decode(v.Addr().Interface()) != nil {
		return "is out of range for " + v.Kind().String()
	}
	return ""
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

func isQuotedBool(n *Node) bool {
	_, ok := oldBool(strings.ToLower(n.Value))
	return ok
}

func isQuotedNumber(n *Node) bool {
	_, err := strconv.Atoi(n.Value)
	return err == nil
}
