package yamltree

import (
	"bytes"
	"slices"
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
	if err := encoder.Encode(writable(n)); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return text.Bytes(), err
}

// writable returns n, or a copy without what the encoder is known to get wrong.
func writable(n *Node) *Node {
	result := n
	if style, tag := safeForm(n); style != n.Style || tag != n.Tag {
		changed := *n
		changed.Style, changed.Tag = style, tag
		return &changed
	}
	for i, child := range n.Content {
		if safe := writable(child); safe != child {
			if result == n {
				changed := *n
				changed.Content = slices.Clone(n.Content)
				result = &changed
			}
			result.Content[i] = safe
		}
	}
	return result
}

func safeForm(n *Node) (yaml.Style, string) {
	const blockStyles = yaml.LiteralStyle | yaml.FoldedStyle
	switch {
	case n.Kind != yaml.ScalarNode:
	case n.Tag == mergeTag:
		return n.Style, "" // or it is written as "!!merge <<"
	case n.Tag == nullTag && n.Value == "":
	case n.Style&blockStyles == 0 && !strings.ContainsAny(n.Value, "\n\u0085\u2028\u2029"):
	case strings.TrimSpace(n.Value) == "" || strings.ContainsAny(n.Value[:1], " \t\n") || strings.ContainsAny(n.Value, "\u0085\u2028\u2029"):
		return yaml.DoubleQuotedStyle, n.Tag // a block would lose, or misplace, its white space
	case n.Style&yaml.FoldedStyle != 0 && strings.Contains(strings.TrimSuffix(n.Value, "\n"), "\n"):
		return yaml.LiteralStyle, n.Tag // folding again would add empty lines
	}
	return n.Style, n.Tag
}
