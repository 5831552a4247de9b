package render_test

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/source"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

var update = flag.Bool("update", false, "rewrite the golden files under testdata/")

const goldenRoot = "../../testdata"

// TestGolden renders each testdata/GROUP/CASE/input.yaml, with the case's
// precast.yaml if it has one, and compares the result with expected.yaml and
// findings.txt. A file that is absent stands for an empty one.
func TestGolden(t *testing.T) {
	inputs, err := filepath.Glob(filepath.Join(goldenRoot, "*", "*", "input.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, inputs)
	for _, input := range inputs {
		dir := filepath.Dir(input)
		t.Run(strings.TrimPrefix(dir, goldenRoot+"/"), func(t *testing.T) {
			t.Parallel()
			options := render.Options{Paths: []string{input}}
			first := rendertest.RunIn(t, dir, options)
			compareGolden(t, filepath.Join(dir, "expected.yaml"), first.Output)
			compareGolden(t, filepath.Join(dir, "findings.txt"), first.Messages)

			for _, o := range first.Objects {
				if o.IsChild() {
					assert.Contains(t, render.ChildKinds(), o.ID.Kind, "list it in its parent's Kind.Children")
				}
			}

			second := rendertest.RunIn(t, dir, options)
			assert.Equal(t, first.Output, second.Output, "a second render differs")
			assert.Equal(t, first.Messages, second.Messages, "a second render's findings differ")
			if !first.Failed {
				again := renderAgain(t, dir, first.Output)
				assert.Equal(t, first.Output, again.Output, "rendering the output changes it\n%s", again.Messages)
			}
		})
	}
}

func renderAgain(t *testing.T, dir, output string) rendertest.Result {
	t.Helper()
	options := render.Options{Paths: []string{source.Stdin}, Stdin: strings.NewReader(output)}
	if settings := filepath.Join(dir, config.FileName); readIfPresent(t, settings) != "" {
		options.ConfigFile = settings
	}
	return rendertest.Run(t, options)
}

func compareGolden(t *testing.T, path, actual string) {
	t.Helper()
	switch {
	case !*update:
		assert.Equal(t, readIfPresent(t, path), actual, "%s differs; if that is right, run with -update", path)
	case actual == "":
		require.NoError(t, os.RemoveAll(path))
	default:
		require.NoError(t, os.WriteFile(path, []byte(actual), 0o644))
	}
}

func readIfPresent(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(t, err)
	}
	return string(text)
}
