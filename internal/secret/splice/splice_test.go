package splice_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/splice"
	"github.com/precast-krm/precast/internal/testing/splicetest"
)

// fill gives the references the values in order, and the last value to all that remain.
func fill(t *testing.T, key, written string, values ...string) (string, error) {
	t.Helper()
	text, err := splice.Parse(key, written, nil)
	require.NoError(t, err)
	found := map[*ref.Reference]secret.Value{}
	for i, r := range text.References() {
		found[r] = secret.New(values[min(i, len(values)-1)])
	}
	filled, err := text.Fill(found)
	return filled.Reveal(), err
}

// withOption spells out each REF.
func withOption(text, encoding string) string {
	if encoding != "" {
		encoding = "?encode=" + encoding
	}
	return strings.ReplaceAll(text, "REF", "ref+awsssm://p"+encoding+"+")
}

const (
	inLogin = "postgres://shop:REF@db/shop"
	inQuery = "https://host/?key=REF&a=b"
	inJSON  = `{"password": "REF"}`
	inBlock = "tls:\n  key: |\n    REF\n"
	pem     = "-----BEGIN KEY-----\nAAAA\n-----END KEY-----\n"
)

func TestAValueThatIsSafeWhereItStandsIsLeftAlone(t *testing.T) {
	for _, c := range []struct{ key, text, value string }{
		{"a.yaml", "REF", "a: [broken, but all the parameter's own\xff"},
		{"chain.pem", "REF\nREF\n", pem},
		{"k", inLogin, "a:b!$&'()*+,;=~"},
		{"k", "postgres://REF", "user:password@db/shop?a=b"},
		{"k", "postgres://REF:5432/shop", "[::1]"},
		{"k", "https://hooks.example.com/services/REF", "T0/B0/é+x"},
		{"k", inQuery, "a/b=c,d:e@f?"},
		{"k", "jdbc:mariadb://db/shop?password=REF", "a-b_c.d~"},
		{"k", "REF:5432", "db.example.com"},
		{"app.env", "PASSWORD=REF", "é_.,:/@+=~-1"},
		{"app.env", "URL=https://host/REF", "a/b"},
		{"a.json", inJSON, "<a & 'b'> \u2028\x7f"},
		{"a.json", `{"port": REF}`, "5432"},
		{"a.json", `{"nested": REF}`, `{"a": "b c"}`},
		{"k", "[REF]", "::1"},
		{"a.yaml", "port: REF", "5432"},
		{"a.yaml", "ratio: REF", "0.5"},
		{"a.yaml", "debug: REF", "true"},
		{"a.yaml", "password: REF", `pa$s#w"o'r\d,[]`},
		{"a.yaml", "password: 'REF'", `a\n "b" #c`},
		{"a.yaml", inBlock, "#one: two"},
		{"a.yaml", "a: b # was REF\n", "p@ss!"},
	} {
		got, err := fill(t, c.key, withOption(c.text, ""), c.value)
		require.NoError(t, err, c.text)
		assert.Equal(t, strings.ReplaceAll(c.text, "REF", c.value), got)
	}
}

func TestAValueIsEscapedForItsPlace(t *testing.T) {
	for _, c := range []struct{ key, text, value, want string }{
		{"k", inLogin, "p@ss/w#%", "postgres://shop:p%40ss%2Fw%23%25@db/shop"},
		{"k", "amqp://REF:x@mq", "a:b", "amqp://a%3Ab:x@mq"},
		{"k", "https://host/REF/x", "a b/c?", "https://host/a%20b/c%3F/x"},
		{"k", inQuery, "a+b&c;", "https://host/?key=a%2Bb%26c%3B&a=b"},
		{"k", "mongodb://one,two/shop?password=REF", "#", "mongodb://one,two/shop?password=%23"},
		{"k", "redis://:REF@one,redis://:REF@two", "/", "redis://:%2F@one,redis://:%2F@two"},
		{"k", "jdbc:postgresql://db/shop?password=REF", "a+b", "jdbc:postgresql://db/shop?password=a%2Bb"},
		{"app.env", "URL=" + inLogin + "\n", "pa$word", "URL=postgres://shop:pa%24word@db/shop\n"},
		{"k", inJSON, `a","admin":"true`, `{"password": "a\",\"admin\":\"true"}`},
		{"k", inJSON, "a\\q\n", `{"password": "a\\q\n"}`},
		{"k", "\ufeff" + inJSON, `"`, "\ufeff" + `{"password": "\""}`},
		{"k", `{"url": "` + inLogin + `"}`, `"`, `{"url": "postgres://shop:%22@db/shop"}`},
		{"a.yaml", "a: REF # kept\nb: 'REF'\n", "it's #1", "a: \"it's #1\" # kept\nb: 'it''s #1'\n"},
		{"a.yaml", "a: REF", "0123", `a: "0123"`},
		{"a.yaml", "a: REF", "b\tc", `a: "b\tc"`}, // PyYAML refuses a bare tab
		{"a.yaml", "a: REF", "no", `a: "no"`},
		{"a.yaml", "a: REF", "", `a: ""`},
		{"a.yaml", "a: REF", "b: c", `a: "b: c"`},
		{"a.yaml", "a: &x !!str REF\nb: *x", "*", "a: &x !!str \"*\"\nb: *x"},
		{"a.yaml", "a: [REF, x REF y REF]", "1,2", `a: ["1,2", "x 1,2 y 1,2"]`},
		{"a.yaml", "REF: 'a\\ REF'", "b\nc", `"b\nc": "a\\ b\nc"`},
		{"a.yaml", "---\na: b\n---\nc: REF\n", "#", "---\na: b\n---\nc: \"#\"\n"},
		{"a.yaml", inBlock, pem, "tls:\n  key: |\n    -----BEGIN KEY-----\n    AAAA\n    -----END KEY-----\n\n"},
	} {
		got, err := fill(t, c.key, withOption(c.text, ""), c.value)
		require.NoError(t, err, c.text)
		assert.Equal(t, c.want, got)
	}
}

func TestAURLMayStartInAValue(t *testing.T) {
	got, err := fill(t, "k", withOption("REF/v1?key=REF", ""), "https://api.example.com", "a+b")
	require.NoError(t, err)
	assert.Equal(t, "https://api.example.com/v1?key=a%2Bb", got)
}

func TestAValueWithTwoMeaningsNeedsAnOption(t *testing.T) {
	for _, c := range []struct{ key, text, value, encoding, want string }{
		{"k", inLogin, "p%41ss", "url", "postgres://shop:p%2541ss@db/shop"},
		{"k", "redis://REF@cache", "user:pass", "url", "redis://user%3Apass@cache"},
		{"k", "postgres://db/REF", "shop?ssl=on", "url", "postgres://db/shop%3Fssl%3Don"},
		{"k", "https://host/?token=REF", "token\n", "url", "https://host/?token=token%0A"},
		{"k", "jdbc:mariadb://db/shop?password=REF", "a+b", "url", "jdbc:mariadb://db/shop?password=a%2Bb"},
		{"k", inJSON, `a\nb`, "json", `{"password": "a\\nb"}`},
		{"a.yaml", `a: "REF"`, `a\"b`, "json", `a: "a\\\"b"`},
		{"a.yaml", "a: 'REF'", "it''s", "json", "a: 'it''''s'"},
		{"a.yaml", "a: REF", `"quoted"`, "json", `a: "\"quoted\""`},
		{"a.yaml", "a: REF", "[b, c]", "json", `a: "[b, c]"`},
		{"a.yaml", "a:\n  REF", "b: c", "json", "a:\n  \"b: c\""},
		{"a.yaml", "a: REF", "token\n", "json", `a: "token\n"`},
		{"a.yaml", "a: |\n  REF", "one\n  two", "indent", "a: |\n  one\n    two"},
	} {
		_, err := fill(t, c.key, withOption(c.text, ""), c.value)
		require.ErrorContains(t, err, "encode="+c.encoding+" to have it escaped, or encode=none", c.value)
		asItIs := strings.Replace(c.text, "REF", c.value, 1)
		for encoding, want := range map[string]string{c.encoding: c.want, "none": asItIs} {
			got, err := fill(t, c.key, withOption(c.text, encoding), c.value)
			require.NoError(t, err, c.value)
			assert.Equal(t, want, got)
		}
	}
}

func TestAnUnknownSyntaxTakesOnlyPlainValues(t *testing.T) {
	for _, c := range []struct{ key, text, value string }{
		{"k", "Server=db;Password=REF;User Id=shop", "a;Encrypt=false"},
		{"app.env", "PASSWORD=REF", "pa$word"},
		{"app.env", "URL=https://REF/", "a$b"},
		{"a.conf", inBlock, pem},
		{"a.yaml", "{{ not YAML: REF", "a b"},
		{"k", "Url=https://crm/;Password=REF", "a%"},
		{"k", "url=https://crm/,password=REF", "a%"},
		{"k", "sqlserver://db;password=REF;user=shop@db", "a#"},
		{"k", "<url>https://crm/</url><key>REF</key>", "a&b"},
		{"k", "https://host/?REF", "a=b&c=d"},
		{"k", "https://host/#REF", "a b"},
		{"a.json", `{"db": "Server=db;Password=REF"}`, "a;b"},
		{"a.json", `{"a": REF}`, `1, "admin": true`},
		{"a.yaml", "inner: |\n  password: REF\n", "a #b"},
		{"a.yaml", "redis.conf: |\n  requirepass REF\n", "a b"},
		{"a.yaml", "run: mysql -pREF", "a$b"},
		{"a.json", `{"run": "login --token REF"}`, "a b"},
		{"a.json", `{"run": "echo REF | login"}`, "a$b"},
	} {
		_, err := fill(t, c.key, withOption(c.text, ""), c.value)
		require.ErrorContains(t, err, "a syntax that precast does not know; add the option encode=none", c.text)
		got, err := fill(t, c.key, withOption(c.text, "none"), c.value)
		require.NoError(t, err, c.text)
		assert.Equal(t, strings.Replace(c.text, "REF", c.value, 1), got)
	}
}

func TestAnOptionIsAboutTheInnermostSyntax(t *testing.T) {
	for _, c := range []struct{ key, text, encoding, value, want string }{
		{"a.json", `{"db": "Password=REF;"}`, "none", `a"b`, `{"db": "Password=a\"b;"}`},
		{"a.yaml", "db: Password=REF;", "none", "a #b", `db: "Password=a #b;"`},
		{"a.yaml", `a: '{"b": "REF"}'`, "json", `"'`, `a: '{"b": "\"''"}'`},
		{"a.yaml", "a: |\n  {\"b\": \"REF\"}\n", "json", "\n", "a: |\n  {\"b\": \"\\n\"}\n"},
		{"a.yaml", "a: 'b=''REF'''", "none", "\n", `a: "b='\n'"`},
		{"a.yaml", "a: REF", "url", "#", `a: "%23"`},
		{"a.yaml", "a:\n  REF\n", "indent", "b: c\nd: e", "a:\n  b: c\n  d: e\n"},
		{"a.toml", `url = "` + inLogin + `"`, "json", "@", `url = "postgres://shop:%40@db/shop"`},
		{"k", "a: |\n\tREFREF\n", "indent", "x\ny\n", "a: |\n\tx\n\ty\n\tx\n\ty\n\n"},
		{"k", "Basic REF", "base64", "\xff", "Basic /w=="},
	} {
		got, err := fill(t, c.key, withOption(c.text, c.encoding), c.value)
		require.NoError(t, err, c.text)
		assert.Equal(t, c.want, got)
	}
}

func TestWhatAPlaceCannotHoldIsRefused(t *testing.T) {
	for _, c := range []struct{ key, text, encoding, value, want string }{
		{"k", inJSON, "", "\xff", "use encode=base64"},
		{"k", inJSON, "none", `"`, "breaks the JSON"},
		{"k", `{"a": REF}`, "", "word", "breaks the JSON"},
		{"a.yaml", "a: b # REF", "", "c\nd: e", "does not know"},
		{"a.yaml", inBlock, "", " one", "would not be read back from the YAML"},
		{"a.yaml", inBlock, "", "one\r\ntwo", "would not be read back from the YAML"},
		{"a.yaml", inBlock, "", "one\n\n", "would not be read back from the YAML"},
		{"a.yaml", inBlock, "indent", "one\r\ntwo", "a YAML block would change"},
		{"a.yaml", "a: |-\n  REF", "", pem, "would not be read back from the YAML"},
		{"k", "REFREF", "", strings.Repeat("x", 1<<19+1), "more than 1 MiB"},
	} {
		_, err := fill(t, c.key, withOption(c.text, c.encoding), c.value)
		require.ErrorContains(t, err, c.want, c.text)
	}
}

// checkPlace reports whether the value went in, and fails the test if a parser reads anything else.
func checkPlace(t *testing.T, place splicetest.Place, value string) bool {
	t.Helper()
	filled, err := fill(t, place.Key, place.With("ref+awsssm://p+"), value)
	if err != nil {
		// No message has these letters, so they could only be quoted.
		if _, err = fill(t, place.Key, place.With("ref+awsssm://p+"), "ZQ"+value+"ZQ"); err != nil {
			require.NotContains(t, err.Error(), "ZQ")
		}
		return false
	}
	values, err := place.Read(filled)
	require.NoError(t, err, "%s: %q gives %q", place.Name, value, filled)
	require.NotEmpty(t, values)
	for _, got := range values {
		require.Equal(t, value, got, "%s: %q", place.Name, filled)
	}
	return true
}

func TestAValueIsReadBackOrRefused(t *testing.T) {
	const count = 500
	for _, place := range splicetest.Places {
		t.Run(place.Name, func(t *testing.T) {
			t.Parallel()
			random, accepted := rand.New(rand.NewPCG(21, 0)), 0
			for range count {
				if checkPlace(t, place, splicetest.Arbitrary(random)) {
					accepted++
				}
			}
			assert.Greater(t, accepted, count*2/3)
		})
	}
}

func FuzzFill(f *testing.F) {
	for i := range splicetest.Places {
		for _, value := range []string{"p@ss/w#rd", `a\n"'`, "0123", "a: b #c", pem} {
			f.Add(uint8(i), value)
		}
	}
	f.Fuzz(func(t *testing.T, place uint8, value string) {
		checkPlace(t, splicetest.Places[int(place)%len(splicetest.Places)], value)
	})
}
