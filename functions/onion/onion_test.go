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
		return renderWeb(t, strings.Replace(site(pin+public, oneRule), "name: site", "name: "+name, 1))
	}
	assert.Empty(t, named(strings.Repeat("a", 47)).Messages)
	assertOnly(t, named(strings.Repeat("a", 48)), "error", "use at most 47")
	assertOnly(t, named("a.b"), "error", "metadata.name")
	assertOnly(t, named("1a"), "error", "beginning with a letter")
}

func TestSettings(t *testing.T) {
	t.Parallel()
	input := stream(site(pin+public, oneRule), backend)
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
	t.Parallel()
	const input = "apiVersion: example.com/v1\nkind: OnionService\nmetadata: {name: site}\nspec: {anything: 1}\n"
	result := rendertest.Render(t, input, "strict: true")
	require.Empty(t, result.Messages)
	assert.Equal(t, input, result.Output)
}

func TestOnlyItsOwnGroupHasSlipsOfAKindAsShortAsTor(t *testing.T) {
	t.Parallel()
	assertOnly(t, renderWeb(t, strings.Replace(siteTor(), "kind: Tor", "kind: Tors", 1)), "error", `mean "Tor"?`)
	assert.Empty(t, renderWeb(t, "{apiVersion: v1, kind: Pod, metadata: {name: a}}\n").Messages)
}

func TestKindsMayNotShareAName(t *testing.T) {
	t.Parallel()
	for clash, objects := range map[string][]string{
		"site-tor-daemon, and so does Tor web/site":                     {siteTor(closedSocks), site(pin+public, oneRule)},
		"shop-tor-daemon, and so does Tor web/shop":                     {torNamed("shop", closedSocks), shop(shopPins, 1)},
		"shop-tor-obb-1-tor-daemon, and so does Tor web/shop-tor-obb-1": {torNamed("shop-tor-obb-1"), shop(shopPins, 1)},
		"OnionService web/shop-tor-obb-1, which is already in the input": {
			strings.Replace(site(otherPin+public, oneRule), "site", "shop-tor-obb-1", 1), shop(shopPins, 1),
		},
	} {
		result := renderWeb(t, objects...)
		assert.True(t, result.Failed, clash)
		assert.Contains(t, result.Messages, clash)
	}
}

func TestAnotherServiceAtTheFrontsAddressIsAnError(t *testing.T) {
	t.Parallel()
	twin := strings.Replace(shop(pin+", "+backendPins(otherKey), 1), "shop", "twin", 1)
	for _, other := range []string{site(pin+public, oneRule), twin} {
		assertOnly(t, renderWeb(t, shop(shopPins, 2), other), "error", "OnionBalancedService web/shop (see")
	}
}
