package yamltree

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func mustMarshal(t *testing.T, n *Node) string {
	t.Helper()
	text, err := Marshal(n)
	require.NoError(t, err)
	return string(text)
}

func TestStringsThatLookLikeSomethingElseAreQuoted(t *testing.T) {
	for _, text := range []string{
		"no", "on", "Y", "OFF", "1e3", "012", "0o12", "0x1F", "1_000", "12:30", "-1:20:30.5", "~", "null", "",
		".inf", "2026-01-02", "2026-01-02 03:04:05", "<<", "=",
	} {
		assert.Equal(t, `"`+text+"\"\n", mustMarshal(t, NewString(text)))
	}
	for _, text := range []string{"0.0.0.0", "25%", "100m", "nope"} {
		assert.Equal(t, text+"\n", mustMarshal(t, NewString(text)))
	}
}

func TestEveryStringReachesKubectlUnchanged(t *testing.T) {
	pieces := []string{
		" ", "  ", "\t", "\n", "\n\n", "\r", "a", "no", "#", ": ", "- ", "---", "...", "|", ">", "'", `"`, `\`, "1", "0", ":",
		"e", ".", "é", "🧅", "\u0085", "\u2028", "\uFEFF", "\x00", "\x1b", "{", "*", "&", "!", "%", "<<",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range random.IntN(6) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		want := []any{map[string]any{text.String(): []any{text.String()}, "last": text.String()}}
		written := mustMarshal(t, FromJSON(want))

		var got []any
		asJSON, err := yaml.YAMLToJSON([]byte(written))
		require.NoError(t, err, written)
		require.NoError(t, json.Unmarshal(asJSON, &got))
		require.Equal(t, want, got, written)
		require.Equal(t, want, ToJSON(mustParse(t, written)[0].Tree), written)
	}
}

func TestMarshalKeepsWhatTheAuthorWrote(t *testing.T) {
	const text = "# head\na: &a {b: 'one'} # line\nc:\n  <<: *a\n  d:\n  - |\n    text\n  - >-\n    folded\n"
	assert.Equal(t, text, mustMarshal(t, mustParse(t, text)[0].Written))
}

func TestMarshalKeepsTheValueOfFoldedText(t *testing.T) {
	documents := mustParse(t, "a: >\n  one\n    indented\n  two\n\n  three\n")
	assert.JSONEq(t, asJSON(t, documents), asJSON(t, mustParse(t, mustMarshal(t, documents[0].Tree))))
}

func TestWithLeavesTheOriginalAlone(t *testing.T) {
	tree := mustParse(t, "a:\n  b: 1\nc: 2\n")[0].Tree
	assert.Equal(t, "a:\n  b: 1\n  d:\n    e: \"true\"\nc: 2\n",
		mustMarshal(t, With(tree, NewString("true"), "a", "d", "e")))
	assert.Equal(t, "c: 2\n", mustMarshal(t, With(tree, nil, "a", "b")))
	assert.Equal(t, "a:\n  b: 1\nc: 2\n", mustMarshal(t, tree))
}
