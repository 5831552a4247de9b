package yamltree

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"go.yaml.in/yaml/v3"

	"github.com/precast-krm/precast/internal/parallel"
)

// Document is one YAML document or JSON value.
type Document struct {
	// Tree has its aliases and merge keys expanded.
	Tree *Node
	// Written is the tree as it was written. Without anchors, it is Tree.
	Written *Node
	// Text is the document's own text if that is block-style YAML without
	// anchors, and otherwise nil. It starts on Line.
	Text []byte
	Line int
}

// Parser parses files. The limits on size and on aliases hold for all that
// one Parser reads.
type Parser struct {
	// LargeDocuments lifts the limit on one document, for a ResourceList.
	LargeDocuments bool

	read, expanded, kept atomic.Int64
}

// Parse returns the documents in text that hold something. The error joins the [Faults] of those that it cannot read.
func (p *Parser) Parse(text []byte) ([]Document, error) {
	text, err := Normalize(text)
	if err != nil {
		return nil, err
	}
	return ParseEach(p, text, func(d Document) Document { return d })
}

// ParseEach is [Parser.Parse] for large input that has been through [Normalize].
// It calls convert for each document, from several goroutines, and keeps only
// what convert returns.
func ParseEach[T any](p *Parser, text []byte, convert func(Document) T) ([]T, error) {
	spans := split(text)
	results, errs := make([][]T, len(spans)), make([]error, len(spans))
	parallel.Each(parallel.Cores(), spans, func(i int, s span) {
		errs[i] = p.parseSpan(s, func(d Document) { results[i] = append(results[i], convert(d)) })
	})
	// Once a limit on the whole input is reached, every later document has that fault.
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	errs = slices.CompactFunc(errs, func(a, b error) bool { return a.Error() == b.Error() })
	return slices.Concat(results...), errors.Join(errs...)
}

func (p *Parser) parseSpan(s span, yield func(Document)) error {
	if err := p.checkSize(s); err != nil {
		return err
	}
	roots, isJSON := parseJSON(s)
	if !isJSON {
		root, err := parseYAML(s)
		if err != nil {
			return err
		}
		roots = []*Node{root}
	}
	staysTree := false
	for _, root := range slices.DeleteFunc(roots, IsNull) {
		tree, err := p.expand(root, 0, false)
		if err != nil {
			return err
		}
		document := Document{Tree: tree, Written: root, Line: s.line}
		if !isJSON && tree == root && root.Style&yaml.FlowStyle == 0 {
			document.Text = s.text
		}
		staysTree = document.Text == nil || Get(tree, "items") != nil
		yield(document)
	}
	if staysTree {
		p.kept.Add(countValues(s.text))
	}
	return nil
}

// Reparse returns the tree of a [Document] again, from its Text and Line.
func Reparse(text []byte, line int) *Node {
	root, err := parseYAML(span{text, line})
	if err != nil {
		panic("yamltree: Reparse was given text that Parse did not return")
	}
	return root
}

func parseYAML(s span) (*Node, error) {
	var document Node
	decoder := yaml.NewDecoder(bytes.NewReader(s.text))
	err := decoder.Decode(&document)
	if err == nil {
		// The parser stops after the first value, whatever follows it.
		err = decoder.Decode(new(Node))
		if err == nil {
			err = errors.New(trailingText)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, syntaxError(err, s)
	}
	if len(document.Content) == 0 {
		return nil, nil
	}
	root := document.Content[0]
	root.HeadComment = joinComments(document.HeadComment, root.HeadComment)
	root.FootComment = joinComments(root.FootComment, document.FootComment)
	Walk(root, func(n *Node) { n.Line += s.line - 1 })
	return root, nil
}

func joinComments(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n" + second
}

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
	r := jsonReader{decoder: json.NewDecoder(bytes.NewReader(s.text)), text: s.text, line: s.line}
	r.decoder.UseNumber()
	for r.decoder.More() {
		value, ok := r.value(0)
		if !ok {
			return nil, false
		}
		values = append(values, value)
	}
	_, err := r.decoder.Token()
	return values, errors.Is(err, io.EOF)
}

func (r *jsonReader) value(depth int) (*Node, bool) {
	token, err := r.decoder.Token()
	if err != nil || depth > maxDepth {
		return nil, false
	}
	var n *Node
	switch token {
	case json.Delim('{'):
		n = NewMapping()
	case json.Delim('['):
		n = NewList()
	default:
		n = FromJSON(token)
	}
	offset := int(r.decoder.InputOffset())
	r.line += bytes.Count(r.text[r.offset:offset], []byte("\n"))
	n.Line, r.offset = r.line, offset
	if n.Kind == yaml.ScalarNode {
		return n, true
	}
	for r.decoder.More() {
		child, ok := r.value(depth + 1)
		if !ok {
			return nil, false
		}
		n.Content = append(n.Content, child)
	}
	_, err = r.decoder.Token() // the closing bracket
	return n, err == nil
}
