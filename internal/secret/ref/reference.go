package ref

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/store"
)

// Reference names a parameter or a secret, and says how its value is to be taken.
type Reference struct {
	// Text is the reference as it is written, with its variables filled in and without the text of its default.
	Text string
	// Written is Text with its variables as they are written.
	Written string
	Request store.Request
	// Field is a JSON Pointer into a JSON or YAML value, without its first slash, or empty.
	Field string
	// Base64 says that the value is to be decoded.
	Base64 bool
	// Encoding is the option encode, or empty.
	Encoding string
	// Default stands in for a missing parameter or field, or is nil. It is literal text, so it may be secret.
	Default *secret.Value
	// Optional says that the entry is left out if the parameter or field is missing.
	Optional bool
	// Keys picks the fields that become entries, or is nil for all. Each entry's key starts with Prefix.
	Keys   []string
	Prefix string

	// asField is the reference with mode=singleparam, if its fragment was taken for the rest of the name.
	asField string
}

// The values of the option encode.
const (
	EncodeURL    = "url"
	EncodeJSON   = "json"
	EncodeBase64 = "base64"
	EncodeIndent = "indent"
	EncodeNone   = "none"
)

// HiddenDefault is what a reference's Text has in place of the option default.
const HiddenDefault = "default=..."

// Part is a piece of a text: a reference, or else a literal.
type Part struct {
	Reference *Reference
	Literal   secret.Value
}

// ends has the characters that end a reference. vals ends one only at a plus,
// a space or a line's end; no name can hold the others.
const ends = "+ \t\r\n\"'"

var (
	schemePattern  = regexp.MustCompile(`^[a-z][a-z0-9]*://`)
	defaultPattern = regexp.MustCompile(`([?&])default=[^&#+]*`)
	// restOfNamePattern matches what follows a + that is part of a secret's name.
	restOfNamePattern = regexp.MustCompile(`^(\w[\w/+=.@!-]*)(?:#/|\?(?:` + optionNames + `)=)`)
)

// Parse cuts text into references and the literals between them.
func Parse(text string, v Variables) ([]Part, error) {
	var parts []Part
	for count := 1; text != ""; count++ {
		literal, rest := cutAtReference(text)
		if err := checkLiteral(literal); err != nil {
			return nil, err
		}
		if literal != "" {
			parts = append(parts, Part{Literal: secret.New(literal)})
		}
		if rest == "" {
			break
		}
		reference, after, err := v.cutReference(rest)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", nthReference(count), err)
		}
		parts, text = append(parts, Part{Reference: reference}), after
	}
	return parts, nil
}

func nthReference(n int) string {
	if n == 1 {
		return "bad reference"
	}
	return fmt.Sprintf("bad reference (number %d in this entry)", n)
}

func cutAtReference(text string) (before, rest string) {
	if !HasReference(text) {
		return text, ""
	}
	at := startPattern.FindStringIndex(text)[0]
	return text[:at], text[at:]
}

// cutReference parses the reference that text starts with.
func (v Variables) cutReference(text string) (reference *Reference, after string, err error) {
	end, scheme := len(text), strings.Index(text, "+")+1
	if length := strings.IndexAny(text[scheme:], ends); length >= 0 {
		end = scheme + length
	}
	written := strings.TrimRight(text[:end], ",")
	after, closed := strings.CutPrefix(text[len(written):], "+")
	if closed && strings.HasSuffix(written, "ref") && schemePattern.MatchString(after) {
		return nil, "", errors.New("another reference starts inside it; end the first with +, since they cannot be nested")
	}
	written = unescapeAmpersands(written)
	if reference, err = v.parseReference(written); err != nil {
		return nil, "", v.explain(written, err)
	}
	if rest := restOfNamePattern.FindStringSubmatch(after); closed && rest != nil && isBareSecret(reference) {
		return nil, "", fmt.Errorf("a + ends it, but the text goes on like a reference; write %s%%2B%s if the + is part "+
			"of the name, or else %[1]s?+", written, strings.ReplaceAll(rest[1], "+", "%2B"))
	}
	if closed {
		reference.Text, reference.Written = reference.Text+"+", reference.Written+"+"
	}
	return reference, after, nil
}

func isBareSecret(r *Reference) bool {
	return r.Request.Name.IsSecret() && !strings.ContainsAny(r.Text, "?#")
}

// unescapeAmpersands undoes what Go's JSON encoder, and so Helm's toJson and kubectl, does to the options.
func unescapeAmpersands(text string) string { return strings.ReplaceAll(text, `\u0026`, "&") }

// parseReference parses PREFIX NAME[?OPTIONS][#/PATH].
func (v Variables) parseReference(text string) (*Reference, error) {
	body, isSSM := strings.CutPrefix(strings.TrimPrefix(text, "secret"), Prefix)
	body, isSecret := strings.CutPrefix(body, SecretsPrefix)
	if isSSM == isSecret {
		return nil, errors.New("the start is misspelt; write " + Prefix)
	}
	body, fragment, _ := strings.Cut(body, "#")
	name, query, _ := strings.Cut(body, "?")
	name, nameErr := url.PathUnescape(name)
	path, pathErr := url.PathUnescape(strings.TrimPrefix(fragment, "/"))
	given, err := v.parseOptions(query, isSecret)
	switch {
	case nameErr != nil || pathErr != nil:
		return nil, errBadEscape
	case err != nil:
		return nil, err
	case lateOptionsPattern.MatchString(text):
		return nil, errors.New("the options go before the #; move them")
	}
	r := given.reference(v.show(text))
	r.Written = hideDefault(text)
	if isSecret {
		r.Field = path
		r.Request.Name, err = given.secretName(v, name)
	} else {
		r.Request.Name, err = given.parameterName(v, r.placeFragment(name, path, given["mode"] != ""))
	}
	if v.show(r.Field) != r.Field {
		return nil, errors.New("a field takes no variable; write it out, or put the variable in the name")
	}
	if r.asField != "" && (r.Optional || r.Default != nil) {
		return nil, fmt.Errorf("without a mode, what follows the # is the rest of the name, and default or optional "+
			"would hide a slip; for a field write %s, or else put the whole name before the ?", r.asField)
	}
	if region := r.Request.Name.Region(); region != "" && cmp.Or(r.Request.Region, region) != region {
		return nil, errors.New("the option region differs from the ARN's region; remove the option")
	}
	// AWS reports a missing version as it does a missing parameter, and the first is always a mistake.
	r.Request.Optional = (r.Optional || r.Default != nil) && r.Request.Name.Selector() == ""
	return r, err
}

// placeFragment returns the parameter's name. vals reads a whole path to find PREFIX#/PATH. Asking
// for the one parameter gives the same value, in batches, and needs no access to its neighbours.
func (r *Reference) placeFragment(name, path string, isField bool) string {
	if isField || path == "" {
		r.Field = path
		return name
	}
	body, fragment, _ := strings.Cut(r.Text, "#")
	r.asField = withOptions(body, "mode=singleparam") + "#" + fragment
	return strings.TrimSuffix(name, "/") + "/" + path
}

func withOptions(body, options string) string {
	if strings.Contains(body, "?") {
		return body + "&" + options
	}
	return body + "?" + options
}

// show returns a reference's text as messages and diffs may print it.
func (v Variables) show(text string) string {
	return variablePattern.ReplaceAllStringFunc(hideDefault(text), func(variable string) string {
		return cmp.Or(v[strings.Trim(variable, "{}")], variable)
	})
}

func hideDefault(text string) string {
	return defaultPattern.ReplaceAllString(text, "${1}"+HiddenDefault)
}
