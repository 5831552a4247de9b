//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
)

func TestAClusterAcceptsTheQuickstart(t *testing.T) {
	t.Parallel()
	rendered := harness.Command{
		Args: []string{harness.PrecastBinary(t), "render", "examples/quickstart"},
		Dir:  harness.RepoPath(),
	}.Run(t)
	require.Zero(t, rendered.ExitCode, rendered.Stderr)
	assert.Empty(t, rendered.Stderr)

	// A cluster of its own, as the quickstart has fixed names.
	c := harness.StartCluster(t)
	c.InstallCRDs(t)
	c.Apply(t, rendered.Stdout)
	c.RequireRestrictedPods(t, rendered.Stdout)

	assert.Equal(t, "deployment.apps/payments\ndeployment.apps/shop\ndeployment.apps/shop-tor-daemon\n",
		c.Kubectl(t, "get", "deployments", "--all-namespaces", "--output=name"))
}
