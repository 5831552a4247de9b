//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func replaceInFile(tb testing.TB, path, old, replacement string) {
	tb.Helper()
	text, err := os.ReadFile(path)
	require.NoError(tb, err)
	require.Contains(tb, string(text), old)
	require.NoError(tb, os.WriteFile(path, []byte(strings.Replace(string(text), old, replacement, 1)), 0o644))
}

func TestSSMRotationExample(t *testing.T) {
	t.Parallel()
	c := unsealingCluster(t)
	namespace, dir := c.newNamespace(t), writeFiles(t, map[string]string{"cluster.pem": sealingKey().Certificate})
	require.NoError(t, os.CopyFS(dir, os.DirFS(repoPath("examples/rotation"))))
	assert.Contains(t, mustRun(t, precastBinary(t), "render", "--strict", dir), "kind: SealedSecret")

	git := func(args ...string) {
		mustRun(t, append([]string{"git", "-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	}
	// deploy returns what was applied, and the password that a new pod would get.
	deploy := func(generation int64) (manifests, password string) {
		manifests = mustRun(t, precastBinary(t), "render", "--strict", "--certificate", filepath.Join(dir, "cluster.pem"), dir)
		c.apply(t, manifests)
		var deployment appsv1.Deployment
		require.NoError(t, c.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "shop"}, &deployment))
		assert.Equal(t, generation, deployment.Generation, "the pods do not roll")
		from := deployment.Spec.Template.Spec.Containers[0].Env[0].ValueFrom.SecretKeyRef
		return manifests, string(c.unsealed(t, namespace, from.Name).Data[from.Key])
	}
	kustomization := filepath.Join(dir, "kustomization.yaml")
	replaceInFile(t, kustomization, "namespace: shop", "namespace: "+namespace)
	git("init")
	git("add", ".")
	git("commit", "-m", "Deploy")
	first, password := deploy(1)
	assert.Equal(t, "last-years-password", password)

	replaceInFile(t, kustomization, "version=1", "version=2")
	git("commit", "-am", "Rotate")
	_, password = deploy(2)
	assert.Equal(t, "this-years-password", password)

	git("revert", "--no-edit", "HEAD")
	reverted, password := deploy(3)
	assert.Equal(t, "last-years-password", password)
	assert.Equal(t, first, reverted)
}
