package yamltree

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// jsonReader builds trees from JSON. YAML's parser will not do: it refuses
// surrogate pairs, long keys, and one value after another as jq prints them.
type jsonReader struct {
	decoder *json.Decoder
	text    []byte
	// line is the line of the byte at offset.
	offset, line int
}

func startsLikeJSON(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) > 0 && (text[0] == '{' || text[0] == '[')
}

// parseJSON returns the values in s, if it is nothing but JSON.
func parseJSON(s span) (values []*Node, ok bool) {
	if !startsLikeJSON(s.text) {
		return nil, false
	}
	return readJSON(s)
}

func readJSON(s span) (values []*Node, ok bool) {
	r := jsonReader{decoder: json.NewDecoder(bytes.NewReader(s.text)), text: s.text, line: s.line}
	r.decoder.UseNumber()
	for r.decoder.More() {
		value, err := r.value(0)
		if err != nil {
			return nil, false
		}
		values = append(values, value)
	}
	_, err := r.decoder.Token()
	return values, errors.Is(err, io.EOF)
}

func (r *jsonReader) value(depth int) (*Node, error) {
	if depth > maxDepth {
		return nil, tooDeep(r.line)
	}
	token, err := r.decoder.Token()
	if err != nil {
		return nil, err
	}
	n := tokenNode(token)
	n.Line = r.currentLine()
	if n.Kind == yaml.ScalarNode {
		return n, nil
	}
	for r.decoder.More() {
		child, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		n.Content = append(n.Content, child)
	}
	_, err = r.decoder.Token() // the closing bracket
	return n, err
}

func (r *jsonReader) currentLine() int {
	offset := int(r.decoder.InputOffset())
	r.line += bytes.Count(r.text[r.offset:offset], []byte("\n"))
	r.offset = offset
	return r.line
}

func tokenNode(token json.Token) *Node {
	switch token := token.(type) {
	case json.Delim:
		if token == '{' {
			return NewMapping()
		}
		return NewList()
	case string:
		return NewString(token)
	case bool:
		return newScalar(boolTag, strconv.FormatBool(token))
	case json.Number:
		return newNumber(token.String())
	}
	return newScalar(nullTag, "null")
}
