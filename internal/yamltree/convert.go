package yamltree

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// FromStruct returns the tree of a struct's JSON. It panics on a value that JSON cannot hold.
func FromStruct(pointer any) *Node {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pointer)
	if err != nil {
		panic("yamltree: " + err.Error())
	}
	return FromJSON(fields)
}

// FromJSON returns the tree of what encoding/json decodes into an interface.
// Keys are sorted, with those that say what a thing is first.
func FromJSON(value any) *Node {
	switch value := value.(type) {
	case nil:
		return newScalar(nullTag, "null")
	case string:
		return NewString(strings.ToValidUTF8(value, "\ufffd"))
	case map[string]any:
		return fromObject(value)
	case []any:
		items := make([]*Node, len(value))
		for i, item := range value {
			items[i] = FromJSON(item)
		}
		return NewList(items...)
	case bool:
		return newScalar(boolTag, strconv.FormatBool(value))
	case float64:
		return newNumber(strconv.FormatFloat(value, 'f', -1, 64))
	}
	return newNumber(fmt.Sprint(value))
}

func fromObject(fields map[string]any) *Node {
	keys := make([]string, 0, len(fields))
	for key, value := range fields {
		if value != nil {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, compareKeys)
	n := NewMapping()
	n.Content = make([]*Node, 0, 2*len(keys))
	for _, key := range keys {
		n.Content = append(n.Content, NewString(key), FromJSON(fields[key]))
	}
	return n
}

var leadingKeys = []string{"@type", "apiVersion", "kind", "name", "namespace", "metadata"}

func compareKeys(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) }

func rank(key string) int {
	if i := slices.Index(leadingKeys, key); i >= 0 {
		return i
	}
	return len(leadingKeys)
}

// ToJSON is the reverse of [FromJSON].
func ToJSON(n *Node) any {
	switch {
	case IsMapping(n):
		fields := make(map[string]any, len(n.Content)/2)
		for key, value := range Pairs(n) {
			fields[key.Value] = ToJSON(value)
		}
		return fields
	case IsList(n):
		items := make([]any, len(n.Content))
		for i, item := range n.Content {
			items[i] = ToJSON(item)
		}
		return items
	}
	switch tagOf(n) {
	case nullTag:
		return nil
	case boolTag:
		value, _ := oldBool(n.Value)
		return value
	case intTag, floatTag:
		var number any
		if n.Decode(&number) == nil {
			return number
		}
	}
	return n.Value
}
