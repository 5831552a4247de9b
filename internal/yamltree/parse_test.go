package yamltree

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func mustParse(t *testing.T, text string) []Document {
	t.Helper()
	documents, err := new(Parser).Parse([]byte(text))
	require.NoError(t, err)
	return documents
}

func faultsOf(p *Parser, text []byte) []*Error {
	_, err := p.Parse(text)
	return Faults(err)
}

func asJSON(t *testing.T, documents []Document) string {
	t.Helper()
	var values []any
	for _, document := range documents {
		values = append(values, ToJSON(document.Tree))
	}
	text, err := json.Marshal(values)
	require.NoError(t, err)
	return string(text)
}

func TestSavedFormsReadLikeACleanFile(t *testing.T) {
	const clean = "a: {b: 1, c: café 🧅}\nd: {b: 1, c: x}\n---\ne: |\n  one\n  two\n"
	encode := func(e encoding.Encoding) string {
		text, err := e.NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		require.NoError(t, err)
		return text
	}
	first, second, _ := strings.Cut(clean, "---\n")
	for name, text := range map[string]string{
		"BOM":                byteOrderMark + clean,
		"BOMs of two files":  byteOrderMark + first + "---\n" + byteOrderMark + second,
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                 strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16LE":           encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16BE":           encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"markers everywhere": "---\n---\n" + first + "...\n--- # next\n" + second + "...\n---",
		"end marker alone":   first + "...\n" + second,
		"empty documents":    "# licence\n---\n\n---\n" + first + "---\n# only this\n---\nnull\n---\n~\n---\n" + second,
		"directive":          "%YAML 1.2\n---\n" + clean,
		"merge key":          "a: &a {b: 1, c: café 🧅}\nd: {<<: *a, c: x}\n---\n" + second,
		"merge key, last":    "a: &a {b: 1, c: café 🧅}\nd: {c: x, <<: [*a, {b: 2}]}\n---\n" + second,
		"alias of a scalar":  "a: {b: &one 1, c: café 🧅}\nd: {b: *one, c: x}\n---\n" + second,
		"JSON, as jq prints": "{\n\t\"a\": {\"b\": 1, \"c\": \"caf\\u00e9 \\ud83e\\uddc5\"},\n\t\"d\": {\"b\": 1, " +
			"\"c\": \"x\"}\n}\n{\"e\": \"one\\ntwo\\n\"}",
		"JSON on marker line": first + "--- {\"e\": \"one\\ntwo\\n\"}\n",
	} {
		t.Run(name, func(t *testing.T) {
			assert.JSONEq(t, `[{"a":{"b":1,"c":"café 🧅"},"d":{"b":1,"c":"x"}},{"e":"one\ntwo\n"}]`,
				asJSON(t, mustParse(t, text)))
		})
	}
}

func TestLinesAreThoseOfTheFile(t *testing.T) {
	documents := mustParse(t, "# one\n---\na: 1\n---\n\nspec:\n  ports:\n  - port: 1\n  - port: 2\n---\n{\n"+
		" \"a.b/c\":\n  1}")
	for _, c := range []struct {
		document int
		path     string
		line     int
		found    bool
	}{
		{0, "a", 3, true},
		{1, "spec.ports[1].port", 9, true},
		{1, "spec.ports[2].port", 7, false},
		{1, "spec.dnsName", 6, false},
		{2, "[a.b/c]", 12, true},
	} {
		line, value := Finder{}.Find(documents[c.document].Tree, c.path)
		assert.Equal(t, c.line, line, c.path)
		assert.Equal(t, c.found, value != nil, c.path)
	}
}

func TestFaultsNameTheCauseAndQuoteNothing(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\n---\nb:\n\tc: hunter2\n":      "line 4: not valid YAML: this line is indented with a tab",
		"a:\n  b: 1\n\u00A0 c: hunter2: 1\n": "line 3: not valid YAML: this line has no-break spaces",
		"a: 1\nb:\u00A0hunter2\nc: 1\n":      "line 2: not valid YAML: this line has no-break spaces",
		"```yaml\na: hunter2\n```\n":         "line 1: not valid YAML: this line is a Markdown fence",
		"{\n// hunter2\n\"a\": 1}\n": "line 2: not valid YAML: this line is a comment, " +
			"which JSON does not have",
		"// hunter2\n\n{\n  \"a\": 1\n}\n": "line 1: not valid YAML: this line is a comment, " +
			"which JSON does not have",
		"/*\n * hunter2\n */\n[{\"a\": 1}]\n": "line 1: not valid YAML: this line is a comment, " +
			"which JSON does not have",
		"a: *hunter2\n":                                     "if a value starts with *, put it in quotes",
		"a\x00:\x00 \x001\x00":                              "line 1: this line is not UTF-8",
		"\xff\xfe\x00\x00a\x00\x00\x00":                     "line 1: this line is not UTF-8",
		"a: hunter2\nb: caf\xe9\n":                          "line 2: this line is not UTF-8",
		"a: 1\nb: 2\nc: 3\nd: hunter2\x1a\n":                "line 4: not valid YAML: this line has a control character",
		"a: 1\n<<<<<<< HEAD\nb: hunter2\n=======\n":         "line 2: not valid YAML: this line starts a merge conflict",
		"a: 1\n{{- if .Values.hunter2 }}\nb: 1\n":           "line 2: not valid YAML: this line looks like a template",
		"  a: hunter2\nb: 1\n":                              "text follows the end of this document",
		"{\"a\": \"hunter2\"} b\n":                          "text follows the end of this document",
		"a: {<<: hunter2}\n":                                "<< must be followed by a mapping",
		"a: &a [hunter2, *a]\n":                             "an alias refers to itself",
		"a: \"hunter2\nb: 1\n":                              "not valid YAML: found unexpected end of stream",
		strings.Repeat("[", 300) + strings.Repeat("]", 300): "nested deeper than the limit of 200",
		strings.Repeat("[", 20000):                          "nested deeper than the limit of 200",
	} {
		faults := faultsOf(new(Parser), []byte(text))
		if assert.Len(t, faults, 1, "%.40q", text) {
			assert.Contains(t, faults[0].Error(), want)
			assert.NotContains(t, faults[0].Error(), "hunter2")
		}
	}
}

func TestOneBadDocumentHidesNoOther(t *testing.T) {
	documents, err := new(Parser).Parse([]byte("a: [\n---\nb: 1\n---\nc: d: e\n"))
	assert.Len(t, Faults(err), 2)
	assert.JSONEq(t, `[{"b":1}]`, asJSON(t, documents))
}

func TestAliasesShareOneLimit(t *testing.T) {
	bomb := "l0: &l0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 5; i++ {
		bomb += fmt.Sprintf("l%d: &l%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*l%d, ", i-1), 10))
	}
	mustParse(t, bomb)
	faults := faultsOf(new(Parser), []byte(strings.Repeat(bomb+"---\n", 10)))
	require.Len(t, faults, 1)
	assert.Contains(t, faults[0].Message, "aliases expand to more than the limit of 32 MiB")
}

func TestSizeLimits(t *testing.T) {
	large := []byte("a: 1\n---\nb: " + strings.Repeat("x", MaxDocument) + "\n")
	faults := faultsOf(new(Parser), large)
	require.Len(t, faults, 1)
	assert.Equal(t, "line 3: this document is larger than the limit of 16 MiB; split it with ---", faults[0].Error())

	var parser Parser
	parser.read.Store(MaxInput - 3)
	_, err := parser.Read(strings.NewReader("abc"))
	require.NoError(t, err)
	_, err = parser.Read(io.MultiReader(strings.NewReader("d"), neverEnding{}))
	require.ErrorContains(t, err, "larger than the limit of 256 MiB")
}

type neverEnding struct{}

func (neverEnding) Read(p []byte) (int, error) { return len(p), nil }

func TestRepeatedKeys(t *testing.T) {
	problems := RepeatedKeys(mustParse(t, "a:\n- b: {c/d: 1, c/d: 2}\ne: 1\ne: 2\n")[0].Tree)
	require.Len(t, problems, 2)
	assert.Equal(t, "e", problems[0].Path.String())
	assert.Contains(t, problems[0].Message, "put --- between two objects")
	assert.Equal(t, "a[0].b[c/d]", problems[1].Path.String())
	assert.Empty(t, RepeatedKeys(mustParse(t, "a: &a {b: 1}\nc: {<<: *a, b: 2}\n")[0].Tree))
}

func TestTreesThatAreKeptShareOneLimit(t *testing.T) {
	var parser Parser
	parser.kept.Store(maxKeptValues - 10)
	for range 3 {
		faults := faultsOf(&parser, []byte("a: [1, 2, 3, 4, 5]\n"))
		require.Empty(t, faults, "plain YAML is kept as text")
	}
	faults := faultsOf(&parser, []byte(`{"a": [1, 2, 3, 4, 5]}`))
	require.Empty(t, faults)
	faults = faultsOf(&parser, []byte(`{"a": [1, 2, 3, 4, 5]}`))
	require.Len(t, faults, 1)
	assert.Contains(t, faults[0].Message, "more values than the limit of 5000000")
}
