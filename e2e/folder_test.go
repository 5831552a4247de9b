//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/e2e/harness"
)

// The folder of the namespace "billing-N" sorts before the file of its Namespace.
func TestAFolderWithAKustomizationAppliesTheFirstTime(t *testing.T) {
	t.Parallel()
	cluster := harness.SharedCluster(t)
	render := func(namespace string, flags ...string) string {
		dir := harness.WriteFiles(t, map[string]string{
			"app.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: " + namespace + "}}\n---\n" +
				"{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: " + namespace + "}}\n---\n" +
				"{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: 'a:b', namespace: " + namespace + "}}\n",
		})
		out := filepath.Join(dir, "out")
		harness.MustRun(t, append([]string{harness.PrecastBinary(t), "render", dir, "--output", out}, flags...)...)
		return out
	}
	assert.Contains(t, cluster.KubectlCommand("apply", "--server-side", "-R", "-f", render("billing-1")).MustFail(t),
		`namespaces "billing-1" not found`)

	cluster.Kubectl(t, "apply", "--server-side", "-k", render("billing-2", "--kustomization"))
	cluster.Kubectl(t, "get", "--namespace", "billing-2", "configmap/settings", "role/a:b")
}
