package yamltree

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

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
	switch at := slices.Index(changed.Content, key); {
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
