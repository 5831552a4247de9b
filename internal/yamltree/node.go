// Package yamltree turns the YAML and JSON that people save into trees, trees
// into Go values, and both back into YAML.
//
// Scalars mean what they mean to kubectl. No error of this package quotes a
// value, since any value may be a secret.
package yamltree

import (
	"iter"
	"slices"

	"go.yaml.in/yaml/v3"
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

// IsNested reports whether n is a mapping or a sequence.
func IsNested(n *Node) bool { return IsMapping(n) || IsList(n) }

// Items returns a sequence's items, or nil for anything else.
func Items(n *Node) []*Node {
	if !IsList(n) {
		return nil
	}
	return n.Content
}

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

// Walk visits n and every node written under it. It does not follow aliases.
func Walk(n *Node, visit func(*Node)) {
	visit(n)
	for _, child := range n.Content {
		Walk(child, visit)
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

// MapContent returns n if change leaves all that is directly under it alone, and otherwise a changed copy.
func MapContent(n *Node, change func(child *Node, isKey bool) *Node) *Node {
	result := n
	for i, child := range n.Content {
		if changed := change(child, n.Kind == yaml.MappingNode && i%2 == 0); changed != child {
			if result == n {
				result = shallowCopy(n)
			}
			result.Content[i] = changed
		}
	}
	return result
}

// expand replaces aliases and merge keys by what they stand for. It returns n
// itself if there is nothing to replace under it, and otherwise a copy.
func (p *Parser) expand(n *Node, depth int, inAlias bool) (*Node, error) {
	if depth > maxDepth {
		return nil, tooDeep(n.Line)
	}
	if inAlias && p.expanded.Add(int64(nodeCost+len(n.Value))) > maxExpansion {
		return nil, overLimit(0, "aliases expand to more than the limit of %d MiB; write the repeated parts out",
			maxExpansion>>20)
	}
	if n.Kind == yaml.AliasNode {
		return p.expand(n.Alias, depth+1, true)
	}
	var err error
	result := MapContent(n, func(child *Node, _ bool) *Node {
		if err == nil {
			child, err = p.expand(child, depth+1, inAlias)
		}
		return child
	})
	if n.Anchor != "" {
		result = shallowCopy(result)
		result.Anchor = ""
	}
	if err == nil && hasMergeKey(result) {
		return merged(result)
	}
	return result, err
}

func hasMergeKey(n *Node) bool {
	for key := range Pairs(n) {
		if key.Tag == mergeTag {
			return true
		}
	}
	return false
}

// merged applies a mapping's merge keys. Its own entries win, then the earlier
// of those merged in.
func merged(n *Node) (*Node, error) {
	result := shallowCopy(n)
	result.Content = nil
	taken := map[string]bool{}
	for key := range Pairs(n) {
		taken[key.Value] = true
	}
	for key, value := range Pairs(n) {
		if key.Tag != mergeTag {
			result.Content = append(result.Content, key, value)
			continue
		}
		sources := []*Node{value}
		if IsList(value) {
			sources = value.Content
		}
		for _, source := range sources {
			if !IsMapping(source) {
				const message = "not valid YAML: << must be followed by a mapping or a list of mappings"
				return nil, &Error{Line: key.Line, Message: message}
			}
			for key, value := range Pairs(source) {
				if !taken[key.Value] {
					taken[key.Value] = true
					result.Content = append(result.Content, key, value)
				}
			}
		}
	}
	return result, nil
}

// SelfContained reports whether every alias under n has its anchor under n, so
// that n can be written out alone.
func SelfContained(n *Node) bool {
	anchors := map[*Node]bool{}
	contained := true
	Walk(n, func(n *Node) {
		if n.Anchor != "" {
			anchors[n] = true
		}
		contained = contained && (n.Alias == nil || anchors[n.Alias])
	})
	return contained
}

// Shares reports whether a mapping on the way from n along keys is an alias, an
// anchor or merges another, so that editing it there could go wrong.
func Shares(n *Node, keys ...string) bool {
	if n == nil {
		return false
	}
	if n.Alias != nil || n.Anchor != "" || hasMergeKey(n) {
		return true
	}
	return len(keys) > 0 && Shares(Get(n, keys[0]), keys[1:]...)
}
