//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/e2e/harness"
)

func kustomizeExec(tb testing.TB, in folder, path string) harness.Command {
	tb.Helper()
	return harness.Command{
		Dir: string(in), Env: precastOnPath(tb),
		Args: []string{"kustomize", "build", "--enable-alpha-plugins", "--enable-exec", path},
	}
}

func kustomizeContainers(tb testing.TB, in folder, path string) harness.Command {
	tb.Helper()
	return harness.Command{
		Dir:  string(in),
		Env:  slices.Concat(harness.BuiltImages(tb).Env, examplesMoto(tb).Env),
		Args: []string{"kustomize", "build", "--enable-alpha-plugins", "--network", path},
	}
}

func TestKustomizeExampleEqualsRender(t *testing.T) {
	t.Parallel()
	example := folder(harness.RepoPath("examples/kustomize"))
	rendered := renderCommand(t, example, "prod").Quietly(t)
	assertAllThreeKinds(t, rendered)

	t.Run("exec", func(t *testing.T) {
		assertSameObjects(t, rendered, kustomizeExec(t, example, "exec").Quietly(t))
	})
	t.Run("container", func(t *testing.T) {
		assertSameObjects(t, rendered, kustomizeContainers(t, example, "container").Quietly(t))
	})
}

// transformerConfig declares precast as a function, with a spec in flow style.
func transformerConfig(name, function, spec string) string {
	return fmt.Sprintf(`---
apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: %s
  annotations: {config.kubernetes.io/function: %q}
spec: {%s}
`, name, function, spec)
}

func TestKustomizeChainsTheThreeImages(t *testing.T) {
	t.Parallel()
	example := copyExample(t, "kustomize")
	example.write(t, "prod/cert.pem", harness.SealingKey().Certificate)
	example.write(t, "container/precast.yaml",
		transformerConfig("onion", "container: {image: localhost/precast-onion}", "")+
			transformerConfig("egress", "container: {image: localhost/precast-egress}", "")+
			transformerConfig("ssm",
				"container: {image: localhost/precast-ssm, network: true, envs: [AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, "+
					"AWS_ENDPOINT_URL, AWS_REGION]}",
				"sealing: {seed: /precast/seal-seed, certificate: "+strconv.Quote(harness.SealingKey().Certificate)+"}"))

	built := kustomizeContainers(t, example, "container").Quietly(t)

	assertSealed(t, built, "wiki/prod-database", "demo-db-password")
	assertSameObjects(t, renderCommand(t, example, "prod").Quietly(t), built)
}

func TestKustomizeContainerReadsAMountedFolder(t *testing.T) {
	t.Parallel()
	example := copyExample(t, "kustomize")
	example.edit(t, "exec/precast.yaml", "exec:\n        path: precast",
		"container: {image: localhost/precast, mounts: [{type: bind, src: ., dst: /work}]}")
	assertSameObjects(t, renderCommand(t, example, "prod").Quietly(t), kustomizeContainers(t, example, "exec").Quietly(t))
}

func TestKustomizeGeneratorIsToldToMove(t *testing.T) {
	t.Parallel()
	example := copyExample(t, "kustomize")
	example.edit(t, "exec/kustomization.yaml", "transformers:", "generators:")
	withoutPatch, _, _ := strings.Cut(example.read(t, "exec/precast.yaml"), "\n---\n") // kustomize refuses that itself
	example.write(t, "exec/precast.yaml", withoutPatch)
	assert.Contains(t, kustomizeExec(t, example, "exec").MustFail(t),
		"precast.yaml:1: error: Precast precast: kustomize gives a generator no resources to expand; "+
			"list this file under transformers:")
}

func TestKustomizeFindingsNameTheSource(t *testing.T) {
	t.Parallel()
	example := copyExample(t, "kustomize")
	example.edit(t, "base/egress.yaml", "dnsName", "dnsNames")
	const finding = `base/egress.yaml:6: error: ExternalService prod-mail: spec.dnsNames: ` +
		`unknown field; did you mean "dnsName"?`
	assert.Contains(t, renderCommand(t, example, "prod").MustFail(t), finding)
	assert.Contains(t, kustomizeExec(t, example, "exec").MustFail(t), "../"+finding)

	// kustomize makes up a path for each object that has been through a function.
	example.write(t, "exec/precast.yaml",
		transformerConfig("first", "exec: {path: precast, args: [fn, onion]}", "")+
			transformerConfig("second", "exec: {path: precast, args: [fn, egress]}", ""))
	assert.Contains(t, kustomizeExec(t, example, "exec").MustFail(t), "../"+finding)
}

func TestKustomizeSettingsPathsAreRelativeToTheirFile(t *testing.T) {
	t.Parallel()
	example := copyExample(t, "kustomize")
	for _, name := range []string{"precast.yaml", "cert.pem", "parameters.yaml"} {
		example.write(t, "exec/fn/"+name, example.read(t, "exec/"+name))
		example.write(t, "exec/"+name, "")
	}
	example.edit(t, "exec/kustomization.yaml", "- precast.yaml", "- fn/precast.yaml")
	assertSameObjects(t, renderCommand(t, example, "prod").Quietly(t), kustomizeExec(t, example, "exec").Quietly(t))
}

func TestKustomizeRefusesToSealBeforeAHashIsAdded(t *testing.T) {
	t.Parallel()
	example := copyExample(t, "kustomize")
	example.edit(t, "base/kustomization.yaml", "secretGenerator:\n",
		"secretGenerator:\n- {name: token, literals: [DB_PASSWORD=ref+awsssm://wiki/db/password]}\n")
	assert.Contains(t, kustomizeExec(t, example, "exec").MustFail(t), "disableNameSuffixHash")
	assert.Regexp(t, `sealed-for: wiki/prod-token-\w{10}\n`, renderCommand(t, example, "prod").Quietly(t))
}

// kustomize adds a hash to a name only within a namespace, and here only precast knows which that is.
func TestKustomizeAddsHashesToChildrenInAnAssumedNamespace(t *testing.T) {
	t.Parallel()
	example := copyExample(t, "kustomize")
	example.edit(t, "prod/kustomization.yaml", "namespace: wiki\n", "")
	for _, namespace := range []string{"wiki", "default"} {
		build := kustomizeExec(t, example, "exec")
		build.Env = append([]string{"ARGOCD_APP_NAMESPACE=" + namespace}, build.Env...)
		manifests := build.Quietly(t)

		var mounted []string
		for _, d := range harness.ObjectsOfKind[appsv1.Deployment](t, manifests, "Deployment") {
			mounted = append(mounted, mountedSecrets(d.Spec.Template.Spec)...)
		}
		client := harness.ObjectsOfKind[corev1.Secret](t, manifests, "Secret")[0]
		assert.Regexp(t, `^prod-editor-\w{10}$`, client.Name)
		assert.Equal(t, namespace, client.Namespace)
		assert.Contains(t, mounted, client.Name)
	}
}

func TestKustomizeOnionFollowsRenamedObjects(t *testing.T) {
	t.Parallel()
	const transformer = "transformers: [fn.yaml]\n"
	example := copyExample(t, "kustomize")
	key := harness.ObjectsOfKind[corev1.Secret](t,
		harness.MustRun(t, harness.PrecastBinary(t), "keygen", "-o-", "wiki", "--plain"), "Secret")[0]
	example.write(t, "site/key", string(key.Data["privateKeyFile"]))
	example.write(t, "site/app.yaml", example.read(t, "base/app.yaml"))
	example.write(t, "site/onion.yaml", `apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {name: wiki, annotations: {precast.dev/private: "true"}}
spec:
  rules: [{port: {number: 80}, backend: {service: {name: wiki, port: {name: http}}}}]
  privateKeySecret: {name: identity}
  authorizedClients: [{name: editor}]
`)
	example.write(t, "site/kustomization.yaml", `namePrefix: team-
resources: [app.yaml, onion.yaml]
secretGenerator:
- {name: identity, files: [privateKeyFile=key]}
- {name: editor, literals: [publicKey=TBTY3YXUKW6OV3Q5MQMMC5LH2O66PEWLPQEQJVW3OTZIYUH4OESA]}
`)
	overlay := func(name, rest string) {
		example.write(t, name+"/fn.yaml", transformerConfig("precast", "exec: {path: precast}", ""))
		example.write(t, name+"/kustomization.yaml", "{namespace: web, namePrefix: prod-, nameSuffix: -eu, "+
			"resources: [../site], "+rest+"}")
	}
	overlay("plain", "")
	overlay("untaught", transformer)
	overlay("taught", "components: [../references], "+transformer)

	rendered := renderCommand(t, example, "plain").Quietly(t)
	assertOnionUsesFinalNames(t, rendered)
	assert.Contains(t, rendered, "precast.dev/onion-address: "+key.Annotations["precast.dev/onion-address"])
	assert.Equal(t, 1, strings.Count(rendered, base64.StdEncoding.EncodeToString(key.Data["privateKeyFile"])[:60]))
	assertOnionUsesFinalNames(t, kustomizeExec(t, example, "untaught").Quietly(t))
	assertSameObjects(t, rendered, kustomizeExec(t, example, "taught").Quietly(t))
}

func assertOnionUsesFinalNames(t *testing.T, manifests string) {
	t.Helper()
	var generated, mounted []string
	for _, secret := range harness.ObjectsOfKind[corev1.Secret](t, manifests, "Secret") {
		assert.Regexp(t, `^prod-team-(identity|editor)-eu-\w{10}$`, secret.Name)
		generated = append(generated, secret.Name)
	}
	for _, d := range harness.ObjectsOfKind[appsv1.Deployment](t, manifests, "Deployment") {
		mounted = append(mounted, mountedSecrets(d.Spec.Template.Spec)...)
	}
	require.Len(t, generated, 2)
	assert.ElementsMatch(t, generated, mounted)
	assert.Contains(t, deployedObjects(t, manifests), "Deployment web/prod-team-wiki-eu-tor-daemon")
	assert.Regexp(t, `HiddenServicePort 80 prod-team-wiki-eu[.:]`, manifests)
}

func mountedSecrets(pod corev1.PodSpec) []string {
	var names []string
	for _, volume := range pod.Volumes {
		if volume.Secret != nil {
			names = append(names, volume.Secret.SecretName)
		}
		if volume.Projected == nil {
			continue
		}
		for _, source := range volume.Projected.Sources {
			if source.Secret != nil {
				names = append(names, source.Secret.Name)
			}
		}
	}
	return names
}

func TestKustomizeFailsIfItSkipsTheTransformer(t *testing.T) {
	t.Parallel()
	skipped := harness.Command{
		Args: []string{"kustomize", "build", "--enable-alpha-plugins", harness.RepoPath("examples/kustomize/exec")},
	}.Run(t)

	assert.NotZero(t, skipped.ExitCode)
	assert.Contains(t, skipped.Stderr, "pass-enable-exec")
	assert.Empty(t, skipped.Stdout)
}
