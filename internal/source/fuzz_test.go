package source

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// FuzzRead checks that whatever the reader accepts is written so that it reads
// back with the same values, and that writing it again changes no byte.
func FuzzRead(f *testing.F) {
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	for _, seed := range []string{
		head + "data:\n  a: |\n    text\n  b: >-\n    folded\n\n     more\n# end\n",
		"\uFEFF---\r\n" + head + "...\r\n--- # next\n" + head + "data: {a: 'no', b: 012}",
		head + "a: &a {b: [1, 2]} # line\nc: {<<: *a, d: *a}\n",
		`{"apiVersion":"v1","kind":"List","items":[{"apiVersion":"v1","kind":"A","metadata":{},"a":"\ud83e\uddc5\n"}]}`,
		"kind: List\nitems:\n- {apiVersion: v1, kind: A, metadata: {name: a}, ? b : !!str 1, c: }\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		objects, findings := readText(text)
		if findings.Failed() {
			return
		}
		written := writeText(t, objects)
		again, findings := readText(written)
		require.False(t, findings.Failed(), "%v\n%s", findings.Sorted(), written)
		require.Equal(t, values(objects), values(again), "%s", written)
		require.Equal(t, string(written), string(writeText(t, again)))
	})
}

func readText(text []byte) ([]*krm.Object, *krm.Findings) {
	reader := Reader{Stdin: bytes.NewReader(text), Reader: krm.Reader{Findings: new(krm.Findings)}}
	return reader.Read(Stdin), reader.Findings
}

func writeText(t *testing.T, objects []*krm.Object) []byte {
	t.Helper()
	var text bytes.Buffer
	require.NoError(t, krm.DrainTo(&text, slices.Clone(objects)))
	return text.Bytes()
}

// values uses fmt, as JSON has no form for .nan.
func values(objects []*krm.Object) (all []string) {
	for _, o := range objects {
		all = append(all, fmt.Sprintf("%#v", yamltree.ToJSON(o.Tree())))
	}
	return all
}
