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
