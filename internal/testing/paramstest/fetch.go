package paramstest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/store"
)

// Request parses a reference without its prefix. One that ends in /* is a path.
func Request(t *testing.T, text string) store.Request {
	t.Helper()
	if path, isPath := strings.CutSuffix(text, "/*"); isPath {
		name, err := store.ParsePath(path + "/")
		require.NoError(t, err)
		return store.Request{Name: name, Directory: true}
	}
	parts, err := ref.ParseText(ref.Prefix + text)
	require.NoError(t, err)
	return parts[0].Reference.Request
}

// Fetch returns, for each text, its values joined by commas, or its error.
func Fetch(t *testing.T, source store.Source, texts ...string) []string {
	t.Helper()
	requests := make([]store.Request, len(texts))
	for i, text := range texts {
		requests[i] = Request(t, text)
	}
	results := source.Fetch(t.Context(), requests)
	answers := make([]string, len(texts))
	for i, r := range requests {
		var values []string
		for _, p := range results[r].Parameters {
			values = append(values, p.Value.Reveal())
		}
		if answers[i] = strings.Join(values, ","); results[r].Err != nil {
			answers[i] = "error: " + results[r].Err.Error()
		}
	}
	return answers
}
