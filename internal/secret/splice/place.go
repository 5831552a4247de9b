package splice

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/precast-krm/precast/internal/secret/ref"
)

// place is where a reference stands: in a scalar, and perhaps in a URL or in some other syntax within that.
type place struct {
	scalar

	// before and after are the scalar's text on each side.
	before, after string
	url           urlPart
	// indent starts the reference's line in the file, and startsLine says that only a list's dash comes after that.
	indent     string
	startsLine bool
}

var (
	// plainPattern matches a value that goes into a syntax that precast does not know.
	plainPattern = regexp.MustCompile(`^[\pL\pN_.,:/@+=~-]*$`)
	// syntaxPattern matches a line of a string that is more than prose, such as a connection string or a command.
	syntaxPattern = regexp.MustCompile(`[=;"'<>{}()\[\]$|&\x60]|: |(?:^|\s)--?\pL`)
	// strayBreakPattern matches what echo writes.
	strayBreakPattern = regexp.MustCompile(`^[^\n]+\n$`)

	errUnknownSyntax = errors.New("has more than letters, digits and _.,:/@+=~- and stands in a syntax that precast " +
		"does not know; add the option encode=none if it is safe there as it is, or else encode=url, json or base64")
)

// twoMeanings is for a value that its author may have prepared for its place.
func twoMeanings(why, encoding string) error {
	return fmt.Errorf("%s; add the option encode=%s to have it escaped, or encode=none to put it in as it is",
		why, encoding)
}

// fit returns what the scalar is to hold for a value, or, if verbatim, what the file is to hold.
func (p place) fit(value, encoding string) (fitted string, verbatim bool, err error) {
	switch encoding {
	case ref.EncodeIndent:
		return indent(value, p.indent, p.endsLine()), true, checkFitsBlock(value)
	case ref.EncodeNone:
		// In a connection string inside JSON, say, the option is about the connection string.
		return value, !p.isNested() || p.checkNotEscaped(value) != nil, nil
	case ref.EncodeURL, ref.EncodeBase64:
		return encode(value, encoding), p.style == jsonValue, nil
	}
	if value, err = p.fitContent(value, encoding); err != nil {
		return "", false, err
	}
	switch {
	case !utf8.ValidString(value) && (p.style > otherText || encoding == ref.EncodeJSON):
		return "", false, errNotText
	case encoding == "":
		return value, p.style == jsonValue, p.checkNotEscaped(value)
	case p.isQuotable():
		return value, false, nil
	}
	return escape(value), p.style == jsonValue, nil
}

// fitContent fits a value to the syntax within the scalar.
func (p place) fitContent(value, encoding string) (string, error) {
	isAllOfIt := p.before == "" && p.after == ""
	mayDropBreak := p.url.escapes() && p.endsLine() || p.style == bare && isAllOfIt && encoding == ""
	switch {
	case mayDropBreak && strayBreakPattern.MatchString(value):
		return "", twoMeanings("ends in a line break, which may have been stored by accident", p.encoding())
	case p.url.escapes():
		return p.url.fit(value, p.isOneURL())
	case p.url == host && p.isOneURL(), encoding != "", plainPattern.MatchString(value):
	case p.style == jsonValue && json.Valid([]byte(value)):
	case p.style == otherText, p.style == jsonValue, p.url != noURL, p.isNested():
		return "", errUnknownSyntax
	}
	return value, nil
}

// checkNotEscaped refuses a value that could go into the file as it is, and would then be read as something else.
func (p place) checkNotEscaped(value string) error {
	isEscaped := false
	switch p.style {
	case jsonString, doubleQuoted:
		_, isEscaped = unescape(value)
	case singleQuoted:
		isEscaped = strings.Contains(value, "''") && !strings.Contains(strings.ReplaceAll(value, "''", ""), "'")
	case bare:
		isEscaped = p.before == "" && p.after == "" && isYAMLSyntax(value, p.startsLine)
	case block:
		later := strings.Count(strings.TrimRight(value, "\n"), "\n")
		isEscaped = later > 0 && p.blockIndent() != "" && strings.Count(value, "\n"+p.blockIndent()) == later
	default:
	}
	if isEscaped {
		return twoMeanings("may have been stored escaped for the text around it", p.encoding())
	}
	return nil
}

// quote returns a part of the scalar as the file has to spell it.
func (p place) quote(text string) string {
	switch p.style {
	case jsonString:
		if !strings.Contains(text, `\`) && json.Valid([]byte(`"`+text+`"`)) {
			return text // JSON takes some characters that YAML does not
		}
		return escape(text)
	case doubleQuoted:
		return escape(text)
	case singleQuoted:
		return strings.ReplaceAll(text, "'", "''")
	case block:
		return indent(text, p.blockIndent(), p.endsLine())
	default:
		return text
	}
}

// encoding returns the option that says that a value is not escaped yet.
func (p place) encoding() string {
	switch {
	case p.url.escapes():
		return ref.EncodeURL
	case p.style == block:
		return ref.EncodeIndent
	}
	return ref.EncodeJSON
}

// isQuotable reports whether encode=json is about the scalar itself, and not about JSON within it.
func (p place) isQuotable() bool {
	mayBeRequoted := p.style == singleQuoted || p.style == bare
	return p.style == jsonString || p.style == doubleQuoted || mayBeRequoted && !p.isNested()
}

// isNested reports whether the scalar has a syntax of its own. A block holds a file, so no line of it is prose.
func (p place) isNested() bool {
	restOfLine, _, _ := strings.Cut(p.after, "\n")
	line := lastLine(p.before) + "0" + restOfLine // any digit stands for the value
	return p.style > jsonValue && syntaxPattern.MatchString(line) || p.style == block && strings.TrimSpace(line) != "0"
}

func (p place) isOneURL() bool { return oneURLPattern.MatchString(p.before + "x" + p.after) }

func (p place) endsLine() bool { return p.after == "" || strings.IndexAny(p.after, "\r\n") == 0 }

// blockIndent leaves out the part of the line's indentation that belongs to the block's text.
func (p place) blockIndent() string {
	return strings.TrimSuffix(p.indent, indentOf(lastLine(p.before)))
}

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
