package yamltree

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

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

func newScalar(tag, text string) *Node {
	return &Node{Kind: yaml.ScalarNode, Tag: tag, Value: text}
}

// newNumber lets YAML say whether text is an integer, as one may be too long for that.
func newNumber(text string) *Node {
	n := newScalar("", text)
	n.Tag = n.ShortTag()
	return n
}

// NewString returns a scalar that every YAML reader takes for that string.
func NewString(text string) *Node {
	n := newScalar(stringTag, text)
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
