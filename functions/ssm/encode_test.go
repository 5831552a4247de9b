package ssm_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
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

const (
	pem        = "-----BEGIN KEY-----\n" + marker + "\n-----END KEY-----\n"
	inUserInfo = "postgres://shop:ref+awsssm://p+@db/shop"
	inQuery    = "https://host/?password=ref+awsssm://p+&a=b"
	inJSON     = `{"password": "ref+awsssm://p"}`
	inBlock    = "tls:\n  key: |\n    ref+awsssm://p\n"
)

func TestAValueThatBreaksTheTextAroundIt(t *testing.T) {
	for _, c := range []struct{ key, text, value, option string }{
		{"url", inUserInfo, "p@ss/w#" + marker, "encode=url"},
		{"url", inUserInfo, marker + "?", "encode=url"},
		{"url", inUserInfo, marker + "%zz", "encode=url"},
		{"url", inUserInfo, marker + "\n", "encode=url"},
		{"url", "amqp://ref+awsssm://p+:x@mq", marker + ":", "encode=url"},
		{"url", inQuery, marker + "#", "encode=url"},
		{"url", inQuery, marker + "&x", "encode=url"},
		{"url", "https://host/ref+awsssm://p+/x", marker + "%", "encode=url"},
		{"a.json", `{"url": "` + inUserInfo + `"}`, marker + "/", "encode=url"},
		{"a.json", `["jdbc:h2:mem","` + inUserInfo + `"]`, marker + "/", "encode=url"},
		{"url", "mongodb://one,two/shop?password=ref+awsssm://p", marker + "#", "encode=url"},
		{"a.json", inJSON, marker + `"`, "encode=json"},
		{"any", inJSON, marker + `\q`, "encode=json"},
		{"any", `["ref+awsssm://ok", "ref+awsssm://p", "ref+awsssm://ok"]`, pem, "encode=json"},
		{"a.json", `{"port": ref+awsssm://p+}`, marker, "encode=json"},
		{"a.yaml", inBlock, pem, "encode=indent"},
		{"a.yml", `password: "ref+awsssm://p"`, marker + `"`, "encode=json"},
		{"a.yaml", "password: ref+awsssm://p", "*" + marker, "encode=json"},
		{"a.yaml", "password: ref+awsssm://p", "#" + marker, "encode=json"},
		{"a.yaml", "password: ref+awsssm://p", "!" + marker, "encode=json"},
		{"a.yaml", "password: 'ref+awsssm://p?encode=json'", marker + "'", "in double quotes"},
		{"a.yaml", "a: |\n  ref+awsssm://p?encode=indent", marker + "\r\nb", "encode=json"},
	} {
		result := renderOn(t, entryOf(c.key, c.text), store{"/p": c.value, "/ok": "fine"})
		assertOnlyError(t, result, c.option)
		assert.Contains(t, result.Messages, "the value of parameter /p ", c.text)
	}
}

func TestAValueThatFitsGoesInAsItIs(t *testing.T) {
	for _, c := range []struct{ key, text, value string }{
		{"url", inUserInfo, "p%40ss%2F:!$"},
		{"url", "redis://ref+awsssm://p+@cache", "user:password"},
		{"url", "postgres://ref+awsssm://p", "user:password@db/shop?a=b"},
		{"url", "postgres://db/ref+awsssm://p", "shop?sslmode=require"},
		{"url", "https://host/?token=ref+awsssm://p", "token==\n"},
		{"a.json", inJSON, `pa\"ss`},
		{"a.json", `{"nested": ref+awsssm://p+}`, `{"a": 1}`},
		{"a.js", `{"a": ref+awsssm://p+}`, "unquoted"},
		{"a.json", `{not json, "a": "ref+awsssm://p"}`, `"`},
		{"a.yaml", inBlock, "#one\n    two"},
		{"a.yaml", inBlock, "#one"},
		{"a.yaml", "password: ref+awsssm://p", `"quoted: #already"`},
		{"a.yaml", "ref+awsssm://p", "a: [broken, but all the parameter's own"},
		{"a.conf", inBlock, "one\ntwo: ["},
	} {
		result := requireClean(t, renderOn(t, entryOf(c.key, c.text), store{"/p": c.value}))
		want := regexp.MustCompile(`ref\+awsssm://p\+?`).ReplaceAllLiteralString(c.text, c.value)
		assert.Equal(t, want, entries(unseal(t, result, "s"))[c.key])
	}
}

func TestAValueThatOnlySomeParsersForgiveGetsANote(t *testing.T) {
	for text, value := range map[string]string{
		inUserInfo: marker + "@", inQuery: marker + "+", "jdbc:postgresql://db/shop?password=ref+awsssm://p": marker + "#",
		"Url=https://crm/;Password=ref+awsssm://p":             marker + "%",
		"sqlserver://db;password=ref+awsssm://p+;user=shop@db": marker + "#",
		"url=https://crm/,password=ref+awsssm://p":             marker + "%",
		"<url>https://crm/</url><key>ref+awsssm://p+</key>":    marker + "%",
		"https://host/?ref+awsssm://p":                         "token=" + marker + "&debug",
	} {
		assertOnlyNote(t, renderOn(t, entryOf("url", text), store{"/p": value}), "add the option encode=url")
	}
}

func TestIndentLeavesNoBlankLineOfSpaces(t *testing.T) {
	const chain = "a: |\n\tref+awsssm://p?encode=indent+ref+awsssm://p?encode=indent\n"
	result := requireClean(t, renderOn(t, entryOf("k", chain), store{"/p": "x\ny\n"}))
	assert.Equal(t, "a: |\n\tx\n\ty\n\tx\n\ty\n\n", entries(unseal(t, result, "s"))["k"])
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
		"stored escaped":       {byKubectl("shop", password), `pa\"ss`, byKubectl("shop", `pa"ss`)},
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
