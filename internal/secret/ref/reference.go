// Package ref parses the references by which a Secret names parameters, and takes from a parameter what one asks for.
//
// A reference may run into literal text, which may be secret. So errors quote only what parses as a reference.
package ref

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/store"
)

// Reference names a parameter or a secret, and says how its value is to be taken.
type Reference struct {
	// Text is the reference as it is written, but for the text of its default.
	Text    string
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
	// SplitName says that what follows the # was taken for the rest of the name, and not for a field.
	SplitName bool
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
	// openEndPattern matches a reference that ends in what may hold a +: a secret's name, or a default.
	openEndPattern = regexp.MustCompile(`awssecrets://[^?#]*$|[?&]default=[^&#]*$`)
	// goesOnPattern matches text that may be more of that. Its group is the rest of a name that a field follows.
	goesOnPattern      = regexp.MustCompile(`^(?:(\w[\w/+=.@!-]*)#/|[\w{])`)
	lateOptionsPattern = regexp.MustCompile(`#.*[?&](?:` + strings.Join(optionNames, "|") + `)=`)
	// ecsFieldPattern matches NAME:FIELD:STAGE:, which is how a task definition names a field of a secret.
	ecsFieldPattern = regexp.MustCompile(`(ref\+awssecrets://[\w/:{}.-]*?):([\w.-]+):(?:AWS[A-Z]+)?:$`)
)

// Parse cuts text into references and the literals between them.
func Parse(text string, v Variables) ([]Part, error) {
	var parts []Part
	for count := 1; text != ""; count++ {
		literal := text
		if HasReference(text) {
			literal = text[:startPattern.FindStringIndex(text)[0]]
		}
		if err := checkLiteral(literal); err != nil {
			return nil, err
		}
		if literal != "" {
			parts = append(parts, Part{Literal: secret.New(literal)})
		}
		if literal == text {
			break
		}
		reference, after, err := v.cutReference(text[len(literal):])
		if err != nil && count > 1 {
			return nil, fmt.Errorf("bad reference (number %d in this entry): %w", count, err)
		} else if err != nil {
			return nil, fmt.Errorf("bad reference: %w", err)
		}
		parts, text = append(parts, Part{Reference: reference}), after
	}
	return parts, nil
}

// cutReference parses the reference that text starts with.
func (v Variables) cutReference(text string) (r *Reference, after string, err error) {
	end, scheme := len(text), strings.Index(text, "+")+1
	if length := strings.IndexAny(text[scheme:], ends); length >= 0 {
		end = scheme + length
	}
	written := strings.TrimRight(text[:end], ",")
	after, closed := strings.CutPrefix(text[len(written):], "+")
	if closed && strings.HasSuffix(written, "ref") && schemePattern.MatchString(after) {
		return nil, "", errors.New("another reference starts inside it; end the first with +, since they cannot be nested")
	}
	if ecs := ecsFieldPattern.FindStringSubmatch(written); ecs != nil {
		return nil, "", fmt.Errorf("a stage is the option version_stage, and a field follows #/, not ECS's colons; "+
			"write %s#/%s", ecs[1], ecs[2])
	}
	// Go's JSON encoder, and so Helm's toJson and kubectl, escapes the & between options.
	if r, err = v.parseReference(strings.ReplaceAll(written, `\u0026`, "&")); err != nil {
		return nil, "", cmp.Or(CheckNotEncoded(written), err)
	}
	if closed {
		err = checkEnd(r.Text, after)
		r.Text += "+"
	}
	return r, after, err
}

// checkEnd refuses a + that may have been meant as a part of the reference before it.
func checkEnd(text, after string) error {
	rest := goesOnPattern.FindStringSubmatch(after)
	if rest == nil || !openEndPattern.MatchString(text) || strings.HasPrefix(strings.TrimPrefix(after, "secret"), "ref+") {
		return nil
	}
	end := "?+"
	if strings.Contains(text, "?") {
		end = "&+"
	}
	return fmt.Errorf("the + may be part of its name or default; write %s%%2B%s if it is, or else %[1]s%[3]s",
		text, cmp.Or(strings.ReplaceAll(rest[1], "+", "%2B"), "..."), end)
}

// parseReference parses PREFIX NAME[?OPTIONS][#/PATH].
func (v Variables) parseReference(text string) (*Reference, error) {
	body, isSSM := strings.CutPrefix(strings.TrimPrefix(text, "secret"), Prefix)
	body, isSecret := strings.CutPrefix(body, SecretsPrefix)
	body, fragment, _ := strings.Cut(body, "#")
	name, query, _ := strings.Cut(body, "?")
	name, nameErr := url.PathUnescape(name)
	path, pathErr := url.PathUnescape(strings.TrimPrefix(fragment, "/"))
	given, err := v.parseOptions(query, isSecret)
	switch {
	case isSSM == isSecret:
		return nil, errors.New("the start is misspelt; write " + Prefix + " or " + SecretsPrefix)
	case nameErr != nil || pathErr != nil:
		return nil, errBadEscape
	case err != nil:
		return nil, err
	case lateOptionsPattern.MatchString(text):
		return nil, errors.New("the options go before the #; move them")
	}
	r := given.reference(defaultPattern.ReplaceAllString(text, "${1}"+HiddenDefault))
	r.SplitName = isSSM && path != "" && !given.has("mode")
	if r.SplitName {
		// vals reads a whole path to find PREFIX#/PATH. Asking for the one parameter
		// gives the same value, in batches, and needs no access to its neighbours.
		name = strings.TrimSuffix(name, "/") + "/" + path
	} else {
		r.Field = path
	}
	r.Request.Name, err = given.name(v, name, isSecret)
	mayBeMissing, region := r.Optional || r.Default != nil, r.Request.Name.Region()
	switch {
	case err != nil:
		return nil, err
	case v.Show(r.Field) != r.Field:
		return nil, errors.New("a field takes no variable; write it out, or put the variable in the name")
	case r.SplitName && mayBeMissing:
		return nil, errors.New("without a mode, what follows the # is the rest of the name, and default or optional " +
			"would hide a slip; for a field add mode=singleparam, or else put the whole name before the ?")
	case region != "" && cmp.Or(r.Request.Region, region) != region:
		return nil, errors.New("the option region differs from the ARN's region; remove the option")
	}
	// AWS reports a missing version as it does a missing parameter, and the first is always a mistake.
	r.Request.Optional = mayBeMissing && r.Request.Name.Selector() == ""
	return r, nil
}

// What starts a reference to Parameter Store, and to Secrets Manager.
const (
	Prefix        = "ref+awsssm://"
	SecretsPrefix = "ref+awssecrets://"
)

// These also match slips such as ref+awssm:, ref+aws-ssm: and ref+awsssm//, which
// would otherwise reach a cluster as passwords.
const (
	ssmScheme     = `(?:aws[-_]?s{1,3}|ss)m`
	secretsScheme = `aws[-_]?secrets?(?:[-_]?manager)?`
	anyStart      = `ref\+(?i:` + ssmScheme + "|" + secretsScheme + `)[:/]`
)

var (
	startPattern   = regexp.MustCompile(`(?:secret)?` + anyStart)
	namingPattern  = regexp.MustCompile(anyStart + `[:/]*[${]*\w`)
	backendPattern = regexp.MustCompile(`ref\+([a-z][a-z0-9]*)://`)
	percentPattern = regexp.MustCompile(`(?i)ref(?:%(?:25)?2Baws(?:ssm|secrets)[:%]|\+aws(?:ssm|secrets)(?:%3A|:%2F))`)
	base64Words    = slices.Concat(inBase64(Prefix), inBase64(SecretsPrefix))

	// Words are such that a text has at least one if it holds a reference, even an encoded one.
	Words = append([]string{"ref+", "ref%"}, base64Words...)
)

// inBase64 returns what base64 makes of a prefix, whatever comes before it.
func inBase64(prefix string) (words []string) {
	for skip := range 3 { // one of these starts on a group of three bytes
		groups := prefix[skip : skip+(len(prefix)-skip)/3*3]
		words = append(words, base64.StdEncoding.EncodeToString([]byte(groups)))
	}
	return words
}

// HasReference reports whether text holds a reference, well formed or not.
func HasReference(text string) bool {
	return strings.Contains(text, "ref+") && startPattern.MatchString(text)
}

// NamesParameter reports whether text holds a reference that goes on to a name.
// Text that merely mentions the prefix does not.
func NamesParameter(text string) bool {
	return strings.Contains(text, "ref+") && namingPattern.MatchString(text)
}

// IsPlainText reports whether text holds nothing that was meant to be resolved, by precast or by vals.
func IsPlainText(text string) bool { return !HasReference(text) && checkLiteral(text) == nil }

// CheckNotEncoded returns an error if text holds a reference that has been encoded, so that nothing would resolve it.
func CheckNotEncoded(text string) error {
	const advice = "so it would go through unresolved; leave out the step that encodes it, such as Helm's"
	hasWord := func(word string) bool { return strings.Contains(text, word) }
	switch {
	case (hasWord("ref%") || hasWord("ref+")) && percentPattern.MatchString(text):
		return fmt.Errorf("a reference here is percent-encoded, %s urlquery", advice)
	case slices.ContainsFunc(base64Words, hasWord):
		return fmt.Errorf("a reference here is nested in base64, %s b64enc, and write %sNAME?encode=base64", advice, Prefix)
	}
	return nil
}

// checkLiteral is for the text between references.
func checkLiteral(text string) error {
	if strings.Contains(text, "ref+") {
		if match := backendPattern.FindStringSubmatch(text); match != nil {
			return fmt.Errorf("precast does not resolve a reference to another of vals' backends, %s; "+
				"resolve it with vals first, or move the value to AWS", match[1])
		}
	}
	return CheckNotEncoded(text)
}
