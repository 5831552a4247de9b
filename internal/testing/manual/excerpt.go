package manual

import (
	"regexp"
	"strings"
)

// Excerpt matches text at any indentation, with ... for what is left out.
func Excerpt(text string) *regexp.Regexp {
	return regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(Unindented(text)), `\.\.\.`, `(?s:.*)`))
}

// Unindented returns text as an [Excerpt] matches it.
func Unindented(text string) string {
	return regexp.MustCompile(`(?m)^[ \t]+`).ReplaceAllString(text, "")
}
