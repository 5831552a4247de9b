package yamltree

import "go.yaml.in/yaml/v3"

// Verbatim returns a scalar as it is written, so that 012 and 1e3 stay as they
// are. It refuses a tag: that is what YAML makes of a bare password such as !x9.
func Verbatim(n *Node) (string, bool) {
	if IsNull(n) || n.Kind != yaml.ScalarNode || n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str" {
		return "", false
	}
	return n.Value, true
}
