//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/e2e/harness"
)

func TestSSMRotationExample(t *testing.T) {
	t.Parallel()
	c := harness.UnsealingCluster(t)
	namespace, example := c.NewNamespace(t), copyExample(t, "rotation")
	example.write(t, "cluster.pem", harness.SealingKey().Certificate)
	assert.Contains(t, renderCommand(t, example, "--strict", ".").MustRun(t), "kind: SealedSecret")

	// deploy returns what was applied, and the password that a new pod would get.
	deploy := func(generation int64) (manifests, password string) {
		manifests = renderCommand(t, example, "--strict", "--certificate", "cluster.pem", ".").MustRun(t)
		c.Apply(t, manifests)
		var deployment appsv1.Deployment
		require.NoError(t, c.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "shop"}, &deployment))
		assert.Equal(t, generation, deployment.Generation, "the pods do not roll")
		from := deployment.Spec.Template.Spec.Containers[0].Env[0].ValueFrom.SecretKeyRef
		return manifests, string(harness.Unsealed(t, c, namespace, from.Name).Data[from.Key])
	}
	example.edit(t, "kustomization.yaml", "namespace: shop", "namespace: "+namespace)
	example.git(t, "init")
	example.git(t, "add", ".")
	example.git(t, "commit", "-m", "Deploy")
	first, password := deploy(1)
	assert.Equal(t, "last-years-password", password)

	example.edit(t, "kustomization.yaml", "version=1", "version=2")
	example.git(t, "commit", "-am", "Rotate")
	_, password = deploy(2)
	assert.Equal(t, "this-years-password", password)

	example.git(t, "revert", "--no-edit", "HEAD")
	reverted, password := deploy(3)
	assert.Equal(t, "last-years-password", password)
	assert.Equal(t, first, reverted)
}
