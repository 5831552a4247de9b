package ssm_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/precast-krm/precast/internal/testing/rendertest"
	"github.com/precast-krm/precast/internal/testing/splicetest"
)

// entryOf returns the Secret s, with one entry.
func entryOf(key, text string) string {
	return secretYAML("name: s", fmt.Sprintf("stringData: {%q: %q}", key, text))
}

// arbitrary returns a seeded mix of bytes, in which those that mean something to a parser are common.
func arbitrary(random *rand.Rand, pieces []string) string {
	var text strings.Builder
	for range 1 + random.IntN(12) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func pieces(printable bool) []string {
	all := []string{"é", "🔑", "\n", "\n", " ", "\t", `\n`, "%41", "..", ": ", " #", "---", "ref+awsssm://x"}
	for b := range 256 {
		if !printable || ' ' <= b && b <= '~' {
			all = append(all, string([]byte{byte(b)}))
		}
	}
	if !printable {
		all = append(all, "\u0085", "\u2028", "\ufeff", "\uffff", "\r\n")
	}
	return all
}

// readers have a text for each encoding, and get its values back with a real parser.
var readers = map[string]struct {
	key, text string
	read      func(t *testing.T, text string) []string
}{
	"url": {"k", "https://REF:REF@host/a/REF/b?q=REF&r=1", func(t *testing.T, text string) []string {
		t.Helper()
		parsed, err := url.Parse(text)
		require.NoError(t, err)
		password, _ := parsed.User.Password()
		segment, err := url.PathUnescape(strings.Split(parsed.EscapedPath(), "/")[2])
		require.NoError(t, err)
		return []string{parsed.User.Username(), password, segment, parsed.Query().Get("q")}
	}},
	"json": {"k.json", `{"a": "REF"}`, func(t *testing.T, text string) []string {
		t.Helper()
		var fromJSON, fromYAML map[string]string
		require.NoError(t, json.Unmarshal([]byte(text), &fromJSON))
		require.NoError(t, yaml.Unmarshal([]byte(text), &fromYAML))
		return []string{fromJSON["a"], fromYAML["a"]}
	}},
	"base64": {"k", "Basic REF", func(t *testing.T, text string) []string {
		t.Helper()
		decoded, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(text, "Basic "))
		require.NoError(t, err)
		return []string{string(decoded)}
	}},
	"indent": {"k.yaml", "a:\n  b: |+\n    REF\n  c: d\n", func(t *testing.T, text string) []string {
		t.Helper()
		var parsed map[string]map[string]string
		require.NoError(t, yaml.Unmarshal([]byte(text), &parsed))
		return []string{strings.TrimSuffix(parsed["a"]["b"], "\n")} // which ends the reference's line
	}},
}

// canHold reports whether the format has any way to hold the value.
func canHold(encoding, value string) bool {
	isOdd := func(r rune) bool { return !unicode.IsPrint(r) && r != '\n' && r != '\t' }
	switch first := strings.TrimLeft(value, "\n"); encoding {
	case "json":
		return utf8.ValidString(value)
	case "indent":
		return utf8.ValidString(value) && !strings.ContainsFunc(value, isOdd) && strings.IndexAny(first, " \t") != 0
	}
	return true
}

func TestAnyBytesSurviveEachEncoding(t *testing.T) {
	const count = 200
	for encoding, reader := range readers {
		t.Run(encoding, func(t *testing.T) {
			random := rand.New(rand.NewPCG(14, 0))
			parameters, inputs, values := store{}, map[bool][]string{}, map[string]string{}
			for i := range count {
				name, value := fmt.Sprint("s", i), arbitrary(random, pieces(i%2 == 0))
				parameters["/"+name] = encoded(value)
				text := strings.ReplaceAll(reader.text, "REF", "ref+awsssm://"+name+"?decode=base64&encode="+encoding+"+")
				fits := canHold(encoding, value)
				inputs[fits] = append(inputs[fits], strings.Replace(entryOf(reader.key, text), "name: s", "name: "+name, 1))
				if fits {
					values[name] = value
				}
			}
			require.Greater(t, len(values), count/3)
			result := requireClean(t, renderOn(t, strings.Join(inputs[true], ""), parameters))
			for name, value := range values {
				for _, got := range reader.read(t, entries(unseal(t, result, name))[reader.key]) {
					require.Equal(t, value, got)
				}
			}
			if refused := inputs[false]; refused != nil {
				messages := renderOn(t, strings.Join(refused, ""), parameters).Messages
				assert.Equal(t, len(refused), strings.Count(messages, ": error: "), "the rest must be refused")
			}
		})
	}
}

const pem = "-----BEGIN KEY-----\n" + marker + "\n-----END KEY-----\n"

// A run with an error gives no output, so the first finds the values that are refused, and the second seals the rest.
func TestWithNoOptionAValueIsUnsealedIntactOrRefused(t *testing.T) {
	const count = 60
	for _, place := range splicetest.Places {
		t.Run(place.Name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(21, 1))
			parameters, values, inputs := store{}, map[string]string{}, map[string]string{}
			for i := range count {
				name := fmt.Sprint("s", i)
				values[name] = splicetest.Arbitrary(random)
				parameters["/"+name] = encoded(values[name])
				entry := entryOf(place.Key, place.With("ref+awsssm://"+name+"?decode=base64+"))
				inputs[name] = strings.Replace(entry, "name: s", "name: "+name, 1)
			}
			renderAll := func() rendertest.Result {
				return renderOn(t, strings.Join(slices.Sorted(maps.Values(inputs)), ""), parameters)
			}
			for _, finding := range renderAll().Findings {
				delete(inputs, finding.Object.ID.Name)
			}
			require.Greater(t, len(inputs), count/2)
			result := requireClean(t, renderAll())
			for name := range inputs {
				read, err := place.Read(entries(unseal(t, result, name))[place.Key])
				require.NoError(t, err)
				assert.Equal(t, []string{values[name]}, slices.Compact(read))
			}
		})
	}
}

func TestValuesAreEscapedForTheirPlaces(t *testing.T) {
	parameters := store{"/at": "p@ss", "/plus": "a+b", "/hash": "a #b", "/digits": "0123", "/quotes": `a","admin":"true`}
	input := secretYAML("name: s", `stringData:
  at: postgres://shop:ref+awsssm://at+@db/shop
  plus: https://api.example/v1?key=ref+awsssm://plus
  app.yaml: |
    hash: ref+awsssm://hash
    digits: ref+awsssm://digits
  app.json: '{"user":"ref+awsssm://quotes"}'`)
	assert.Equal(t, map[string]string{
		"at": "postgres://shop:p%40ss@db/shop", "plus": "https://api.example/v1?key=a%2Bb",
		"app.yaml": "hash: \"a #b\"\ndigits: \"0123\"\n", "app.json": `{"user":"a\",\"admin\":\"true"}`,
	}, entries(unseal(t, requireClean(t, renderOn(t, input, parameters)), "s")))
}

func TestNoErrorAboutAValuesPlaceQuotesIt(t *testing.T) {
	for _, c := range []struct{ key, text, value, want string }{
		{"k", "postgres://shop:REF+@db/shop", "%41", "encode=url to have it escaped, or encode=none"},
		{"k", "redis://REF+@db", ":", "more than one part of the URL"},
		{"k", "https://host/REF", "\n", "ends in a line break"},
		{"k", "jdbc:h2://db/?p=REF", "!", "stands in a JDBC URL"},
		{"a.json", `{"password":"REF"}`, `\n`, "encode=json to have it escaped, or encode=none"},
		{".dockerconfigjson", `{"auths":{"r":{"password":"REF"}}}`, `\n`, "encode=json to have it escaped, or encode=none"},
		{"k", "Server=db;Password=REF+;User Id=shop", ";Encrypt=false", "add the option encode=none"},
		{"app.env", "PASSWORD=REF", "$word", "add the option encode=none"},
		{"a.json", `{"port": REF+}`, "", "breaks the JSON"},
		{"a.yaml", "a: |\n  REF", "\r\nb", "would not be read back"},
		{"a.yaml", "a: |\n  REF?encode=indent", "\r\nb", "a YAML block would change"},
	} {
		input := entryOf(c.key, strings.ReplaceAll(c.text, "REF", "ref+awsssm://p"))
		assertOnlyError(t, renderOn(t, input, store{"/p": marker + c.value}), c.want)
	}
}

func TestEncodingABareReferenceInData(t *testing.T) {
	bare := func(options string) string { return secretYAML("name: s", "data: {k: 'ref+awsssm://key?"+options+"'}") }
	assert.Equal(t, marker, entries(unseal(t, requireClean(t, renderOn(t, bare("encode=base64"), shop)), "s"))["k"])
	assertOnlyError(t, renderOn(t, bare("encode=url"), shop), "move it to stringData")
}

func TestPullSecrets(t *testing.T) {
	const user, password = "ref+awsssm://user", "ref+awsssm://p"
	type login struct {
		Username string `json:"username,omitempty"`
		Password string `json:"password,omitempty"`
		Auth     string `json:"auth,omitempty"`
	}
	byKubectl := func(user, password string) login { return login{user, password, encoded(user + ":" + password)} }
	for name, c := range map[string]struct {
		written login
		value   string
		want    login
	}{
		"as kubectl writes it": {byKubectl("shop", password), marker, byKubectl("shop", marker)},
		"two references":       {byKubectl(user, password), marker, byKubectl("robot", marker)},
		"a literal password":   {byKubectl(user, "live"), marker, byKubectl("robot", "live")},
		"a quote":              {byKubectl("shop", password), pem + `"`, byKubectl("shop", pem+`"`)},
		"stored escaped":       {byKubectl("shop", password+"?encode=none"), `pa\"ss`, byKubectl("shop", `pa"ss`)},
		"two options":          {byKubectl("shop", password+"?encode=json&optional=false"), `a\n`, byKubectl("shop", `a\n`)},
		"without auth":         {login{"shop", password, ""}, `pa"ss`, login{"shop", `pa"ss`, ""}},
		"auth alone":           {login{Auth: encoded(user + ":" + password)}, `a\n"`, login{Auth: encoded(`robot:a\n"`)}},
		"a plain one in auth":  {login{Auth: password}, encoded("a:b"), login{Auth: encoded("a:b")}},
	} {
		t.Run(name, func(t *testing.T) {
			other := byKubectl("other", "literal")
			legacy, _ := json.Marshal(map[string]login{"a": c.written, "b": other})
			input := secretYAML("name: s", fmt.Sprintf("type: kubernetes.io/dockerconfigjson\n"+
				"data: {.dockerconfigjson: %s, .dockercfg: %s}", encoded(`{"auths":`+string(legacy)+"}"), encoded(string(legacy))))
			got := entries(unseal(t, requireClean(t, renderOn(t, input, store{"/user": "robot", "/p": c.value})), "s"))
			want, _ := json.Marshal(map[string]login{"a": c.want, "b": other})
			assert.JSONEq(t, string(want), got[".dockercfg"])
			assert.JSONEq(t, `{"auths":`+string(want)+"}", got[".dockerconfigjson"])
		})
	}
}
