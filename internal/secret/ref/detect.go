// Package ref parses the references by which a Secret names parameters, and takes from a parameter what one asks for.
//
// A reference may run into literal text, which may be secret. So errors quote only what parses as a reference.
package ref

import (
	"encoding/base64"
	"errors"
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

// Grammar says what one run takes for a reference.
type Grammar struct {
	Variables Variables
	// SecretsManager says that [SecretsPrefix] is ours. Otherwise it is one of vals' other backends.
	SecretsManager bool
}

// These also match slips such as ref+awssm:, ref+aws-ssm: and ref+awsssm//, which
// would otherwise reach a cluster as passwords.
const (
	ssmScheme     = `(?:aws[-_]?s{1,3}|ss)m`
	secretsScheme = `aws[-_]?secrets?(?:[-_]?manager)?`
)

// signs are the ways in which a text can show a reference.
type signs struct {
	start, mention, nearMention, percentEncoded *regexp.Regexp
	// inBase64 has what base64 makes of a prefix, whatever comes before it.
	inBase64 []string
}

var (
	ssmSigns       = newSigns(ssmScheme, "awsssm")
	allSigns       = newSigns(ssmScheme+"|"+secretsScheme, "awsssm", "awssecrets")
	backendPattern = regexp.MustCompile(`ref\+([a-z][a-z0-9]*)://`)
)

func newSigns(misspelt string, schemes ...string) signs {
	exact := "(?:" + strings.Join(schemes, "|") + ")"
	s := signs{
		start:          regexp.MustCompile(`(?:secret)?ref\+(?i:` + misspelt + `)[:/]`),
		mention:        regexp.MustCompile(`ref\+` + exact + `:///?(?:\w|\{\w)`),
		nearMention:    regexp.MustCompile(`ref\+(?i:` + misspelt + `)[:/]+[${]*\w`),
		percentEncoded: regexp.MustCompile(`(?i)ref(?:%(?:25)?2B` + exact + `[:%]|\+` + exact + `(?:%3A|:%2F))`),
	}
	for _, scheme := range schemes {
		prefix := "ref+" + scheme + "://"
		for skip := range 3 { // one of these starts on a group of three bytes
			groups := prefix[skip : skip+(len(prefix)-skip)/3*3]
			s.inBase64 = append(s.inBase64, base64.StdEncoding.EncodeToString([]byte(groups)))
		}
	}
	return s
}

func (g Grammar) signs() *signs {
	if g.SecretsManager {
		return &allSigns
	}
	return &ssmSigns
}

// Words returns words of which a text has at least one if it holds a reference, even a disguised one.
func (g Grammar) Words() []string { return append([]string{"ref+", "ref%"}, g.signs().inBase64...) }

// HasReference reports whether text holds a reference, well formed or not.
func (g Grammar) HasReference(text string) bool {
	return strings.Contains(text, "ref+") && g.signs().start.MatchString(text)
}

// NamesParameter reports whether text holds a reference that goes on to a name.
// Text that merely mentions the prefix does not.
func (g Grammar) NamesParameter(text string) bool {
	return strings.Contains(text, "ref+") && g.signs().mention.MatchString(text)
}

// NearlyNamesParameter is [Grammar.NamesParameter], but allows for a slip in how the reference starts.
func (g Grammar) NearlyNamesParameter(text string) bool {
	return strings.Contains(text, "ref+") && g.signs().nearMention.MatchString(text)
}

// Disguised returns an error if text holds a reference that has been encoded, so that nothing would resolve it.
func (g Grammar) Disguised(text string) error {
	const advice = "so it would go through unresolved; leave out the step that encodes it, such as Helm's"
	hasWord := func(word string) bool { return strings.Contains(text, word) }
	switch signs := g.signs(); {
	case (hasWord("ref%") || hasWord("ref+")) && signs.percentEncoded.MatchString(text):
		return fmt.Errorf("a reference here is percent-encoded, %s urlquery, and write %sNAME?encode=url", advice, Prefix)
	case slices.ContainsFunc(signs.inBase64, hasWord):
		return fmt.Errorf("a reference here is nested in base64, %s b64enc, and write %sNAME?encode=base64", advice, Prefix)
	}
	return nil
}

// OtherBackend returns an error if text, which has none of our references, holds one that only vals resolves.
func OtherBackend(text string) error {
	if !strings.Contains(text, "ref+") {
		return nil
	}
	switch match := backendPattern.FindStringSubmatch(text); {
	case match == nil:
		return nil
	case match[0] == SecretsPrefix:
		return errors.New("a reference to awssecrets stays mere text; to read Secrets Manager, " +
			"set secretsManager.enabled: true")
	default:
		return fmt.Errorf("a reference to another of vals' backends, %s, stays mere text; "+
			"resolve it with vals, or move the value to Parameter Store", match[1])
	}
}
