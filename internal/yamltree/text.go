package yamltree

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\uFEFF"

// WithoutMark returns UTF-16 that starts with a byte order mark as UTF-8, and other text less its mark.
func WithoutMark(text []byte) []byte {
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text) // damage is replaced, and is no error
	return text
}

// Normalize returns text as UTF-8 with Unix line ends and no byte order mark.
func Normalize(text []byte) ([]byte, *Error) {
	text = WithoutMark(text)
	// Files that were joined with cat keep their marks, at the start of a line.
	for _, old := range []string{"\r\n", "\r", "\n" + byteOrderMark} {
		if bytes.Contains(text, []byte(old)) {
			text = bytes.ReplaceAll(text, []byte(old), []byte("\n"))
		}
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		// Zero bytes are valid UTF-8, but what has them is UTF-32, or UTF-16 without a mark.
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, &Error{Line: number, Message: "this line is not UTF-8; save the file as UTF-8"}
		}
	}
	return text, nil
}

// A span is the text of one document, and the line on which it starts.
type span struct {
	text []byte
	line int
}

// split cuts text at its document markers, so that documents can be parsed
// side by side and one bad document does not hide the next. No parser is
// needed: YAML allows nothing else to start a line as a marker does.
func split(text []byte) []span {
	var spans []span
	var header []byte
	start, startLine, end, number := 0, 1, 0, 0
	for line := range bytes.Lines(text) {
		number++
		if isMarker(line) {
			spans = appendUnlessEmpty(spans, span{text[start:end], startLine})
			if start == 0 && spans == nil {
				header = text[:end]
			}
			if rest := bytes.TrimLeft(line[len("---"):], " \t"); len(bytes.TrimSpace(rest)) > 0 {
				start, startLine = end+len(line)-len(rest), number
			} else {
				start, startLine = end+len(line), number+1
			}
		}
		end += len(line)
	}
	spans = appendUnlessEmpty(spans, span{text[start:], startLine})
	if spans != nil {
		spans[0] = spans[0].below(header)
	}
	return spans
}

// below returns the span with the comments of a file's header, such as a licence, above it.
func (s span) below(header []byte) span {
	var comments []byte
	for line := range bytes.Lines(header) {
		if bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) {
			comments = append(comments, line...)
		}
	}
	if comments == nil || startsLikeJSON(s.text) {
		return s
	}
	return span{append(comments, s.text...), s.line - bytes.Count(comments, []byte("\n"))}
}

func isMarker(line []byte) bool {
	if !bytes.HasPrefix(line, []byte("---")) && !bytes.HasPrefix(line, []byte("...")) {
		return false
	}
	return len(line) == 3 || line[3] == ' ' || line[3] == '\t' || line[3] == '\n'
}

// appendUnlessEmpty leaves out a span of only comments and directives.
func appendUnlessEmpty(spans []span, s span) []span {
	for line := range bytes.Lines(s.text) {
		if word := bytes.TrimSpace(line); len(word) > 0 && word[0] != '#' && line[0] != '%' {
			return append(spans, s)
		}
	}
	return spans
}
