package yamltree

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\uFEFF"

// Normalize returns text as UTF-8 with Unix line ends and no byte order mark.
func Normalize(text []byte) ([]byte, *Error) {
	if wide := wideEncoding(text); wide != nil {
		var err error
		if text, err = wide.NewDecoder().Bytes(text); err != nil {
			return nil, &Error{Message: "the file's encoding is damaged; save it as UTF-8"}
		}
	}
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	// Files that were joined with cat keep their marks, at the start of a line.
	for _, old := range []string{"\r\n", "\r", "\n" + byteOrderMark} {
		if bytes.Contains(text, []byte(old)) {
			text = bytes.ReplaceAll(text, []byte(old), []byte("\n"))
		}
	}
	if !utf8.Valid(text) {
		return nil, &Error{Line: firstInvalidLine(text), Message: "this line is not UTF-8; save the file as UTF-8"}
	}
	return text, nil
}

// wideEncoding recognises UTF-16 and UTF-32 as the YAML specification does: by
// a byte order mark, or by the zero bytes of a first character in ASCII.
func wideEncoding(text []byte) encoding.Encoding {
	if len(text) < 2 {
		return nil
	}
	starts := func(prefix string) bool { return bytes.HasPrefix(text, []byte(prefix)) }
	switch {
	case starts("\x00\x00"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xFF\xFE\x00\x00") || bytes.HasPrefix(text[1:], []byte("\x00\x00\x00")):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\xFE\xFF") || text[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case starts("\xFF\xFE") || text[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	return nil
}

func firstInvalidLine(text []byte) int {
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) {
			break
		}
	}
	return number
}
