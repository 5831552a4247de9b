// Package secrettest looks for a secret in text, in the forms that leaks take.
package secrettest

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

// Leak returns the form in which text holds value, or "". White space in text
// does not count, so that wrapped lines hide nothing.
func Leak(text, value string) string {
	text = withoutSpace(text)
	for _, form := range forms(value) {
		if strings.Contains(text, withoutSpace(form.text)) {
			return form.name
		}
	}
	return ""
}

type form struct{ name, text string }

func forms(value string) []form {
	quotedJSON, _ := json.Marshal(value)
	sum := sha256.Sum256([]byte(value))
	all := []form{
		{"plain", value},
		{"quoted", strings.Trim(strconv.Quote(value), `"`)},
		{"quoted as ASCII", strings.Trim(strconv.QuoteToASCII(value), `"`)},
		{"quoted as JSON", strings.Trim(string(quotedJSON), `"`)},
		{"URL-encoded", url.QueryEscape(value)},
		{"decimal bytes", strings.Trim(fmt.Sprintf("%d", []byte(value)), "[]")},
	}
	all = append(all, encodings("", []byte(value))...)
	// Half of the hash is enough to test guesses against.
	return append(all, encodings("SHA-256 as ", sum[:16])...)
}

func encodings(prefix string, content []byte) []form {
	all := []form{
		{prefix + "hex", hex.EncodeToString(content)},
		{prefix + "upper-case hex", strings.ToUpper(hex.EncodeToString(content))},
	}
	// Whatever precedes the content, one of these starts on a group of three bytes.
	for skip := range 3 {
		groups := content[skip : skip+(len(content)-skip)/3*3]
		all = append(all,
			form{prefix + "base64", base64.StdEncoding.EncodeToString(groups)},
			form{prefix + "base64 for URLs", base64.URLEncoding.EncodeToString(groups)})
	}
	return all
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }
