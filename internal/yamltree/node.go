// Package yamltree turns the YAML and JSON that people save into trees, trees
// into Go values, and both back into YAML.
//
// Scalars mean what they mean to kubectl. No error of this package quotes a
// value, since any value may be a secret.
package yamltree

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Node is a node of a tree. It is the type that kyaml wraps.
type Node = yaml.Node

const (
	stringTag = "!!str"
	boolTag   = "!!bool"
	intTag    = "!!int"
	floatTag  = "!!float"
	nullTag   = "!!null"
	mergeTag  = "!!merge"
)

// IsMapping reports whether n is a mapping. Like the other functions that read
// a tree, it accepts nil.
func IsMapping(n *Node) bool { return n != nil && n.Kind == yaml.MappingNode }

// IsList reports whether n is a sequence.
func IsList(n *Node) bool { return n != nil && n.Kind == yaml.SequenceNode }

// IsNull reports whether n is absent or null.
func IsNull(n *Node) bool { return n == nil || n.Kind == yaml.ScalarNode && n.ShortTag() == nullTag }

// Pairs yields a mapping's keys and values.
func Pairs(n *Node) iter.Seq2[*Node, *Node] {
	return func(yield func(key, value *Node) bool) {
		for i := 0; IsMapping(n) && i+1 < len(n.Content); i += 2 {
			if !yield(n.Content[i], n.Content[i+1]) {
				return
			}
		}
	}
}

// Get follows keys down from n. It returns nil if one is missing.
func Get(n *Node, keys ...string) *Node {
	for _, key := range keys {
		_, n = entry(n, key)
	}
	return n
}

// entry returns the last entry of that name, as kubectl would.
func entry(n *Node, name string) (key, value *Node) {
	for k, v := range Pairs(n) {
		if k.Value == name {
			key, value = k, v
		}
	}
	return key, value
}

// Text returns the scalar that keys lead to, as it is written, or "".
func Text(n *Node, keys ...string) string {
	n = Get(n, keys...)
	if IsNull(n) || n.Kind != yaml.ScalarNode {
		return ""
	}
	return n.Value
}

// TextMap returns the mapping that keys lead to, with each value as [Text].
func TextMap(n *Node, keys ...string) map[string]string {
	n = Get(n, keys...)
	if !IsMapping(n) {
		return nil
	}
	texts := make(map[string]string, len(n.Content)/2)
	for key, value := range Pairs(n) {
		texts[key.Value] = Text(value)
	}
	return texts
}

// Finder remembers the keys of the mappings that it has searched, so that
// finding each of many keys does not take a search through all the others.
type Finder map[*Node]map[string][2]*Node

func (f Finder) entry(n *Node, name string) (key, value *Node) {
	if f[n] == nil {
		f[n] = map[string][2]*Node{}
		for key, value := range Pairs(n) {
			f[n][key.Value] = [2]*Node{key, value}
		}
	}
	return f[n][name][0], f[n][name][1]
}

// Find follows a field path, such as spec.ports[0].port, down from n. It
// returns the line of the last part that exists, and the value if all of them do.
func (f Finder) Find(n *Node, path string) (line int, value *Node) {
	line = n.Line
	for path != "" {
		var part string
		part, path = cutPart(path)
		at, next := f.entry(n, part)
		if i, err := strconv.Atoi(part); err == nil && IsList(n) && i >= 0 && i < len(n.Content) {
			at, next = n.Content[i], n.Content[i]
		}
		if next == nil {
			return line, nil
		}
		line, n = at.Line, next
	}
	return line, n
}

func cutPart(path string) (part, rest string) {
	if subscript, ok := strings.CutPrefix(path, "["); ok {
		part, rest, _ = strings.Cut(subscript, "]")
		return part, rest
	}
	path = strings.TrimPrefix(path, ".")
	if end := strings.IndexAny(path, ".["); end >= 0 {
		return path[:end], path[end:]
	}
	return path, ""
}

// ChildPath names a mapping's entry, in brackets if its key is not one word.
func ChildPath(parent *field.Path, key string) *field.Path {
	if key == "" || strings.ContainsAny(key, "./[ ") {
		return parent.Key(key)
	}
	return parent.Child(key)
}

// Scalars calls visit with the path and text of every scalar value under n.
func Scalars(n *Node, path *field.Path, visit func(path *field.Path, text string)) {
	switch n.Kind {
	case yaml.MappingNode:
		for key, value := range Pairs(n) {
			Scalars(value, ChildPath(path, key.Value), visit)
		}
	case yaml.SequenceNode:
		for i, item := range n.Content {
			Scalars(item, path.Index(i), visit)
		}
	default:
		visit(path, n.Value)
	}
}

// walk visits n and every node written under it. It does not follow aliases.
func walk(n *Node, visit func(*Node)) {
	visit(n)
	for _, child := range n.Content {
		walk(child, visit)
	}
}

// NewMapping returns an empty mapping.
func NewMapping() *Node { return &Node{Kind: yaml.MappingNode, Tag: "!!map"} }

// NewList returns a sequence of items.
func NewList(items ...*Node) *Node {
	return &Node{Kind: yaml.SequenceNode, Tag: "!!seq", Content: items}
}

// With returns a tree like n in which keys lead to value. A nil value removes
// the entry, and the mappings that this leaves empty. n is not changed.
func With(n, value *Node, keys ...string) *Node {
	if len(keys) == 0 {
		return value
	}
	changed := NewMapping()
	if IsMapping(n) {
		changed = shallowCopy(n)
	}
	key, old := entry(changed, keys[0])
	value = With(old, value, keys[1:]...)
	at := slices.Index(changed.Content, key)
	switch {
	case at >= 0 && value != nil:
		changed.Content[at+1] = value
	case at >= 0:
		changed.Content = slices.Delete(changed.Content, at, at+2)
	case value != nil:
		changed.Content = append(changed.Content, NewString(keys[0]), value)
	}
	if len(changed.Content) == 0 {
		return nil
	}
	return changed
}

func shallowCopy(n *Node) *Node {
	duplicate := *n
	duplicate.Content = slices.Clone(n.Content)
	return &duplicate
}
