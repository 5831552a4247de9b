package ssm_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/source"
	"github.com/precast-krm/precast/internal/testing/rendertest"
	"github.com/precast-krm/precast/internal/testing/sealtest"
	"github.com/precast-krm/precast/internal/testing/secrettest"
)

// No render of any test may show these. The marker would make a valid key.
const (
	marker   = "m4rk3r-Zq9xKw7vT2pLs8"
	seed     = "s33d-Hn5cRb6yFd1gJm0aXe3uVo4i-0123"
	seedName = "/precast/seed"
)

const (
	sealing  = "namespace: web\nsealing:\n  certificateFile: cert.pem\n  seed: " + seedName + "\n"
	fromFile = sealing + "ssm:\n  parametersFile: parameters.json\n"
)

// secretYAML returns a Secret. metadata is the inside of a flow mapping.
func secretYAML(metadata, rest string) string {
	return "---\napiVersion: v1\nkind: Secret\nmetadata: {" + metadata + "}\n" + rest + "\n"
}

// referring returns the Secret s, with one entry k.
func referring(text string) string {
	return secretYAML("name: s", fmt.Sprintf("stringData: {k: %q}", text))
}

// annotated returns the Secret s, with aws-ssm's annotations and any others.
func annotated(name, kind, others, rest string) string {
	return secretYAML(fmt.Sprintf("name: s, annotations: {aws-ssm/aws-param-name: %q, aws-ssm/aws-param-type: %s, %s}",
		name, kind, others), rest)
}

// store holds SecureStrings by name.
type store map[string]string

// file returns the parameters file, which also has the seed unless s does.
func (s store) file() rendertest.File {
	var items []map[string]string
	if _, own := s[seedName]; !own {
		items = append(items, map[string]string{"Name": seedName, "Value": seed})
	}
	for name, value := range s {
		items = append(items, map[string]string{"Name": name, "Type": "SecureString", "Value": value})
	}
	text, _ := json.Marshal(items)
	return rendertest.File{Path: "parameters.json", Text: string(text)}
}

func certificate() rendertest.File {
	return rendertest.File{Path: "cert.pem", Text: sealtest.Shared().Certificate}
}

// renderOn renders input from a parameters file.
func renderOn(t *testing.T, input string, parameters store) rendertest.Result {
	t.Helper()
	return renderWith(t, render.Options{}, input, fromFile, parameters.file())
}

// renderWith renders input beside the shared certificate, which files may replace.
func renderWith(t *testing.T, options render.Options, input, spec string,
	files ...rendertest.File,
) rendertest.Result {
	t.Helper()
	dir := rendertest.Write(t,
		append([]rendertest.File{certificate(), rendertest.Settings(spec), {Path: "input.yaml", Text: input}}, files...)...)
	options.Paths = []string{filepath.Join(dir, "input.yaml")}
	result := rendertest.RunIn(t, dir, options)
	assertNoLeak(t, result.Output+result.Messages, marker, seed)
	return result
}

func assertNoLeak(t *testing.T, text string, values ...string) {
	t.Helper()
	for _, value := range values {
		assert.Empty(t, secrettest.Leak(text, value), "a value leaks in:\n%s", text)
	}
}

func requireClean(t *testing.T, result rendertest.Result) rendertest.Result {
	t.Helper()
	require.Empty(t, result.Messages)
	return result
}

// assertOnlyError asserts that the run failed with one message, which has want.
func assertOnlyError(t *testing.T, result rendertest.Result, want string) {
	t.Helper()
	assert.True(t, result.Failed)
	assert.Empty(t, result.Output)
	assert.Contains(t, result.Messages, want)
	assert.Equal(t, 1, strings.Count(result.Messages, "\n"), result.Messages)
}

// assertOnlyNote asserts that the run succeeded with one note, which has want.
func assertOnlyNote(t *testing.T, result rendertest.Result, want string) {
	t.Helper()
	assert.False(t, result.Failed)
	assert.Contains(t, result.Messages, "note: ")
	assert.Contains(t, result.Messages, want)
	assert.Len(t, result.Findings, 1, result.Messages)
}

// renderUnder renders from a parameters file, with more lines of settings. Indented ones go under ssm.
func renderUnder(t *testing.T, settings, input string, parameters store) rendertest.Result {
	t.Helper()
	return renderWith(t, render.Options{}, input, fromFile+settings, parameters.file())
}

// describe renders as a diff does, with nothing to read.
func describe(t *testing.T, settings, input string) rendertest.Result {
	t.Helper()
	return renderWith(t, render.Options{Mode: krm.Describe}, input, fromFile+settings)
}

// transform runs as a function does, with the parameters of a fake AWS.
func transform(t *testing.T, settings, input string) rendertest.Result {
	t.Helper()
	spec := fmt.Sprintf("namespace: web\nsealing: {certificate: %q, seed: %s}\n", certificate().Text, seedName) + settings
	indent := strings.NewReplacer("\n", "\n  ").Replace
	text := "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nfunctionConfig:\n  " +
		indent(rendertest.Settings(spec).Text) + "\nitems:"
	for item := range strings.SplitSeq(strings.TrimPrefix(input, "---\n"), "---\n") {
		text += "\n- " + indent(item)
	}
	list, err := source.ReadResourceList(strings.NewReader(text))
	require.NoError(t, err)
	result := rendertest.Result{Result: render.Transform(t.Context(), list, nil)}
	for _, finding := range result.Findings {
		result.Messages += finding.String() + "\n"
	}
	if !result.Failed {
		var output strings.Builder
		require.NoError(t, krm.DrainTo(&output, slices.Clone(result.Objects)))
		result.Output = output.String()
	}
	assertNoLeak(t, result.Output+result.Messages, marker, seed)
	return result
}

func sealed(t *testing.T, result rendertest.Result, name string) *seal.SealedSecret {
	t.Helper()
	return rendertest.Get[seal.SealedSecret](t, result, "SealedSecret", name)
}

func unseal(t *testing.T, result rendertest.Result, name string) *corev1.Secret {
	t.Helper()
	manifest, err := json.Marshal(sealed(t, result, name))
	require.NoError(t, err)
	secret, err := sealtest.Shared().Unseal(t, manifest)
	require.NoError(t, err)
	return secret
}

func entries(secret *corev1.Secret) map[string]string {
	texts := map[string]string{}
	for key, value := range secret.Data {
		texts[key] = string(value)
	}
	return texts
}
