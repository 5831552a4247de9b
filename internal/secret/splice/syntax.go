package splice

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/precast-krm/precast/internal/yamltree"
)

// scalar is a key or a value of a JSON or YAML file, as a parser reads it, or all of any other text.
type scalar struct {
	text  string
	style style
	// inFlow says that it stands between YAML's brackets or braces.
	inFlow bool
	// mergesBreak says that it is a block which ends in one line break, however many are written.
	mergesBreak bool
}

// style says how a scalar is written.
type style int

const (
	// onlyReferences has no syntax at all, and otherText one that precast does not know, unless it is a URL.
	onlyReferences style = iota
	otherText
	// jsonValue stands outside JSON's quotes.
	jsonValue
	jsonString
	doubleQuoted
	singleQuoted
	bare
	block
)

// A reader parses one kind of file, and reports false if the text is not of that kind.
type reader func(text string) ([]scalar, bool)

// chooseReader goes by the key, since much is valid YAML that is not meant as YAML.
func (t Text) chooseReader(outline string) reader {
	extension, start := path.Ext(t.key), strings.TrimLeft(outline, "\ufeff \t\r\n")
	switch {
	case t.IsOnlyReferences():
		return readAs(onlyReferences)
	case extension == ".yaml", extension == ".yml":
		return readYAML
	case extension == ".json", strings.IndexAny(start, "{[") == 0 && strings.Contains(outline, `"`):
		return readJSON
	}
	return readAs(otherText)
}

func readAs(s style) reader {
	return func(text string) ([]scalar, bool) { return []scalar{{text: text, style: s}}, true }
}

func readJSON(text string) (scalars []scalar, parses bool) {
	text = strings.TrimPrefix(text, "\ufeff")
	if !json.Valid([]byte(text)) {
		return nil, false
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		switch token := token.(type) {
		case string:
			scalars = append(scalars, scalar{text: token, style: jsonString})
		case json.Number:
			scalars = append(scalars, scalar{text: token.String(), style: jsonValue})
		}
	}
	return scalars, true
}

func readYAML(text string) (scalars []scalar, parses bool) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			return scalars, errors.Is(err, io.EOF)
		}
		scalars = appendScalars(scalars, &document, false)
	}
}

func appendScalars(scalars []scalar, n *yaml.Node, inFlow bool) []scalar {
	if n.Kind == yaml.ScalarNode {
		return append(scalars, scalar{n.Value, styleOf(n), inFlow, styleOf(n) == block && strings.HasSuffix(n.Value, "\n")})
	}
	for _, child := range n.Content {
		scalars = appendScalars(scalars, child, n.Style&yaml.FlowStyle != 0 || inFlow)
	}
	return scalars
}

func styleOf(n *yaml.Node) style {
	switch {
	case n.Style&yaml.DoubleQuotedStyle != 0:
		return doubleQuoted
	case n.Style&yaml.SingleQuotedStyle != 0:
		return singleQuoted
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		return block
	}
	return bare
}

// canHold reports whether the scalar can stand for text without being put in double quotes.
func (s scalar) canHold(text string) bool {
	switch s.style {
	case singleQuoted:
		return isOneLine(text)
	case bare:
		return isOneLine(text) && !strings.Contains(text, "\t") && staysItself(text, s.inFlow)
	default:
		return true
	}
}

// staysItself reports whether bare text prints the same once YAML 1.1 or 1.2 has read it. 5432 does, and 0123 does not.
func staysItself(text string, inFlow bool) bool {
	list := "- " + text
	if inFlow {
		list = "[" + text + "]"
	}
	var items []yaml.Node
	if yaml.Unmarshal([]byte(list), &items) != nil || len(items) != 1 || items[0].Value != text {
		return false
	}
	var read any
	isSameInBoth := yamltree.NewString(text).Style == 0 || text == "true" || text == "false"
	return items[0].Decode(&read) == nil && fmt.Sprint(read) == text && isSameInBoth
}

// isYAMLSyntax reports whether text is a quoted scalar, a list or a mapping. Only a line can start a block of these.
func isYAMLSyntax(text string, startsLine bool) bool {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 {
		return false
	}
	n := document.Content[0]
	return n.Style&(yaml.FlowStyle|yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0 || startsLine && len(n.Content) > 0
}

// readsAs lets a value's last line break be the one that ends a block.
func (s scalar) readsAs(want scalar) bool {
	return s.text == want.text || want.mergesBreak && s.text+"\n" == want.text
}
