//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/e2e/harness"
)

func TestAdmissionRefusesAPreview(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t)
	c.InstallCRDs(t)
	c.EnsureNamespace(t, metav1.NamespaceDefault)
	dir := harness.WriteFiles(t, map[string]string{
		"precast.yaml": fmt.Sprintf(`apiVersion: precast.dev/v1alpha1
kind: Precast
spec:
  namespace: default
  ssm: {plain: [/], parametersFile: parameters.yaml}
  sealing: {certificate: %q}
`, harness.SealingKey().Certificate),
		"parameters.yaml": "- {Name: /key, Type: String, Value: v}",
		"secret.yaml":     secretManifest("name: s", "stringData: {k: 'ref+awsssm://key'}"),
		"configmap.yaml":  "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {k: 'ref+awsssm://key'}}",
	})
	apply := func(args ...string) harness.Result {
		apply := c.KubectlCommand("apply", "-f", "-")
		apply.Stdin = renderCommand(t, folder(dir), args...).MustRun(t)
		return apply.Run(t)
	}
	assert.Zero(t, apply("--preview", "secret.yaml", "configmap.yaml").ExitCode, "without the policy, a preview is valid")

	c.Kubectl(t, "apply", "--server-side", "-k", harness.RepoPath("deploy/admission"))
	harness.WaitFor(t, "the policy to take effect", func() bool {
		return c.KubectlCommand("annotate", "--dry-run=server", "configmap/c", "-n", "default", "a=b").Run(t).ExitCode != 0
	})
	for _, file := range []string{"secret.yaml", "configmap.yaml"} {
		assert.Zero(t, apply(file).ExitCode, "a render replaces a preview")
		assert.Contains(t, apply("--preview", file).Stderr, "this is a preview")
	}
}
