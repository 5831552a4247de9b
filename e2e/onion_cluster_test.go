//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnionOutputIsAcceptedByACluster(t *testing.T) {
	t.Parallel()
	outputs := []string{mustRun(t, precastBinary(t), "render", "--strict", repoPath("examples", "onion"))}
	for _, name := range []string{"minimal", "every-field", "template", "writer-disabled"} {
		expected, err := os.ReadFile(filepath.Join(repoPath("testdata", "onion", name), "expected.yaml"))
		require.NoError(t, err)
		outputs = append(outputs, string(expected))
	}

	c := sharedCluster(t)
	namespace := c.newNamespace(t)
	move := strings.NewReplacer("namespace: web", "namespace: "+namespace, "namespace: forge", "namespace: "+namespace)
	for _, output := range outputs {
		c.apply(t, move.Replace(output), "--dry-run=server")
		c.requireRestrictedPods(t, output)
	}
}
