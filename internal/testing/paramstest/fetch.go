package paramstest

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/store"
)

// Request parses a reference to a parameter, without its prefix. One that ends in /* is a path.
// One that starts with "secret " is a secret's name, which may go on in " stage=X" or " id=X".
func Request(t *testing.T, text string) store.Request {
	t.Helper()
	if words := strings.Fields(text); words[0] == "secret" {
		return store.Request{Name: secretNamed(t, words[1], words[2:])}
	}
	if path, isPath := strings.CutSuffix(text, "/*"); isPath {
		name, err := store.ParsePath(path + "/")
		require.NoError(t, err)
		return store.Request{Name: name, Directory: true}
	}
	parts, err := ref.Parse(ref.Prefix+text, nil)
	require.NoError(t, err)
	return parts[0].Reference.Request
}

func secretNamed(t *testing.T, text string, options []string) store.Name {
	t.Helper()
	name, err := store.ParseSecretName(text)
	require.NoError(t, err)
	for _, option := range options {
		if stage, isStage := strings.CutPrefix(option, "stage="); isStage {
			name, err = name.AtStage(stage)
		} else {
			name, err = name.AtVersionID(strings.TrimPrefix(option, "id="))
		}
		require.NoError(t, err)
	}
	return name
}

// Fetch returns, for each text, its [Answer].
func Fetch(t *testing.T, source store.Source, texts ...string) []string {
	t.Helper()
	requests := make([]store.Request, len(texts))
	for i, text := range texts {
		requests[i] = Request(t, text)
	}
	results := source.Fetch(t.Context(), requests)
	answers := make([]string, len(texts))
	for i, r := range requests {
		answers[i] = Answer(results[r])
	}
	return answers
}

// Answer returns a result's values joined by commas, or its error. That starts with "missing"
// if a default may stand in.
func Answer(result store.Result) string {
	switch {
	case errors.Is(result.Err, store.ErrMissing):
		return "missing: " + result.Err.Error()
	case result.Err != nil:
		return "error: " + result.Err.Error()
	}
	var values []string
	for _, p := range result.Parameters {
		values = append(values, p.Value.Reveal())
	}
	return strings.Join(values, ",")
}
