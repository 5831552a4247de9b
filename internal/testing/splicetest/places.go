// Package splicetest lists the places where a value may stand, each with real parsers that read it back.
package splicetest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"

	"go.yaml.in/yaml/v3"
	oldyaml "sigs.k8s.io/yaml"
)

// Place is an entry that has REF where a reference goes.
type Place struct {
	Name, Key, Text string
	// Read returns the value as each parser has it.
	Read func(text string) ([]string, error)
}

// Places has each place that needs no option.
var Places = []Place{
	{"a whole entry", "k.yaml", "REF", func(text string) ([]string, error) { return []string{text}, nil }},
	{"a URL's user", "k", "amqp://REF:secret@host/a", inURL(user)},
	{"a URL's lone user", "k", "https://REF@host/a", inURL(user)},
	{"a URL's password", "k", "postgres://shop:REF@host:5432/a?b=c", inURL(password)},
	{"a URL's path", "k", "https://host/a/REF/b?c=d", inURL(path)},
	{"a URL's query", "k", "https://host/?a=b,c&v=REF&d=e", inURL(query)},
	{"the end of a URL", "k", "https://host/?v=REF", inURL(query)},
	{"a JSON string", "k", `{"a": [1, null], "v": "REF", "z": "end"}`, inJSON},
	{"part of a JSON string", "k.json", `{"v": "key REF.", "z": "end"}`, between("key ", ".", inJSON)},
	{"a URL in JSON", "k.json", `{"v": "redis:\/\/:REF@host", "z": "end"}`, within(inJSON, inURL(password))},
	{"a pull secret", ".dockerconfigjson", `{"auths":{"r":{"username":"u","password":"REF","auth":"AUTH"}}}`, login},
	{"double quotes", "k.yaml", "v: \"REF\"\nz: end\n", inYAML},
	{"single quotes", "k.yaml", "v: 'key REF' # comment\nz: end\n", between("key ", "", inYAML)},
	{"only single quotes", "k.yaml", "v: 'REF'\nz: end\n", inYAML},
	{"a bare scalar", "k.yml", "v: REF # comment\nz: end\n", inYAML},
	{"a bare scalar in CRLF", "k.yml", "z: end\r\nv:\r\n  REF\r\n", inYAML},
	{"part of a bare scalar", "k.yaml", "v: a REF.b\nz: end\n", between("a ", ".b", inYAML)},
	{"a bare scalar in braces", "k.yaml", "{v: REF , z: end}", inYAML},
	{"a URL in YAML", "k.yaml", "z: end\nv: https://host/?v=REF\n", within(inYAML, inURL(query))},
	{"a block", "k.yaml", "v: |+\n  REF\nz: end\n", between("", "\n", inYAML)},
	{"a block without a last break", "k.yaml", "v: |-\n  REF\nz: end\n", inYAML},
	{"the middle of a block", "k.yaml", "v: |\n  a\n    REF\n  b\nz: end\n", between("a\n  ", "\nb\n", inYAML)},
	{"a folded block", "k.yaml", "v: >-\n  REF\nz: end\n", inYAML},
}

// With returns the entry's text with a reference, which must end in a +.
func (p Place) With(reference string) string {
	auth := base64.StdEncoding.EncodeToString([]byte("u:" + reference))
	return strings.NewReplacer("REF", reference, "AUTH", auth).Replace(p.Text)
}

// Arbitrary returns a mix of bytes, in which those that mean something to a parser are common.
func Arbitrary(random *rand.Rand) string {
	words := []string{
		"é", "🔑", "\n", "\n", " ", "\t", `\n`, "%41", "..", ": ", " #", "---", "- ", "''", "ref+awsssm://x", "0", "1",
		"e3", ".", "no", "true", "null", "~", "a", "word", "\u0085", "\u2028", "\ufeff", "\r\n", "90317482650000001",
	}
	var text strings.Builder
	for range random.IntN(3)*random.IntN(4) + 1 {
		n := random.IntN(20)
		switch {
		case n == 0:
			text.WriteByte(byte(random.UintN(256)))
		case n < 10:
			text.WriteByte(byte(' ' + random.UintN(95)))
		default:
			text.WriteString(words[random.IntN(len(words))])
		}
	}
	return text.String()
}

type reader = func(text string) ([]string, error)

var errAround = errors.New("the text around the value has changed")

func inURL(part func(*url.URL) (string, error)) reader {
	return func(text string) ([]string, error) {
		parsed, err := url.Parse(text)
		if err != nil {
			return nil, err
		}
		if parsed.Hostname() != "host" || parsed.Fragment != "" {
			return nil, errAround
		}
		value, err := part(parsed)
		return []string{value}, err
	}
}

func user(u *url.URL) (string, error) { return u.User.Username(), nil }

func password(u *url.URL) (string, error) {
	value, _ := u.User.Password()
	return value, nil
}

func path(u *url.URL) (string, error) { return inside(u.Path, "/a/", "/b") }

func query(u *url.URL) (string, error) {
	values, err := url.ParseQuery(u.RawQuery)
	return values.Get("v"), err
}

// field returns v as a program would print it, if the field after it is intact.
func field(fields map[string]any) (string, error) {
	delete(fields, "a")
	if len(fields) != 2 || fields["z"] != "end" {
		return "", errAround
	}
	return fmt.Sprint(fields["v"]), nil
}

func inJSON(text string) ([]string, error) {
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewBufferString(text))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil {
		return nil, err
	}
	value, err := field(fields)
	return []string{value}, err
}

// inYAML reads as YAML 1.2, and as kubectl's YAML 1.1. That goes by way of JSON, which respells a float.
func inYAML(text string) ([]string, error) {
	var fields map[string]any
	if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
		return nil, err
	}
	value, err := field(fields)
	if _, isFloat := fields["v"].(float64); err != nil || isFloat {
		return []string{value}, err
	}
	converted, err := oldyaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	values, err := inJSON(string(converted))
	return append(values, value), err
}

func login(text string) ([]string, error) {
	var config struct {
		Auths map[string]struct {
			Password string `json:"password"`
			Auth     []byte `json:"auth"`
		} `json:"auths"`
	}
	err := json.Unmarshal([]byte(text), &config)
	return []string{config.Auths["r"].Password, strings.TrimPrefix(string(config.Auths["r"].Auth), "u:")}, err
}

func within(outer, inner reader) reader {
	return func(text string) (values []string, err error) {
		texts, err := outer(text)
		for _, text := range texts {
			found, innerErr := inner(text)
			values, err = append(values, found...), errors.Join(err, innerErr)
		}
		return values, err
	}
}

func between(before, after string, outer reader) reader {
	return within(outer, func(text string) ([]string, error) {
		value, err := inside(text, before, after)
		return []string{value}, err
	})
}

func inside(text, before, after string) (string, error) {
	text, starts := strings.CutPrefix(text, before)
	text, ends := strings.CutSuffix(text, after)
	if !starts || !ends {
		return "", errAround
	}
	return text, nil
}
