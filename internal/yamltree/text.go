package yamltree

import (
	"bytes"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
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
func Normalize(text []byte) ([]byte, error) {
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

const trailingText = "did not find expected <document start>"

// syntaxError turns the parser's error into one that has the line in the file,
// quotes nothing from the file and, where it can, names the cause.
func syntaxError(err error, s span) error {
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		var number string
		number, message, _ = strings.Cut(rest, ": ")
		line, _ = strconv.Atoi(number)
	}
	line += s.line - 1
	switch {
	case strings.HasPrefix(message, "exceeded max depth"):
		return tooDeep(line)
	case strings.HasPrefix(message, "unknown anchor"):
		message = "an alias in this document has no anchor; if a value starts with *, put it in quotes"
	case message == trailingText:
		message = "text follows the end of this document; check its indentation, or separate documents with ---"
	}
	// To YAML, a JSON comment is text, which trips the parser only further down.
	isJSON := startsLikeJSON(s.text) || bytes.HasPrefix(bytes.TrimSpace(s.text), []byte("/"))
	number := s.line
	for text := range strings.Lines(string(s.text)) {
		if cause := slip(text, isJSON, line-1 <= number && number <= line+1); cause != "" {
			return &Error{Line: number, Message: "not valid YAML: this line " + cause}
		}
		number++
	}
	return &Error{Line: line, Message: "not valid YAML: " + message}
}

// slip names a well-known mistake in a line. isNear says that the parser gave up within a line of it.
func slip(line string, isJSON, isNear bool) string {
	content := strings.TrimLeft(line, " \t")
	switch {
	case strings.HasPrefix(line, "<<<<<<< "):
		return "starts a merge conflict; resolve it"
	case strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' }):
		return "has a control character; remove it"
	case strings.HasPrefix(line, "```"):
		return "is a Markdown fence; remove it"
	case isJSON && (strings.HasPrefix(content, "//") || strings.HasPrefix(content, "/*")):
		return "is a comment, which JSON does not have; remove it"
	case !isNear || isJSON:
		return ""
	case strings.ContainsRune(line[:len(line)-len(content)], '\t'):
		return "is indented with a tab; use spaces"
	case strings.ContainsRune(content, '\u00A0'):
		return "has no-break spaces, as text copied from a web page can; use plain spaces"
	case strings.Contains(line, "{{"):
		return "looks like a template; expand it first, as in `helm template . | precast render -`"
	}
	return ""
}

// Error is a fault in a file's text.
type Error struct {
	// Line is 0 for a fault of the whole file.
	Line    int
	Message string
	// OverLimit marks text that is well formed, but too costly to read.
	OverLimit bool
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

// Faults returns each of the errors that err joins, which may be about a file that could not be read.
func Faults(err error) (faults []*Error) {
	switch err := err.(type) { //nolint:errorlint // one that wraps another has words of its own
	case nil:
	case *Error:
		faults = append(faults, err)
	case *fs.PathError:
		faults = append(faults, &Error{Message: "cannot be read: " + err.Err.Error()})
	case interface{ Unwrap() []error }:
		for _, err := range err.Unwrap() {
			faults = append(faults, Faults(err)...)
		}
	default:
		faults = append(faults, &Error{Message: err.Error()})
	}
	return faults
}
