package splice

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/yamltree"
)

// scalar is a key or a value of a JSON or YAML file, as a parser reads it, or all of any other text.
type scalar struct {
	text  string
	style style
	// inFlow says that it stands between YAML's brackets or braces.
	inFlow bool
	// mergesBreak says that it is a block which ends in one line break, however many are written.
	mergesBreak bool
}

// style says how a scalar is written.
type style int

const (
	// onlyReferences has no syntax at all, and otherText one that precast does not know, unless it is a URL.
	onlyReferences style = iota
	otherText
	// jsonValue stands outside JSON's quotes.
	jsonValue
	jsonString
	doubleQuoted
	singleQuoted
	bare
	block
)

// A reader parses one kind of file, and reports false if the text is not of that kind.
type reader func(text string) ([]scalar, bool)

// chooseReader goes by the key, since much is valid YAML that is not meant as YAML.
func (t Text) chooseReader(outline string) reader {
	extension, start := path.Ext(t.key), strings.TrimLeft(outline, "\ufeff \t\r\n")
	switch {
	case t.IsOnlyReferences():
		return readAs(onlyReferences)
	case extension == ".yaml", extension == ".yml":
		return readYAML
	case extension == ".json", strings.IndexAny(start, "{[") == 0 && strings.Contains(outline, `"`):
		return readJSON
	}
	return readAs(otherText)
}

func readAs(s style) reader {
	return func(text string) ([]scalar, bool) { return []scalar{{text: text, style: s}}, true }
}

func readJSON(text string) (scalars []scalar, parses bool) {
	text = strings.TrimPrefix(text, "\ufeff")
	if !json.Valid([]byte(text)) {
		return nil, false
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		switch token := token.(type) {
		case string:
			scalars = append(scalars, scalar{text: token, style: jsonString})
		case json.Number:
			scalars = append(scalars, scalar{text: token.String(), style: jsonValue})
		}
	}
	return scalars, true
}

func readYAML(text string) (scalars []scalar, parses bool) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			return scalars, errors.Is(err, io.EOF)
		}
		scalars = appendScalars(scalars, &document, false)
	}
}

func appendScalars(scalars []scalar, n *yaml.Node, inFlow bool) []scalar {
	if n.Kind == yaml.ScalarNode {
		return append(scalars, scalar{n.Value, styleOf(n), inFlow, styleOf(n) == block && strings.HasSuffix(n.Value, "\n")})
	}
	for _, child := range n.Content {
		scalars = appendScalars(scalars, child, n.Style&yaml.FlowStyle != 0 || inFlow)
	}
	return scalars
}

func styleOf(n *yaml.Node) style {
	switch {
	case n.Style&yaml.DoubleQuotedStyle != 0:
		return doubleQuoted
	case n.Style&yaml.SingleQuotedStyle != 0:
		return singleQuoted
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		return block
	}
	return bare
}

// canHold reports whether the scalar can stand for text without being put in double quotes.
func (s scalar) canHold(text string) bool {
	switch s.style {
	case singleQuoted:
		return isOneLine(text)
	case bare:
		return isOneLine(text) && !strings.Contains(text, "\t") && staysItself(text, s.inFlow)
	default:
		return true
	}
}

// staysItself reports whether bare text prints the same once YAML 1.1 or 1.2 has read it. 5432 does, and 0123 does not.
func staysItself(text string, inFlow bool) bool {
	list := "- " + text
	if inFlow {
		list = "[" + text + "]"
	}
	var items []yaml.Node
	if yaml.Unmarshal([]byte(list), &items) != nil || len(items) != 1 || items[0].Value != text {
		return false
	}
	var read any
	isSameInBoth := yamltree.NewString(text).Style == 0 || text == "true" || text == "false"
	return items[0].Decode(&read) == nil && fmt.Sprint(read) == text && isSameInBoth
}

// isYAMLSyntax reports whether text is a quoted scalar, a list or a mapping. Only a line can start a block of these.
func isYAMLSyntax(text string, startsLine bool) bool {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 {
		return false
	}
	n := document.Content[0]
	return n.Style&(yaml.FlowStyle|yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0 || startsLine && len(n.Content) > 0
}

// readsAs lets a value's last line break be the one that ends a block.
func (s scalar) readsAs(want scalar) bool {
	return s.text == want.text || want.mergesBreak && s.text+"\n" == want.text
}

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
