// Package rendertest runs the whole pipeline for tests.
package rendertest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/repo"
)

// Result is what `precast render` would print.
type Result struct {
	render.Result
	// Output is standard output, and Messages standard error.
	Output, Messages string
}

// Run renders with the given options.
func Run(tb testing.TB, options render.Options) Result {
	tb.Helper()
	result := Result{Result: render.Paths(tb.Context(), options)}
	var output, messages strings.Builder
	require.NoError(tb, krm.DrainTo(&output, slices.Clone(result.Objects)))
	for _, finding := range result.Findings {
		messages.WriteString(finding.String() + "\n")
	}
	result.Output, result.Messages = output.String(), messages.String()
	return result
}

// Render renders input as the file input.yaml. spec is the YAML under a
// precast.yaml's spec, not indented; paths in it must be those of files.
func Render(tb testing.TB, input, spec string, files ...File) Result {
	tb.Helper()
	dir := Write(tb, append(files, File{"input.yaml", input}, Settings(spec))...)
	return RunIn(tb, dir, render.Options{Paths: []string{filepath.Join(dir, "input.yaml")}})
}

// RunIn is [Run], with the files in dir named in messages as if that were the
// working directory.
func RunIn(tb testing.TB, dir string, options render.Options) Result {
	tb.Helper()
	result := Run(tb, options)
	for _, prefix := range []string{repo.Display(repo.Real(dir)), dir} {
		result.Messages = strings.ReplaceAll(result.Messages, prefix+string(filepath.Separator), "")
	}
	return result
}

// File is a file for a test to write.
type File struct{ Path, Text string }

// Settings returns a precast.yaml with that spec.
func Settings(spec string) File {
	const head = "apiVersion: precast.dev/v1alpha1\nkind: Precast\nmetadata: {name: precast}\nspec:\n  "
	return File{config.FileName, head + strings.ReplaceAll(spec, "\n", "\n  ") + "\n"}
}

// Write returns a new repository that holds files.
func Write(tb testing.TB, files ...File) string {
	tb.Helper()
	dir := tb.TempDir()
	require.NoError(tb, os.Mkdir(filepath.Join(dir, ".git"), 0o755))
	for _, file := range files {
		path := filepath.Join(dir, file.Path)
		require.NoError(tb, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(tb, os.WriteFile(path, []byte(file.Text), 0o644))
	}
	return dir
}

// Find returns the object of that kind and name in the output, or nil.
func (r Result) Find(kind, name string) *krm.Object {
	for _, o := range r.Objects {
		if o.ID.Kind == kind && o.ID.Name == name {
			return o
		}
	}
	return nil
}

// Get decodes an object of the output from its text, as kubectl would.
func Get[T any](tb testing.TB, r Result, kind, name string) *T {
	tb.Helper()
	o := r.Find(kind, name)
	require.NotNil(tb, o, "the output has no %s %s\n%s", kind, name, r.Messages)
	text, err := o.YAML()
	require.NoError(tb, err)
	var typed T
	require.NoError(tb, yaml.UnmarshalStrict(text, &typed))
	return &typed
}
