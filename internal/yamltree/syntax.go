package yamltree

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
)

const (
	trailingText    = "did not find expected <document start>"
	commentThenJSON = `(?s)^\s*/[/*].*?\n\s*[{[]`
)

// syntaxError turns the parser's error into one that has the line in the file,
// quotes nothing from the file and, where it can, names the cause.
func syntaxError(err error, s span) *Error {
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
	if fault := likelyCause(s, line); fault != nil {
		return fault
	}
	return &Error{Line: line, Message: "not valid YAML: " + message}
}

// likelyCause looks for a well-known slip, from just before the line where the
// parser gave up.
func likelyCause(s span, near int) *Error {
	isJSON := startsLikeJSON(s.text) || regexp.MustCompile(commentThenJSON).Match(s.text)
	number := s.line - 1
	for line := range bytes.Lines(s.text) {
		// To YAML, a JSON comment is text, which trips the parser only further down.
		number++
		if number < near-1 && !isJSON {
			continue
		}
		if cause := slip(line, isJSON, number <= near+1); cause != "" {
			return &Error{Line: number, Message: "not valid YAML: " + cause}
		}
	}
	return nil
}

func slip(line []byte, isJSON, isNear bool) string {
	content := bytes.TrimLeft(line, " \t")
	switch {
	case bytes.HasPrefix(line, []byte("<<<<<<< ")):
		return "this line starts a merge conflict; resolve it"
	case bytes.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' }):
		return "this line has a control character; remove it"
	case bytes.HasPrefix(line, []byte("```")):
		return "this line is a Markdown fence; remove it"
	case isJSON && (bytes.HasPrefix(content, []byte("//")) || bytes.HasPrefix(content, []byte("/*"))):
		return "this line is a comment, which JSON does not have; remove it"
	case !isNear || isJSON:
		return ""
	case bytes.ContainsRune(line[:len(line)-len(content)], '\t'):
		return "this line is indented with a tab; use spaces"
	case bytes.ContainsRune(content, '\u00A0'):
		return "this line has no-break spaces, as text copied from a web page can; use plain spaces"
	case bytes.Contains(line, []byte("{{")):
		return "this line looks like a template; expand it first, as in `helm template . | precast render -`"
	}
	return ""
}
