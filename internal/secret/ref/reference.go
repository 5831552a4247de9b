package ref

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/store"
)

// Reference names a parameter, and says how its value is to be taken.
type Reference struct {
	// Text is the reference as it is written.
	Text    string
	Request store.Request
	// Field is the path to one field of a JSON or YAML value, or empty.
	Field string
	// Base64 says that the value is to be decoded.
	Base64 bool
}

// Part is a piece of a text: a reference, or else a literal.
type Part struct {
	Reference *Reference
	Literal   secret.Value
}

// ends has the characters that end a reference. vals ends one only at a plus,
// a space or a line's end; no name can hold the others.
const ends = "+ \t\r\n\"'"

var (
	foreignPattern = regexp.MustCompile(`ref\+[a-z][a-z0-9]*://`)
	schemePattern  = regexp.MustCompile(`^[a-z][a-z0-9]*://`)
	mentionPattern = regexp.MustCompile(`ref\+awsssm:///?\w`)
)

// NamesParameter reports whether text holds a reference that goes on to a name.
// Text that merely mentions the prefix does not.
func NamesParameter(text string) bool { return mentionPattern.MatchString(text) }

// ParseText cuts text into references and the literals between them.
func ParseText(text string) ([]Part, error) {
	var parts []Part
	for count := 1; text != ""; count++ {
		literal, start, rest := cutAtReference(text)
		if strings.Contains(literal, "ref+") && foreignPattern.MatchString(literal) {
			return nil, errors.New("holds a reference to another of vals' backends, which would be sealed as mere text; " +
				"resolve it first, or move the value to Parameter Store")
		}
		if literal != "" {
			parts = append(parts, Part{Literal: secret.New(literal)})
		}
		if start == "" {
			break
		}
		reference, err := cutReference(start, rest)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", nthReference(count), err)
		}
		parts = append(parts, Part{Reference: reference})
		text = text[len(literal)+len(reference.Text):]
	}
	return parts, nil
}

func nthReference(n int) string {
	if n == 1 {
		return "bad reference"
	}
	return fmt.Sprintf("bad reference (number %d in this entry)", n)
}

// cutAtReference cuts text around the scheme of its first reference.
func cutAtReference(text string) (before, start, after string) {
	if !HasReference(text) {
		return text, "", ""
	}
	at := startPattern.FindStringIndex(text)
	return text[:at[0]], text[at[0]:at[1]], text[at[1]:]
}

// cutReference parses the reference that begins with start and goes on in rest.
func cutReference(start, rest string) (*Reference, error) {
	rest, slashes := strings.CutPrefix(rest, "//")
	if start += "//"; !slashes || !strings.HasSuffix(start, Prefix) {
		return nil, errors.New("the start is misspelt; write " + Prefix)
	}
	body := rest
	if end := strings.IndexAny(rest, ends); end >= 0 {
		body = rest[:end]
	}
	body = strings.TrimRight(body, ",")
	text := start + body
	if after, closed := strings.CutPrefix(rest[len(body):], "+"); closed {
		if strings.HasSuffix(body, "ref") && schemePattern.MatchString(after) {
			return nil, errors.New("another reference starts inside it; end the first with +, since they cannot be nested")
		}
		text += "+"
	}
	reference, err := parseBody(body)
	if err != nil {
		return nil, err
	}
	reference.Text = strings.Clone(text) // without the literals around it
	return reference, nil
}

// parseBody parses NAME[?OPTIONS][#/PATH].
func parseBody(body string) (*Reference, error) {
	body, fragment, _ := strings.Cut(body, "#")
	name, query, _ := strings.Cut(body, "?")
	name, nameErr := url.PathUnescape(name)
	fragment, fragmentErr := url.PathUnescape(strings.TrimPrefix(fragment, "/"))
	if nameErr != nil || fragmentErr != nil {
		return nil, errBadEscape
	}
	given, err := parseOptions(query)
	if err != nil {
		return nil, err
	}
	reference := &Reference{Base64: given["decode"] != ""}
	if given["mode"] != "" {
		reference.Field = fragment
	} else if fragment != "" {
		// vals reads the whole path for this. Asking for the one parameter gives
		// the same value, in batches, and needs no access to its neighbours.
		name = strings.TrimSuffix(name, "/") + "/" + fragment
	}
	if !strings.HasPrefix(name, "/") && !strings.HasPrefix(name, "arn:") {
		name = "/" + name
	}
	reference.Request, err = given.request(name)
	return reference, err
}
