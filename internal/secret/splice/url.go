package splice

import (
	"regexp"
	"strings"
)

// urlPattern's groups are a URL's user name, password, path and query.
var urlPattern = regexp.MustCompile(
	`\w://(?:([^\s"'/?#:]*)(:[^\s"'/?#]*)?@)?[^\s"'/?#]*([^\s"'?#]*)(\?[^\s"'#]*)?`)

// urlPart says which values break one part of a URL for certain, and which break it only for some parsers.
type urlPart struct{ breaks, mayBreak *regexp.Regexp }

const badEscape = `%(?:[[:xdigit:]]?(?:[^[:xdigit:]]|$))`

var (
	inUserInfo = urlPart{
		breaks:   regexp.MustCompile(`[/?# [:cntrl:]]|` + badEscape),
		mayBreak: regexp.MustCompile(`[^\w.~!$&'()*+,;=:%-]`),
	}
	// beforePassword is for a user name that a password follows.
	beforePassword = urlPart{regexp.MustCompile(`:|` + inUserInfo.breaks.String()), inUserInfo.mayBreak}
	// A value may be meant to go on to the query, or to add to it.
	inPath  = urlPart{regexp.MustCompile(`[[:cntrl:]]|` + badEscape), regexp.MustCompile(`[ #]`)}
	inQuery = urlPart{regexp.MustCompile(`[#[:cntrl:]]|&[^=]+$|` + badEscape), regexp.MustCompile(`[ &+]`)}
)

// checkURLs finds the values without encode that stand in a URL and do not fit there.
func (t Text) checkURLs(pieces []string) (advice []error, err error) {
	outline := t.with("x", pieces)
	text := strings.Join(outline, "")
	urls, offset := urlPattern.FindAllStringSubmatchIndex(text, -1), 0
	for i, part := range t.Parts {
		at := offset
		offset += len(outline[i])
		for len(urls) > 0 && urls[0][1] <= at {
			urls = urls[1:]
		}
		if len(urls) == 0 || part.Reference == nil || part.Reference.Encoding != "" {
			continue
		}
		value := pieces[i]
		if offset == urls[0][1] {
			value = strings.TrimRight(value, "\r\n") // it ends the URL, and the line with it
		}
		switch where := partAt(urls[0], at); {
		case where == nil:
		case where.breaks.MatchString(value) && isPlainURL(text[:urls[0][0]], text[urls[0][0]:at]):
			return nil, part.fault("breaks the URL around it; add the option encode=url")
		case where.breaks.MatchString(value) || where.mayBreak.MatchString(value):
			advice = append(advice, part.fault("is not escaped for the URL around it, which only some programs "+
				"forgive; add the option encode=url"))
		}
	}
	return advice, nil
}

// partAt returns the part of a match of urlPattern that an offset lies in, or nil.
func partAt(match []int, offset int) *urlPart {
	user := &inUserInfo
	if hasPassword := match[4] >= 0; hasPassword {
		user = &beforePassword
	}
	for i, part := range []*urlPart{user, &inUserInfo, &inPath, &inQuery} {
		if match[2*i+2] <= offset && offset < match[2*i+3] {
			return part
		}
	}
	return nil
}

// otherSyntaxPattern matches the start of a URL if what comes next may be more than one part of it, or none: an
// item of a connection string or a list, text after markup or an escape, or whole pairs of a query.
var otherSyntaxPattern = regexp.MustCompile(`[;<\\]|://.*/.*,|[?&]$`)

// isPlainURL reports whether a URL's rules certainly hold for a value, given the text before the URL and
// the URL up to the value. Each JDBC driver has rules of its own.
func isPlainURL(before, start string) bool {
	scheme := before[strings.LastIndexAny(before, " \t\n=\"'")+1:]
	return !strings.Contains(scheme, "jdbc:") && !otherSyntaxPattern.MatchString(start)
}
