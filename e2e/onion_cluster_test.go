//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
)

func TestOnionOutputIsAcceptedByACluster(t *testing.T) {
	t.Parallel()
	outputs := []string{harness.MustRun(t, harness.PrecastBinary(t), "render", "--strict",
		harness.RepoPath("examples", "onion"))}
	for _, name := range []string{"minimal", "every-field", "template", "writer-disabled"} {
		expected, err := os.ReadFile(filepath.Join(harness.RepoPath("testdata", "onion", name), "expected.yaml"))
		require.NoError(t, err)
		outputs = append(outputs, string(expected))
	}

	c := harness.SharedCluster(t)
	namespace := c.NewNamespace(t)
	move := strings.NewReplacer("namespace: web", "namespace: "+namespace, "namespace: forge", "namespace: "+namespace)
	for _, output := range outputs {
		c.Apply(t, move.Replace(output), "--dry-run=server")
		c.RequireRestrictedPods(t, output)
	}
}
