package service_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/source"
	"github.com/precast-krm/precast/internal/testing/oniontest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

const generatedKey = "secretGenerator: [{name: site-tor-secret, namespace: web, files: [privateKeyFile]}]\n"

func TestNamesFollowKustomize(t *testing.T) {
	t.Parallel()
	result := oniontest.Build(t, "namePrefix: a-\nnameSuffix: -z\n"+generatedKey,
		oniontest.Site(oniontest.MarkPrivate, oniontest.OneRule, "privateKeySecret: {name: site-tor-secret}",
			"authorizedClients: [{name: alice, key: k}, {name: bob, key: k}]",
			oniontest.PodTemplate("volumes: [{name: mine, secret: {secretName: alice}}]")),
		oniontest.Secret("alice", "", "stringData: {k: "+oniontest.ClientKey+"}"),
		oniontest.SealedSecret("bob", `sealedsecrets.bitnami.com/namespace-wide: "true"`, "encryptedData: {k: AgA=}"))
	require.Empty(t, result.Messages)

	entries := oniontest.MountedEntries(rendertest.Get[appsv1.Deployment](t, result, "Deployment",
		"a-site-z-tor-daemon").Spec.Template.Spec)
	assert.Regexp(t, `^a-site-tor-secret-z-\w{10}/privateKeyFile$`, entries[0])
	assert.Equal(t, []string{"a-alice-z/k", "a-bob-z/k", "a-alice-z/*"}, entries[1:])
	assert.Contains(t, rendertest.Get[corev1.ConfigMap](t, result, "ConfigMap", "a-site-z-tor-config").Data["torrc"],
		" a-web-z:8080\n")
}

func TestDefaultKeyFollowsAPrefix(t *testing.T) {
	t.Parallel()
	result := oniontest.Build(t, "namePrefix: a-\n", oniontest.Site(oniontest.MarkPublic, oniontest.OneRule),
		oniontest.Secret(keyName, "", oniontest.KeyData))
	require.Empty(t, result.Messages)
	pod := rendertest.Get[appsv1.Deployment](t, result, "Deployment", "a-site-tor-daemon").Spec.Template.Spec
	assert.Equal(t, []string{"a-site-tor-secret/privateKeyFile"}, oniontest.MountedEntries(pod))
}

func TestAPatchDoesNotHideThatTheLastClientIsGone(t *testing.T) {
	t.Parallel()
	patch := func(spec string) string {
		return "patches: [{target: {kind: OnionService}, patch: '{apiVersion: v1, kind: Any, metadata: {name: any}, spec: {" +
			spec + "}}'}]"
	}
	blank := oniontest.Site(oniontest.Pin, oniontest.OneRule, "authorizedClients:", "# - name: alice")
	oniontest.AssertOnly(t, oniontest.Build(t, patch("serviceMonitor: true"), blank), "error", "the list is empty")
	assert.Empty(t, oniontest.Build(t, patch("serviceMonitor: true"),
		oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule)).Messages)
}

func TestAnotherBasesKeyIsNotMounted(t *testing.T) {
	t.Parallel()
	service := oniontest.Site(oniontest.MarkPublic, oniontest.OneRule, "privateKeySecret: {name: key}")
	dir := rendertest.Write(t,
		rendertest.File{Path: "both/kustomization.yaml", Text: "resources: [../a, ../b]"},
		rendertest.File{Path: "taught/kustomization.yaml", Text: "resources: [../both]\nconfigurations: [names.yaml]"},
		rendertest.File{Path: "taught/names.yaml", Text: "nameReference: " +
			"[{kind: Secret, fieldSpecs: [{kind: OnionService, path: spec/privateKeySecret/name}]}]"},
		rendertest.File{Path: "a/kustomization.yaml", Text: "namePrefix: a-\nresources: [all.yaml]"},
		rendertest.File{Path: "a/all.yaml", Text: oniontest.Secret("key", "", oniontest.KeyData)},
		rendertest.File{Path: "b/kustomization.yaml", Text: "namePrefix: b-\nresources: [all.yaml]"},
		rendertest.File{
			Path: "b/all.yaml",
			Text: oniontest.Stream(oniontest.Backend, service, oniontest.SealedSecret("key", oniontest.OtherPin, sealedKey)),
		})
	result := rendertest.RunIn(t, dir, render.Options{Paths: []string{dir + "/both"}})
	assert.Contains(t, result.Output, "  privateKeySecret:\n    name: b-key\n")

	// A configuration of the user's has kustomize follow one kind alone.
	result = rendertest.RunIn(t, dir, render.Options{Paths: []string{dir + "/taught"}})
	oniontest.AssertOnly(t, result, "error", `kustomize takes "key" for the Secret a-key, not for SealedSecret web/b-key`)

	// So it does if the service's own base has no prefix.
	require.NoError(t, os.WriteFile(dir+"/b/kustomization.yaml", []byte("resources: [all.yaml]"), 0o666))
	result = rendertest.RunIn(t, dir, render.Options{Paths: []string{dir + "/taught"}})
	oniontest.AssertOnly(t, result, "error", `kustomize takes "key" for the Secret a-key, not for SealedSecret web/key`)
}

// A transformer cannot tell where the objects of a remote base, a chart or a generator were written.
func TestAServiceOrKeyOfUnknownOriginRenders(t *testing.T) {
	const sent = "kustomize.config.k8s.io/id: any"
	service := oniontest.Site(sent+oniontest.Public, oniontest.OneRule, "privateKeySecret: {name: key}")
	key := oniontest.Secret("key", sent, oniontest.KeyData)
	for unknown, onDisk := range map[string]string{"the key": service, "the service": key, "both": oniontest.Backend} {
		t.Run(unknown, func(t *testing.T) {
			t.Chdir(rendertest.Write(t,
				rendertest.File{Path: "kustomization.yaml", Text: "resources: [known.yaml]"},
				rendertest.File{Path: "known.yaml", Text: onDisk}))
			reader := krm.Reader{Findings: new(krm.Findings)}
			items := reader.Parse([]byte(oniontest.Stream(service, key, oniontest.Backend)), "", krm.RefuseOther)

			result := rendertest.Result{Result: render.Transform(t.Context(), &source.ResourceList{Items: items}, nil)}
			require.Equal(t, onDisk == service, items[0].Written != nil)
			require.Equal(t, onDisk == key, items[1].Written != nil)
			assert.Empty(t, result.Findings)
			assert.NotNil(t, result.Find("Deployment", "site-tor-daemon"))
		})
	}
}

func TestAListThatAPatchRemovesIsMissedEvenWithoutAPin(t *testing.T) {
	t.Parallel()
	const remove = "patches: [{target: {kind: OnionService}, patch: '- {op: remove, path: /spec/authorizedClients}'}]"
	result := oniontest.Build(t, remove, oniontest.Site("", oniontest.OneRule, oniontest.ListsAlice),
		oniontest.Secret(keyName, "", oniontest.KeyData))
	oniontest.AssertOnly(t, result, "error", "add this annotation: "+oniontest.MarkPublic)
}

func TestADefaultKeyWithASuffixMustBeNamed(t *testing.T) {
	t.Parallel()
	service := oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule)
	for name, result := range map[string]rendertest.Result{
		"a suffix": oniontest.Build(t, "nameSuffix: -production\n", service,
			oniontest.Secret(keyName, "", oniontest.KeyData)),
		"a hash":              oniontest.Build(t, generatedKey, service),
		"a suffix and a hash": oniontest.Build(t, "namePrefix: a-\nnameSuffix: -z\n"+generatedKey, service),
	} {
		t.Run(name, func(t *testing.T) { oniontest.AssertOnly(t, result, "error", "set this field to site-tor-secret") })
	}
}
