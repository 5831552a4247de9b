// Package ref parses the references by which a Secret names parameters. Its errors quote nothing that they parse.
package ref

import (
	"regexp"
	"strings"
)

// Prefix starts a reference.
const Prefix = "ref+awsssm://"

// startPattern also matches slips such as ref+awssm:, ref+aws-ssm: and ref+awsssm//,
// which would otherwise reach a cluster as passwords.
var startPattern = regexp.MustCompile(`(?:secret)?ref\+(?i:(?:aws[-_]?s{1,3}|ss)m)[:/]`)

// HasReference reports whether text holds a reference, well formed or not. An
// entry of a Secret's data may hold one as it is written or once it is decoded.
func HasReference(text string) bool {
	return strings.Contains(text, "ref+") && startPattern.MatchString(text)
}
