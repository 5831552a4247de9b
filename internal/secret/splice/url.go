package splice

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/precast-krm/precast/internal/secret/ref"
)

// urlPart is where in a URL a reference stands.
type urlPart int

const (
	noURL urlPart = iota
	// host may be meant to go on to the rest of the URL.
	host
	// otherPart is a fragment, or whole pairs of a query.
	otherPart
	// foreignPart is any part but the host of a URL whose reader may not undo escapes.
	foreignPart
	// loneUser has no password after it.
	loneUser
	user
	password
	urlPath
	queryValue
)

// urlEnd has the characters that end a URL in markup, a connection string or prose.
const urlEnd = `\s"'<\\`

var (
	oneURLPattern = regexp.MustCompile(`^\s*[\w+.:-]+://[^` + urlEnd + `]*\s*$`)
	// startPattern matches a URL up to a reference. Its groups are the scheme, the authority, the path and the query.
	startPattern = regexp.MustCompile(`^([\w+.:-]+)://([^` + urlEnd + `;/?#]*)(/[^` + urlEnd + `;,?#]*)?(\?[^` +
		urlEnd + `;#]*)?(#[^` + urlEnd + `]*)?$`)
	// loginPattern matches what follows a reference in a user name or password. Its group is a password after it.
	loginPattern = regexp.MustCompile(`^[^` + urlEnd + `;/?#:]*(:[^` + urlEnd + `/?#]*)?@`)

	// safeIn matches the values that need no escape, by RFC 3986 and, in a query, by the rules of forms.
	safeIn = map[urlPart]*regexp.Regexp{
		loneUser:   regexp.MustCompile(`^[\w.~!$&'()*+,;=-]*$`),
		user:       regexp.MustCompile(`^[\w.~!$&'()*+,;=-]*$`),
		password:   regexp.MustCompile(`^[\w.~!$&'()*+,;=:-]*$`),
		urlPath:    regexp.MustCompile(`^[\pL\w.~!$&'()*+,;=:@/-]*$`),
		queryValue: regexp.MustCompile(`^[\pL\w.~!$'()*,=:@/?-]*$`),
		// Whatever parses such a URL takes these.
		foreignPart: regexp.MustCompile(`^[\w.~-]*$`),
	}
	// meansMoreIn matches the values that may be meant to go on to the next part.
	meansMoreIn = map[urlPart]*regexp.Regexp{loneUser: regexp.MustCompile(`:`), urlPath: regexp.MustCompile(`\?\w+=`)}
)

// urlPartAt takes the text on each side of a reference.
func urlPartAt(before, after string) urlPart {
	const inScheme = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+.:-"
	schemeEnd := max(0, strings.LastIndex(before, "://"))
	start := startPattern.FindStringSubmatch(before[len(strings.TrimRight(before[:schemeEnd], inScheme)):])
	if start == nil {
		return noURL
	}
	scheme, authority, path, query, fragment := start[1], start[2], start[3], start[4], start[5]
	login := loginPattern.FindStringSubmatch(after)
	_, driver, isJDBC := strings.Cut(scheme, "jdbc:")
	switch {
	case path+query+fragment == "" && login == nil:
		return host
	case fragment != "", query != "" && !strings.Contains(query[strings.LastIndexAny(query, "?&"):], "="):
		return otherPart
	case isJDBC && driver != "postgresql" && driver != "mysql": // each other driver has rules of its own
		return foreignPart
	case query != "":
		return queryValue
	case path != "":
		return urlPath
	case strings.Contains(authority, ":"):
		return password
	case login[1] == "":
		return loneUser
	}
	return user
}

func (u urlPart) escapes() bool { return safeIn[u] != nil }

// fit escapes more if the URL is not alone, since the syntax around it may give $ or ; a meaning too.
func (u urlPart) fit(value string, isAlone bool) (string, error) {
	unescaped, err := url.PathUnescape(value)
	switch {
	case safeIn[u].MatchString(value) && (isAlone || plainPattern.MatchString(value)):
		return value, nil
	case u == foreignPart:
		return "", twoMeanings("stands in a JDBC URL whose driver may not undo escapes", ref.EncodeURL)
	case err == nil && unescaped != value:
		return "", twoMeanings("may have been stored escaped for the URL around it", ref.EncodeURL)
	case meansMoreIn[u] != nil && meansMoreIn[u].MatchString(value):
		return "", twoMeanings("may be meant as more than one part of the URL around it", ref.EncodeURL)
	case u == urlPath:
		return strings.ReplaceAll(percentEncode(value), "%2F", "/"), nil
	}
	return percentEncode(value), nil
}

// percentEncode writes a space as %20, since a plus is one only in a query.
func percentEncode(value string) string {
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}
