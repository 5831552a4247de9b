package splice

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/precast-krm/precast/internal/secret/ref"
)

var errNotText = errors.New("is not UTF-8 text, which is all that JSON and YAML can hold; use encode=base64")

// encode returns the value of part i as it goes into the text.
func (t Text) encode(i int, value string) (string, error) {
	part := t.Parts[i]
	switch encoding := part.Reference.Encoding; {
	case encoding == ref.EncodeURL:
		// A plus is a space only in a query, and %20 is one everywhere.
		return strings.ReplaceAll(url.QueryEscape(value), "+", "%20"), nil
	case encoding == ref.EncodeBase64:
		return base64.StdEncoding.EncodeToString([]byte(value)), nil
	case encoding == ref.EncodeIndent:
		return indent(value, part.indent, t.endsLine(i))
	case encoding == ref.EncodeJSON && !part.place.isAuth():
		return escape(value)
	case encoding == "":
		return part.place.fit(value)
	}
	return value, nil
}

// escape returns the inside of a string in double quotes. encoding/json would leave in some characters
// that YAML refuses or takes for a line break.
func escape(value string) (string, error) {
	if !utf8.ValidString(value) {
		return "", errNotText
	}
	var escaped strings.Builder
	for _, r := range value {
		switch {
		case strings.ContainsRune("\"\\\n\r\t", r):
			escaped.WriteString(strconv.Quote(string(r))[1:3])
		case r < ' ' || isOddInYAML(r):
			fmt.Fprintf(&escaped, `\u%04x`, r)
		default:
			escaped.WriteRune(r)
		}
	}
	return escaped.String(), nil
}

// isOddInYAML reports whether YAML would refuse a character that is not escaped, or change it.
func isOddInYAML(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || strings.ContainsRune("\u2028\u2029\ufeff\ufffe\uffff", r)
}

func indent(value, prefix string, endsLine bool) (string, error) {
	firstLine := strings.TrimLeft(value, "\n")
	switch {
	case !utf8.ValidString(value):
		return "", errNotText
	case strings.ContainsFunc(value, isOddInYAML) || strings.TrimLeft(firstLine, " \t") != firstLine:
		return "", errors.New("starts with a space, or has a carriage return or another character that a YAML block " +
			"would change; put the reference in double quotes, with encode=json")
	}
	indented := strings.ReplaceAll(value, "\n", "\n"+prefix)
	if endsLine && strings.HasSuffix(value, "\n") {
		indented = strings.TrimSuffix(indented, prefix)
	}
	return indented, nil
}

func (t Text) endsLine(i int) bool {
	return i == len(t.Parts)-1 || strings.IndexAny(t.Parts[i+1].Literal.Reveal(), "\r\n") == 0
}
