package onion_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

func TestExampleRendersWithNoWarning(t *testing.T) {
	result := rendertest.Run(t, render.Options{Paths: []string{"../../examples/onion"}})
	assert.Empty(t, result.Messages)
	assert.NotNil(t, result.Find("Deployment", "site-tor-daemon"))
	assert.NotNil(t, result.Find("Deployment", "admin-tor-daemon"))
}

func TestNameLimit(t *testing.T) {
	named := func(name string) rendertest.Result {
		return renderWeb(t, strings.Replace(site(pin, oneRule), "name: site", "name: "+name, 1))
	}
	assert.Empty(t, named(strings.Repeat("a", 47)).Messages)
	assertOnly(t, named(strings.Repeat("a", 48)), "error", "use at most 47")
	assertOnly(t, named("a.b"), "error", "metadata.name")
	assertOnly(t, named("1a"), "error", "beginning with a letter")
}

func TestSettings(t *testing.T) {
	input := stream(site(pin, oneRule), backend)
	result := rendertest.Render(t, input, "onion: {image: my/tor}\nstatusWriter: {namespace: ops}")
	assert.Equal(t, "my/tor", podOf(t, result).Containers[0].Image)
	assert.Equal(t, []rbacv1.Subject{{Kind: "ServiceAccount", Name: "precast-status", Namespace: "ops"}},
		rendertest.Get[rbacv1.RoleBinding](t, result, "RoleBinding", "site-tor-role").Subjects)

	assertOnly(t, rendertest.Render(t, input, "onion: {image: my tor}"), "error", "spec.onion.image")
	assertOnly(t, rendertest.Render(t, input, "onion: {balancerImage: a b}"), "error", "spec.onion.balancerImage")
}

func TestServiceMonitorNeedsItsKindInTheCluster(t *testing.T) {
	for apis, want := range map[string]bool{"": true, "v1,monitoring.coreos.com/v1": true, "v1,apps/v1": false} {
		t.Setenv("KUBE_API_VERSIONS", apis)
		assert.Equal(t, want, renderSpec(t, "serviceMonitor: true").Find("ServiceMonitor", "site-tor-metrics-svc") != nil,
			apis)
	}
}

func TestAnotherProjectsKindIsLeftAlone(t *testing.T) {
	const input = "apiVersion: example.com/v1\nkind: OnionService\nmetadata: {name: site}\nspec: {anything: 1}\n"
	result := rendertest.Render(t, input, "strict: true")
	require.Empty(t, result.Messages)
	assert.Equal(t, input, result.Output)
}
