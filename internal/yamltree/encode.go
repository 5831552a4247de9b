package yamltree

import (
	"bytes"
	"strings"

	"go.yaml.in/yaml/v3"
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
	result := n
	for i, child := range n.Content {
		isKey := n.Kind == yaml.MappingNode && i%2 == 0
		if safe := writable(child, mustShow || isKey || n.Style&yaml.FlowStyle != 0); safe != child {
			if result == n {
				result = shallowCopy(n)
			}
			result.Content[i] = safe
		}
	}
	return result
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
