package splice

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/precast-krm/precast/internal/secret/ref"
)

var errNotText = errors.New("is not UTF-8 text, which is all that JSON and YAML can hold; use encode=base64")

// encode applies the encodings that are the same in every place.
func encode(value, encoding string) string {
	switch encoding {
	case ref.EncodeURL:
		return percentEncode(value)
	case ref.EncodeBase64:
		return base64.StdEncoding.EncodeToString([]byte(value))
	}
	return value
}

// escape returns the inside of a string in double quotes. encoding/json would leave in some characters
// that YAML refuses or takes for a line break.
func escape(value string) string {
	var escaped strings.Builder
	for _, r := range value {
		switch {
		case strings.ContainsRune("\"\\\n\r\t", r):
			escaped.WriteString(strconv.Quote(string(r))[1:3])
		case isOddInYAML(r):
			fmt.Fprintf(&escaped, `\u%04x`, r)
		default:
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// unescape reports whether value is the inside of a JSON string with escapes. If it is not, it returns value.
func unescape(value string) (unescaped string, wasEscaped bool) {
	if !strings.Contains(value, `\`) || json.Unmarshal([]byte(`"`+value+`"`), &unescaped) != nil {
		return value, false
	}
	return unescaped, true
}

// isOddInYAML reports whether YAML would refuse a character that is not escaped, or change it.
func isOddInYAML(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || strings.ContainsRune("\u2028\u2029\ufeff\ufffe\uffff", r)
}

func isOneLine(text string) bool {
	return utf8.ValidString(text) && !strings.Contains(text, "\n") && !strings.ContainsFunc(text, isOddInYAML)
}

func indent(value, prefix string, endsLine bool) string {
	indented := strings.ReplaceAll(value, "\n", "\n"+prefix)
	if endsLine && strings.HasSuffix(value, "\n") {
		return strings.TrimSuffix(indented, prefix)
	}
	return indented
}

func checkFitsBlock(value string) error {
	switch {
	case !utf8.ValidString(value):
		return errNotText
	case strings.ContainsFunc(value, isOddInYAML) || indentOf(strings.TrimLeft(value, "\n")) != "":
		return errors.New("starts with a space, or has a carriage return or another character that a YAML block " +
			"would change; put the reference in double quotes")
	}
	return nil
}
