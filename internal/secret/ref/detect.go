// Package ref parses the references by which a Secret names parameters, and takes from a parameter what one asks for.
//
// A reference may run into literal text, which may be secret. So errors quote only what parses as a reference.
package ref

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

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
