package yamltree

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"
)

// Marshal returns a tree as YAML, laid out as kustomize and kpt lay it out.
func Marshal(n *Node) ([]byte, error) {
	var text bytes.Buffer
	// One encoder per document: a shared one keeps all that it has written.
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(writable(n, false)); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return bytes.Clone(text.Bytes()), err // without the spare room, as a run keeps thousands
}

// writable returns n, or a copy without what the encoder is known to get wrong.
// mustShow is set where nothing cannot stand for null: in flow style, and as a key.
func writable(n *Node, mustShow bool) *Node {
	if n.Kind == yaml.ScalarNode {
		return writableScalar(n, mustShow)
	}
	return MapContent(n, func(child *Node, isKey bool) *Node {
		return writable(child, mustShow || isKey || n.Style&yaml.FlowStyle != 0)
	})
}

// hasOddLineBreak looks for those that YAML 1.1 has besides \r and \n.
func hasOddLineBreak(text string) bool {
	return strings.Contains(text, "\u0085") || strings.Contains(text, "\u2028") || strings.Contains(text, "\u2029")
}

func writableScalar(n *Node, mustShow bool) *Node {
	safe := *n
	switch {
	case n.Tag == mergeTag:
		safe.Tag = "" // or it is written as "!!merge <<"
	case n.Tag == nullTag && n.Value == "" && mustShow:
		safe.Value = "null" // or it is written as an empty string
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 && !strings.Contains(n.Value, "\n") &&
		!hasOddLineBreak(n.Value):
		return n
	case n.Value == "" || strings.ContainsAny(n.Value[:1], " \t\n") || hasOddLineBreak(n.Value):
		safe.Style = yaml.DoubleQuotedStyle // a block would lose, or misplace, its white space
	case n.Style&yaml.FoldedStyle != 0 && strings.Contains(strings.TrimSuffix(n.Value, "\n"), "\n"):
		safe.Style = yaml.LiteralStyle // folding again would add empty lines
	default:
		return n
	}
	return new(safe)
}

// InBlockStyle returns a tree whose top level is not in flow style. kubectl
// takes a stream that starts with a brace for JSON.
func InBlockStyle(n *Node) *Node {
	block := *n
	block.Style &^= yaml.FlowStyle
	return &block
}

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
		return newPlain("null")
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
	case float64:
		return newPlain(strconv.FormatFloat(value, 'f', -1, 64))
	}
	return newPlain(fmt.Sprint(value))
}

func fromObject(fields map[string]any) *Node {
	keys := make([]string, 0, len(fields))
	for key, value := range fields {
		if value != nil {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b string) int {
		return cmp.Or(slices.Index(leadingKeys, b)-slices.Index(leadingKeys, a), strings.Compare(a, b))
	})
	n := NewMapping()
	n.Content = make([]*Node, 0, 2*len(keys))
	for _, key := range keys {
		n.Content = append(n.Content, NewString(key), FromJSON(fields[key]))
	}
	return n
}

// leadingKeys go before all others, the last of them first.
var leadingKeys = []string{"metadata", "namespace", "name", "kind", "apiVersion", "@type"}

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

// oldBool reads the booleans of YAML 1.1, which kubectl speaks.
func oldBool(text string) (value, ok bool) {
	switch text {
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE":
		return true, true
	case "n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE":
		return false, true
	}
	return false, false
}

// tagOf returns the type that kubectl gives to a scalar.
func tagOf(n *Node) string {
	if _, ok := oldBool(n.Value); ok && n.Style == 0 {
		return boolTag
	}
	tag := n.ShortTag()
	switch tag {
	case boolTag, intTag, floatTag, nullTag:
		return tag
	}
	return stringTag
}

// newPlain lets YAML say what a scalar without quotes is. A number may be too long for an integer.
func newPlain(text string) *Node {
	n := &Node{Kind: yaml.ScalarNode, Value: text}
	n.Tag = n.ShortTag()
	return n
}

// NewString returns a scalar that every YAML reader takes for that string.
func NewString(text string) *Node {
	n := &Node{Kind: yaml.ScalarNode, Tag: stringTag, Value: text}
	switch {
	case strings.Contains(text, "\n"):
		n.Style = yaml.LiteralStyle
	case ambiguous(text):
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// ambiguous reports whether YAML 1.1 could read text as something else. What
// YAML 1.2 would, the encoder quotes by itself.
func ambiguous(text string) bool {
	if _, ok := oldBool(text); ok || text == "<<" || text == "=" {
		return true
	}
	// Base 60, as in 12:30, and timestamps.
	digits := strings.TrimLeft(text, "+-")
	return digits != "" && '0' <= digits[0] && digits[0] <= '9' &&
		strings.Contains(digits, ":") && strings.Trim(digits, "0123456789:._+- TtZ") == ""
}

// Verbatim returns a scalar as it is written, so that 012 and 1e3 stay as they
// are. It refuses a tag: that is what YAML makes of a bare password such as !x9.
func Verbatim(n *Node) (string, bool) {
	if IsNull(n) || n.Kind != yaml.ScalarNode || n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str" {
		return "", false
	}
	return n.Value, true
}
