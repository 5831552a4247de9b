package egress_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/yamltree"
)

var envoyBinary = flag.String("envoy", "", "an Envoy binary that must accept the golden configs too")

// TestGoldenConfigs is what `make check-envoy` runs, with -envoy.
func TestGoldenConfigs(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("../../testdata/egress/*/expected.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(filepath.Dir(file)), func(t *testing.T) {
			config := goldenConfig(t, file)
			require.Empty(t, schemaFaults(parseBootstrap(t, config)))
			if *envoyBinary != "" {
				path := filepath.Join(t.TempDir(), "envoy.yaml")
				require.NoError(t, os.WriteFile(path, []byte(config), 0o644))
				output, err := exec.CommandContext(t.Context(), *envoyBinary, "--mode", "validate", "-c", path).CombinedOutput()
				require.NoError(t, err, "%s", output)
			}
		})
	}
}

// goldenConfig returns the config of a golden case's one gateway.
func goldenConfig(t *testing.T, file string) string {
	t.Helper()
	var configs []string
	for document := range strings.SplitSeq(readFile(t, file), "\n---\n") {
		if config := yamltree.Text(yamltree.Reparse([]byte(document+"\n"), 1), "data", "envoy.yaml"); config != "" {
			configs = append(configs, config)
		}
	}
	require.Len(t, configs, 1)
	return configs[0]
}
