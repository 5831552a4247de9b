package onion_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/oniontest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

func TestTheExamplesRenderWithNoWarning(t *testing.T) {
	t.Parallel()
	result := rendertest.Run(t, render.Options{Paths: []string{"../../examples/onion"}})
	assert.Empty(t, result.Messages)
	assert.NotNil(t, result.Find("Deployment", "site-tor-daemon"))
	assert.NotNil(t, result.Find("Deployment", "admin-tor-daemon"))

	result = rendertest.Run(t, render.Options{Paths: []string{"../../examples/balanced"}})
	assert.Empty(t, result.Messages)
	assert.NotNil(t, result.Find("Deployment", "shop-tor-obb-2-tor-daemon"))
}

func TestNameLimit(t *testing.T) {
	t.Parallel()
	named := func(name string) rendertest.Result {
		return oniontest.RenderWeb(t, strings.Replace(oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule),
			"name: site", "name: "+name, 1))
	}
	assert.Empty(t, named(strings.Repeat("a", 47)).Messages)
	oniontest.AssertOnly(t, named(strings.Repeat("a", 48)), "error", "use at most 47")
	oniontest.AssertOnly(t, named("a.b"), "error", "metadata.name")
	oniontest.AssertOnly(t, named("1a"), "error", "beginning with a letter")
}

func TestSettings(t *testing.T) {
	t.Parallel()
	input := oniontest.Stream(oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule), oniontest.Backend)
	result := rendertest.Render(t, input, "onion: {image: my/tor}\nstatusWriter: {namespace: ops}")
	assert.Equal(t, "my/tor", oniontest.PodOf(t, result).Containers[0].Image)
	assert.Equal(t, []rbacv1.Subject{{Kind: "ServiceAccount", Name: "precast-status", Namespace: "ops"}},
		rendertest.Get[rbacv1.RoleBinding](t, result, "RoleBinding", "site-tor-role").Subjects)

	oniontest.AssertOnly(t, rendertest.Render(t, input, "onion: {image: my tor}"), "error", "spec.onion.image")
	oniontest.AssertOnly(t, rendertest.Render(t, input, "onion: {balancerImage: a b}"), "error",
		"spec.onion.balancerImage")
}

func TestServiceMonitorNeedsItsKindInTheCluster(t *testing.T) {
	for apis, want := range map[string]bool{"": true, "v1,monitoring.coreos.com/v1": true, "v1,apps/v1": false} {
		t.Setenv("KUBE_API_VERSIONS", apis)
		assert.Equal(t, want, oniontest.RenderSpec(t, "serviceMonitor: true").Find("ServiceMonitor",
			"site-tor-metrics-svc") != nil,
			apis)
	}
}

func TestAnotherProjectsKindIsLeftAlone(t *testing.T) {
	t.Parallel()
	const input = "apiVersion: example.com/v1\nkind: OnionService\nmetadata: {name: site}\nspec: {anything: 1}\n"
	result := rendertest.Render(t, input, "strict: true")
	require.Empty(t, result.Messages)
	assert.Equal(t, input, result.Output)
}

func TestOnlyItsOwnGroupHasSlipsOfAKindAsShortAsTor(t *testing.T) {
	t.Parallel()
	oniontest.AssertOnly(t, oniontest.RenderWeb(t, strings.Replace(oniontest.SiteTor(), "kind: Tor", "kind: Tors", 1)),
		"error", `mean "Tor"?`)
	assert.Empty(t, oniontest.RenderWeb(t, "{apiVersion: v1, kind: Pod, metadata: {name: a}}\n").Messages)
}

func TestKindsMayNotShareAName(t *testing.T) {
	t.Parallel()
	for clash, objects := range map[string][]string{
		"site-tor-daemon, and so does Tor web/site": {
			oniontest.SiteTor(oniontest.ClosedSocks), oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule),
		},
		"shop-tor-daemon, and so does Tor web/shop": {
			oniontest.TorNamed("shop", oniontest.ClosedSocks), oniontest.Shop(oniontest.ShopPins, 1),
		},
		"shop-tor-obb-1-tor-daemon, and so does Tor web/shop-tor-obb-1": {
			oniontest.TorNamed("shop-tor-obb-1"), oniontest.Shop(oniontest.ShopPins, 1),
		},
		"OnionService web/shop-tor-obb-1, which is already in the input": {
			strings.Replace(oniontest.Site(oniontest.OtherPin+oniontest.Public, oniontest.OneRule), "site", "shop-tor-obb-1", 1),
			oniontest.Shop(oniontest.ShopPins, 1),
		},
	} {
		result := oniontest.RenderWeb(t, objects...)
		assert.True(t, result.Failed, clash)
		assert.Contains(t, result.Messages, clash)
	}
}

func TestAnotherServiceAtTheFrontsAddressIsAnError(t *testing.T) {
	t.Parallel()
	twin := strings.Replace(oniontest.Shop(oniontest.Pin+", "+oniontest.BackendPins(oniontest.OtherKey), 1), "shop",
		"twin", 1)
	for _, other := range []string{oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule), twin} {
		oniontest.AssertOnly(t, oniontest.RenderWeb(t, oniontest.Shop(oniontest.ShopPins, 2), other), "error",
			"OnionBalancedService web/shop (see")
	}
}
