package yamltree

import (
	"slices"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// RepeatedKeys returns a problem for each key that a mapping under n has twice.
func RepeatedKeys(n *Node) []Problem {
	// Building paths is the costly part, and nearly no tree needs them.
	if !hasRepeats(n) {
		return nil
	}
	return appendRepeats(nil, n, nil)
}

func hasRepeats(n *Node) bool {
	return n.Kind != yaml.ScalarNode && (len(repeats(n)) > 0 || slices.ContainsFunc(n.Content, hasRepeats))
}

func appendRepeats(problems []Problem, n *Node, path *field.Path) []Problem {
	for _, key := range repeats(n) {
		problems = append(problems, Problem{
			Path:    ChildPath(path, key.Value),
			Message: "this key is repeated, and tools disagree on which one counts; keep one" + missingSeparatorHint(path),
		})
	}
	for key, value := range Pairs(n) {
		problems = appendRepeats(problems, value, ChildPath(path, key.Value))
	}
	for i := 0; IsList(n) && i < len(n.Content); i++ {
		problems = appendRepeats(problems, n.Content[i], path.Index(i))
	}
	return problems
}

func missingSeparatorHint(path *field.Path) string {
	if path != nil {
		return ""
	}
	return ", or put --- between two objects"
}

func repeats(n *Node) (keys []*Node) {
	seen := map[string]bool{}
	for key := range Pairs(n) {
		if seen[key.Value] && key.Kind == yaml.ScalarNode {
			keys = append(keys, key)
		}
		seen[key.Value] = true
	}
	return keys
}
