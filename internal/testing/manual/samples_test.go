package manual_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/manual"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

const root = "../../.."

// TestSamples checks each block that is not a command. e2e checks those.
func TestSamples(t *testing.T) {
	for _, page := range manual.Pages(t, root) {
		for _, block := range page.Blocks {
			t.Run(fmt.Sprintf("%s:%d", page.Path, block.Line), func(t *testing.T) {
				switch note, path, _ := strings.Cut(block.Note, ": "); {
				case note == "from":
					text, err := os.ReadFile(filepath.Join(root, path))
					require.NoError(t, err)
					assert.Regexp(t, manual.Excerpt(block.Text), manual.Unindented(string(text)))
				case note == "output":
					result := rendertest.Run(t, render.Options{Paths: []string{filepath.Join(root, path)}})
					assert.Regexp(t, manual.Excerpt(block.Text), manual.Unindented(result.Output))
				case block.Language == "yaml":
					checkManifests(t, block.Text)
				case block.Language == "json":
					assert.True(t, json.Valid([]byte(block.Text)))
				default:
					assert.Contains(t, []string{"sh", "text"}, block.Language, "no test checks a block in this language")
				}
			})
		}
	}
}

// checkManifests renders a sample as a diff does, which needs no parameters.
func checkManifests(t *testing.T, text string) {
	t.Helper()
	dir := rendertest.Write(t, rendertest.File{Path: "sample.yaml", Text: text})
	sample := filepath.Join(dir, "sample.yaml")
	options := render.Options{Paths: []string{sample}, Mode: krm.Describe}
	options.Flags.Namespace = "default"
	if strings.HasPrefix(text, "apiVersion: precast.dev/") {
		// Of the two places for settings, this is the one that may hold them all.
		t.Setenv("PRECAST_CONFIG", sample)
	}
	result := rendertest.Run(t, options)
	assert.False(t, result.Failed, result.Messages)
}
