package render_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/source"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

// FuzzRender checks that no input makes a function panic, and that whatever
// renders is a fixed point.
func FuzzRender(f *testing.F) {
	inputs, err := filepath.Glob(filepath.Join(goldenRoot, "*", "*", "input.yaml"))
	require.NoError(f, err)
	for _, input := range inputs {
		text, err := os.ReadFile(input)
		require.NoError(f, err)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		render := func(text []byte) rendertest.Result {
			return rendertest.Run(t,
				render.Options{Paths: []string{source.Stdin}, Stdin: bytes.NewReader(text), ConfigFile: quickstartSettings})
		}
		if first := render(text); !first.Failed {
			again := render([]byte(first.Output))
			require.Equal(t, first.Output, again.Output, again.Messages)
		}
	})
}
