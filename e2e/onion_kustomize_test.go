//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/testing/oniontest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

// Two bases use the same names, so each service must find its own base's objects.
func TestOnionFollowsRenamingUnderAKustomizeTransformer(t *testing.T) {
	t.Parallel()
	const site = `apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: %d}]}
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {name: site}
spec:
  rules: [{port: {number: 80}, backend: {service: {name: web, port: {name: http}}}}]
  privateKeySecret: {name: site-tor-secret}
  authorizedClients: [{name: alice}]
`
	const alice = "{name: alice, literals: [publicKey=375VDH53TAHFA64MGYUSZIJI2A32Q3J4PMDL4O2723N6FZRTXJSA]}"
	plain, plainAddress := onionKeygen(t, "--plain")
	settings := harness.WriteFiles(t, map[string]string{
		"cert.pem": harness.SealingKey().Certificate,
		"precast.yaml": "{apiVersion: precast.dev/v1alpha1, kind: Precast, metadata: {name: p}, " +
			"spec: {sealing: {certificateFile: cert.pem, scope: namespace-wide}}}",
	})
	sealed, sealedAddress := onionKeygen(t, "--config", settings+"/precast.yaml")

	dir := harness.WriteFiles(t, map[string]string{
		"a/kustomization.yaml": "namespace: web\nnamePrefix: a-\nresources: [site.yaml]\n" +
			"secretGenerator: [" + alice + ", {name: site-tor-secret, files: [privateKeyFile]}]",
		"a/site.yaml":          fmt.Sprintf(site, 81),
		"a/privateKeyFile":     string(harness.ObjectsOfKind[corev1.Secret](t, plain, "Secret")[0].Data["privateKeyFile"]),
		"b/kustomization.yaml": "namespace: web\nnamePrefix: b-\nresources: [site.yaml]\nsecretGenerator: [" + alice + "]",
		"b/site.yaml":          onionStream(fmt.Sprintf(site, 82), sealed),

		"transformed/kustomization.yaml": "resources: [../a, ../b]\ntransformers: [function.yaml]",
		"transformed/function.yaml": `{apiVersion: precast.dev/v1alpha1, kind: Precast, spec: {strict: true},
  metadata: {name: precast, annotations: {
    config.kubernetes.io/function: "exec: {path: ` + harness.PrecastBinary(t) + `}"}}}`,
	})
	transformed := harness.MustRun(t, "kustomize", "build", "--enable-alpha-plugins", "--enable-exec", dir+"/transformed")
	deployments := harness.ObjectsOfKind[appsv1.Deployment](t, transformed, "Deployment")
	require.Len(t, deployments, 2)
	for i, want := range []struct{ address, backend, key, client string }{
		{plainAddress, "a-web:81", `^a-site-tor-secret-\w{10}$`, `^a-alice-\w{10}$`},
		{sealedAddress, "b-web:82", `^b-site-tor-secret$`, `^b-alice-\w{10}$`},
	} {
		d := deployments[i]
		assert.Equal(t, want.address, d.Annotations[api.OnionAddressAnnotation])
		assert.Equal(t, want.backend, d.Annotations[api.BackendsAnnotation])
		assert.Regexp(t, want.key, d.Spec.Template.Spec.Volumes[3].Secret.SecretName)
		assert.Regexp(t, want.client, d.Spec.Template.Spec.Volumes[4].Projected.Sources[0].Secret.Name)
	}

	for i, base := range []string{"a", "b"} {
		rendered := harness.MustRun(t, harness.PrecastBinary(t), "render", "--strict", dir+"/"+base)
		assert.Equal(t, deployments[i:i+1], harness.ObjectsOfKind[appsv1.Deployment](t, rendered, "Deployment"))
	}
}

func TestOnionWhoseClientsAreLostFailsTheRealBuild(t *testing.T) {
	t.Parallel()
	// In an empty folder precast sees as little as it does in a container.
	blind := filepath.Join(t.TempDir(), "blind")
	require.NoError(t, os.WriteFile(blind, []byte("#!/bin/sh\ncd "+t.TempDir()+" && exec precast\n"), 0o755))
	build := func(seed int, loss oniontest.Loss, program string) harness.Result {
		files := oniontest.Layers(uint64(seed), loss)
		files[len(files)-1].Text += oniontest.Transformer(program)
		return kustomizeExec(t, folder(rendertest.Write(t, files...)), "top").Run(t)
	}
	for seed, loss := range oniontest.Losses {
		for _, program := range []string{"precast", blind} {
			control := build(seed, oniontest.NoLoss, program)
			require.Zero(t, control.ExitCode, control.Stderr)
			assert.Contains(t, control.Stdout, "name: tor-clients")

			result := build(seed, loss, program)
			assert.NotZero(t, result.ExitCode, loss.Name)
			assert.Regexp(t, "there is no client|the list is empty", result.Stderr, loss.Name)
		}
	}
}
