package ssm_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

// departures are the cases where aws-ssm was at fault. docs/ssm.md lists them.
var departures = map[string]struct {
	err     string
	entries map[string]string
}{
	"directory-colliding-basenames":      {err: "both give the key host"},
	"directory-empty":                    {err: "lies under /nothing/here"},
	"missing-parameter":                  {err: "parameter /shop/absent is not in"},
	"stringlist-invalid-key":             {err: "item 1 of /shop/origins does not start with a valid key"},
	"stringlist-spaces-around-equals":    {err: "item 1 of /shop/smtp does not start with a valid key"},
	"unknown-type":                       {err: `unknown type "string"`},
	"no-type-annotation":                 {entries: map[string]string{"String": "some-value"}},
	"securestring-declared-as-string":    {entries: map[string]string{"String": "0000"}},
	"directory-securestring-without-key": {entries: map[string]string{"user": "shop", "password": "not-a-real-password"}},
}

func TestRecordings(t *testing.T) {
	dirs := rendertest.RecordedCases(t, "ssm")
	require.Greater(t, len(dirs), len(departures))
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) { compareWithRecording(t, dir) })
	}
}

func compareWithRecording(t *testing.T, dir string) {
	t.Helper()
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		return string(text)
	}
	parameters := rendertest.File{Path: "parameters.json", Text: read("parameters.json") + store{}.file().Text}
	result := renderWith(t, render.Options{}, read("input.yaml"), fromFile, parameters)
	departure := departures[filepath.Base(dir)]
	switch {
	case departure.err != "":
		assert.True(t, result.Failed)
		assert.Contains(t, result.Messages, departure.err)
	case departure.entries != nil:
		assert.Equal(t, departure.entries, entries(unseal(t, result, requireClean(t, result).Objects[0].ID.Name)))
	default:
		documents := strings.Split(read("recorded.yaml"), "\n---\n")
		require.Len(t, requireClean(t, result).Objects, len(documents))
		for _, document := range documents {
			var recorded corev1.Secret
			require.NoError(t, yaml.UnmarshalStrict([]byte(document), &recorded))
			ours := unseal(t, result, recorded.Name)
			assert.Equal(t, entries(&recorded), entries(ours))
			assert.Equal(t, []any{recorded.Namespace, recorded.Type, recorded.Labels},
				[]any{ours.Namespace, ours.Type, ours.Labels})
		}
	}
}
