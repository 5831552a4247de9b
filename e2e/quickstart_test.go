//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAClusterAcceptsTheQuickstart(t *testing.T) {
	t.Parallel()
	rendered := command{Args: []string{precastBinary(t), "render", "examples/quickstart"}, Dir: repoPath()}.run(t)
	require.Zero(t, rendered.ExitCode, rendered.Stderr)
	assert.Empty(t, rendered.Stderr)

	// A cluster of its own, as the quickstart has fixed names.
	c := startCluster(t)
	c.installCRDs(t)
	c.apply(t, rendered.Stdout)
	c.requireRestrictedPods(t, rendered.Stdout)

	assert.Equal(t, "deployment.apps/payments\ndeployment.apps/shop\ndeployment.apps/shop-tor-daemon\n",
		c.kubectl(t, "get", "deployments", "--all-namespaces", "--output=name"))
}
