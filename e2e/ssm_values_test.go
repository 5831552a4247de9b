//go:build e2e

package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/e2e/harness"
)

func TestSSMControllerUnsealsPullSecretsAndEmptyOnes(t *testing.T) {
	t.Parallel()
	const password = `pa"ss&`
	c, m := harness.UnsealingCluster(t), harness.SharedMoto(t)
	namespace := c.NewNamespace(t)
	m.Put(t, "/pull/password", password)
	byKubectl := func(name, password string) string {
		return c.Kubectl(t, "create", "secret", "docker-registry", name, "--namespace", namespace, "--dry-run=client",
			"--output=yaml", "--docker-server=r.example.com", "--docker-username=shop", "--docker-password="+password)
	}
	input := byKubectl("pull", "ref+awsssm://pull/password?region=eu-west-1&version=1") +
		secretManifest("name: empty, namespace: "+namespace, "stringData: {k: 'ref+awsssm://pull/gone?optional=true'}")
	c.Apply(t, renderSealed(t, m, input).MustRun(t))

	var want corev1.Secret
	require.NoError(t, yaml.Unmarshal([]byte(byKubectl("want", password)), &want))
	assert.JSONEq(t, entriesOf(want)[corev1.DockerConfigJsonKey],
		entriesOf(harness.Unsealed(t, c, namespace, "pull"))[corev1.DockerConfigJsonKey])
	assert.Empty(t, harness.Unsealed(t, c, namespace, "empty").Data)
}

// A transformer sees the Secret under its new name while the Pod still has the old one.
func TestSSMRollsUnderAKustomizeTransformer(t *testing.T) {
	t.Parallel()
	const kustomization = "namespace: shop\nnamePrefix: p-\nresources: [../app]\n"
	const spec = "ssm: {parametersFile: ../parameters.yaml}, sealing: {certificateFile: ../cert.pem, seed: /seed}"
	root := folder(harness.WriteFiles(t, map[string]string{
		".git/HEAD":              "",
		"cert.pem":               harness.SealingKey().Certificate,
		"parameters.yaml":        "[{Name: /key, Value: v}, {Name: /seed, Value: " + strings.Repeat("seed", 8) + "}]",
		"app/kustomization.yaml": "resources: [app.yaml]",
		"app/app.yaml": secretManifest(`name: db, annotations: {precast.dev/roll: "true"}`,
			"stringData: {k: 'ref+awsssm://key'}") + `---
apiVersion: v1
kind: Pod
metadata: {name: app}
spec: {containers: [{name: app, envFrom: [{secretRef: {name: db}}]}]}
`,
		"exec/kustomization.yaml":   kustomization + "transformers: [precast.yaml]",
		"exec/precast.yaml":         transformerConfig("precast", "exec: {path: precast}", spec),
		"render/kustomization.yaml": kustomization,
		"render/precast.yaml":       transformerConfig("precast", "exec: {path: precast}", spec),
	}))
	rendered := renderCommand(t, root, "render").Quietly(t)
	assert.Len(t, regexp.MustCompile(`name: p-db-[0-9a-f]{10}\b`).FindAllString(rendered, -1), 2, rendered)
	assertSameObjects(t, rendered, kustomizeExec(t, root, "exec").Quietly(t))
}

func TestHelmRunsPrecastAsAPostRenderer(t *testing.T) {
	t.Parallel()
	example := copyExample(t, "helm")
	example.write(t, "cert.pem", harness.SealingKey().Certificate)
	page, err := os.ReadFile(harness.RepoPath("docs/helm.md"))
	require.NoError(t, err)
	plugin := regexp.MustCompile("(?s){apiVersion: v1, type: postrenderer.*?\n```").Find(page)
	plugins := harness.WriteFiles(t, map[string]string{"precast/plugin.yaml": strings.TrimSuffix(string(plugin), "```")})

	output := harness.Command{
		Args: []string{"helm", "template", "forum", "charts/forum", "--post-renderer", "precast"},
		Dir:  string(example), Env: append(precastOnPath(t), "HELM_PLUGINS="+plugins),
	}.MustRun(t)
	assertAllThreeKinds(t, output)
	assertSealed(t, output, "forum/forum-database", "demo-db-password")
	assert.NotContains(t, output, "postrenderer.helm.sh")
}
