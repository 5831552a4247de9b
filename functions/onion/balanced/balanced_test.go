package balanced_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/testing/oniontest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
	"github.com/precast-krm/precast/internal/testing/sealtest"
)

func deploymentNamed(t *testing.T, result rendertest.Result, parent string) appsv1.DeploymentSpec {
	t.Helper()
	return rendertest.Get[appsv1.Deployment](t, result, "Deployment", parent+"-tor-daemon").Spec
}

func configNamed(t *testing.T, result rendertest.Result, parent string) map[string]string {
	t.Helper()
	return rendertest.Get[corev1.ConfigMap](t, result, "ConfigMap", parent+"-tor-config").Data
}

func TestTheFrontAndItsBackendsAreRenderedFromThePins(t *testing.T) {
	t.Parallel()
	annotated := "precast.dev/backend-addresses: ',," + string(oniontest.BackendKeys[2].Address()) + "'"
	result := oniontest.RenderWeb(t, oniontest.Shop(annotated, 3), oniontest.KeySecret("shop-tor-secret", oniontest.Key),
		oniontest.KeySecret("shop-tor-obb-1-tor-secret", oniontest.BackendKeys[0]),
		oniontest.SealedSecret("shop-tor-obb-2-tor-secret", oniontest.PinOf(oniontest.BackendKeys[1]),
			"encryptedData: {privateKeyFile: AgA=}"))
	require.Empty(t, result.Messages)

	var instances string
	for i, k := range oniontest.BackendKeys {
		name := fmt.Sprint("shop-tor-obb-", i+1)
		instances += fmt.Sprintf("  - name: %s\n    address: %s\n", name, k.Address())
		assert.Equal(t, "MasterOnionAddress "+string(oniontest.Key.Address())+"\n", configNamed(t, result, name)["ob_config"])
		pod := deploymentNamed(t, result, name).Template.Spec
		assert.Contains(t, pod.Containers[0].Args, string(k.Address()))
		assert.Equal(t, []string{name + "-tor-secret/privateKeyFile"}, oniontest.MountedEntries(pod))
	}
	_, listed, _ := strings.Cut(configNamed(t, result, "shop")["config.yaml"], "instances:\n")
	assert.Equal(t, instances, listed)

	front := deploymentNamed(t, result, "shop").Template.Spec
	assert.Equal(t, []string{"start", string(oniontest.Key.Address())}, front.Containers[1].Args)
	assert.Equal(t, []string{"shop-tor-secret/privateKeyFile"}, oniontest.MountedEntries(front))
	for _, mount := range front.Containers[0].VolumeMounts {
		assert.NotEqual(t, "tor-key", mount.Name, "the front's tor needs no key")
	}
}

func TestBackendsKeepTheirOldPodsForDifferentTimes(t *testing.T) {
	t.Parallel()
	for annotation, step := range map[string]int32{"": 120, ", precast.dev/overlap-seconds: '700'": 700} {
		result := oniontest.RenderWeb(t, oniontest.Shop(oniontest.ShopPins+annotation, 3))
		require.Empty(t, result.Messages)
		for number := int32(1); number <= 3; number++ {
			spec := deploymentNamed(t, result, fmt.Sprint("shop-tor-obb-", number))
			assert.Equal(t, number*step, spec.MinReadySeconds)
			assert.Greater(t, *spec.ProgressDeadlineSeconds, spec.MinReadySeconds)
			assert.Equal(t, "1", spec.Strategy.RollingUpdate.MaxSurge.String())
			assert.Equal(t, "0", spec.Strategy.RollingUpdate.MaxUnavailable.String())
		}
	}
	result := oniontest.RenderWeb(t,
		oniontest.Site(oniontest.Pin+oniontest.Public+", precast.dev/overlap-seconds: '60'", oniontest.OneRule))
	oniontest.AssertOnly(t, result, "error", "only a public backend")
}

func TestAnotherBackendReplacesOnlyTheFrontsPod(t *testing.T) {
	t.Parallel()
	two, three := oniontest.RenderWeb(t, oniontest.Shop(oniontest.ShopPins, 2)),
		oniontest.RenderWeb(t, oniontest.Shop(oniontest.ShopPins, 3))
	assert.NotEqual(t, deploymentNamed(t, two, "shop").Template, deploymentNamed(t, three, "shop").Template)
	assert.Equal(t, deploymentNamed(t, two, "shop-tor-obb-2"), deploymentNamed(t, three, "shop-tor-obb-2"))
}

func TestBalancedErrorsComeOnceAndNameTheParentsField(t *testing.T) {
	t.Parallel()
	const public = "Onionbalance has no client authorization"
	a, b := oniontest.BackendKeys[0], oniontest.BackendKeys[1]
	for message, input := range map[string]string{
		"spec.backends: a number from 1 to 8": oniontest.Shop(oniontest.ShopPins, 9),
		"spec.version: tor supports only":     oniontest.Shop(oniontest.ShopPins, 2, "version: 2"),
		"use at most 37": strings.Replace(oniontest.Shop(oniontest.ShopPins, 2), "shop",
			strings.Repeat("a", 38), 1),

		"private]: " + public:           oniontest.Shop(oniontest.ShopPins+", precast.dev/private: 'true'", 2),
		"did you mean precast.dev/priv": oniontest.Shop(oniontest.ShopPins+", precast.dev/privat: 'true'", 2),
		":9: error: OnionBalancedService web/shop: spec.template.spec.authorizedClients: " + public: oniontest.Shop(
			oniontest.ShopPins, 2, "    authorizedClients: [{name: alice}]"),
		"authorizedClients: " + public:          oniontest.Shop(oniontest.ShopPins, 2, "    authorizedClients: []"),
		"spec.authorizedClients: unknown field": oniontest.Shop(oniontest.ShopPins, 2, "authorizedClients: [{name: alice}]"),

		"privateKeySecret: backends with one key": oniontest.Shop(oniontest.ShopPins, 2, "    privateKeySecret: {name: a}"),
		"masterOnionAddress: the backends answer": oniontest.Shop(oniontest.ShopPins, 2, "    masterOnionAddress: a.onion"),
		"does not publish the puzzle": oniontest.Shop(oniontest.ShopPins, 2,
			"    extraConfig: HiddenServicePoWDefensesEnabled 1"),
		":9: error: OnionBalancedService web/shop: spec.template.spec.extraConfig: line 1: %include": oniontest.Shop(
			oniontest.ShopPins, 2, "    extraConfig: '%include /a'"),
		"two for each backend": oniontest.Shop(
			oniontest.ShopPins, 2, "    extraConfig: HiddenServiceNumIntroductionPoints 5"),
		"spec.template.spec.extraConfig: line 1: User": oniontest.Shop(oniontest.ShopPins, 2, "    extraConfig: User tor"),
		"spec.template.spec.rules[0].backend.service.port: Service web/web has no TCP port 81": strings.Replace(
			oniontest.Shop(oniontest.ShopPins, 2), "8080", "81", 1),
		"spec.template.spec.rule: unknown field": strings.Replace(
			oniontest.Shop(oniontest.ShopPins, 2), "rules:", "rule:", 1),

		"run `precast keygen shop -n web -o FILE --backends 2`": oniontest.Shop(oniontest.BackendPins(a, b), 2),
		"run `precast keygen shop -n web -o FILE --backends 2 --from 2`": oniontest.Shop(
			oniontest.Pin+", "+oniontest.BackendPins(a), 2),
		"obb-2 has the key of OnionService web/shop-tor-obb-1": oniontest.Shop(
			oniontest.Pin+", "+oniontest.BackendPins(a, a), 2),
		"obb-2 has the key of OnionBalancedService web/shop": oniontest.Shop(
			oniontest.Pin+", "+oniontest.BackendPins(a, oniontest.Key), 2),
		"backend-addresses]: the address is not 56": oniontest.Shop(
			oniontest.Pin+", precast.dev/backend-addresses: a", 1),
		"backend-addresses]: this pins": oniontest.Stream(oniontest.Shop(oniontest.ShopPins, 2),
			oniontest.SealedSecret("shop-tor-obb-2-tor-secret", oniontest.OtherPin, "encryptedData: {privateKeyFile: AgA=}")),
		"spec.backendKeySecrets[1]: the key in Secret web/b": oniontest.Stream(
			oniontest.Shop(oniontest.ShopPins, 2, "backendKeySecrets: [{}, {name: b}]"),
			oniontest.KeySecret("b", oniontest.OtherKey)),
		"spec.privateKeySecret: the key in Secret": oniontest.Stream(oniontest.Shop(oniontest.ShopPins, 2),
			oniontest.KeySecret("shop-tor-secret", oniontest.OtherKey)),

		"overlap-seconds]: \"2m\" is not a number": oniontest.Shop(
			oniontest.ShopPins+", precast.dev/overlap-seconds: 2m", 2),
		"balancerTemplate.extraConfig: line 1: Cook": oniontest.Shop(oniontest.ShopPins, 2,
			"balancerTemplate: {extraConfig: CookieAuthFile /}"),
		"spec.balancerTemplate.spec.containers[0].command": oniontest.Shop(
			oniontest.ShopPins, 2, "balancerTemplate: {spec: {containers: [{name: onionbalance, command: [onionbalance]}]}}"),
	} {
		t.Run(message, func(t *testing.T) { oniontest.AssertOnly(t, oniontest.RenderWeb(t, input), "error", message) })
	}
}

func TestAFetchedKeyMustMatchItsPin(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"shop-tor-secret", "shop-tor-obb-2-tor-secret"} {
		stored := oniontest.Secret(name, "", "stringData: {privateKeyFile: 'ref+awsssm://key?decode=base64'}")
		result := rendertest.Render(t, oniontest.Stream(oniontest.Shop(oniontest.ShopPins, 2), oniontest.Backend, stored),
			oniontest.WithBalancer+"\nssm: {parametersFile: parameters.yaml}\nsealing: {certificateFile: cert.pem}",
			rendertest.File{Path: "cert.pem", Text: sealtest.Shared().Certificate},
			rendertest.File{
				Path: "parameters.yaml",
				Text: "[{Name: /key, Value: " + base64.StdEncoding.EncodeToString(oniontest.OtherKey.File()) + "}]",
			})
		assert.Equal(t, 1, strings.Count(result.Messages, ": error: "), result.Messages)
		assert.Contains(t, result.Messages, "Secret web/"+name+": stringData[privateKeyFile]: ")
	}
}

func TestAWarningAboutTheBackendsComesOnce(t *testing.T) {
	t.Parallel()
	result := rendertest.Render(t, oniontest.Shop(oniontest.ShopPins, 3), oniontest.WithBalancer)
	oniontest.AssertOnly(t, result, "warning",
		"web/shop: spec.template.spec.rules[0].backend.service.name: Service web/web is not")
}

func TestTheBalancerNeedsAnImage(t *testing.T) {
	t.Parallel()
	result := rendertest.Render(t,
		oniontest.Stream(oniontest.Shop(oniontest.ShopPins, 1), oniontest.Backend), "strict: true")
	oniontest.AssertOnly(t, result, "error", "onion.balancerImage")

	own := oniontest.Shop(oniontest.ShopPins, 1,
		"balancerTemplate: {spec: {containers: [{name: onionbalance, image: mine}]}}")
	front := deploymentNamed(t, rendertest.Render(t, oniontest.Stream(own, oniontest.Backend), "strict: true"), "shop")
	assert.Equal(t, "mine", front.Template.Spec.Containers[1].Image)
}

func TestAPatchCannotMakeABalancedServiceLookPrivate(t *testing.T) {
	t.Parallel()
	const patch = "patches: [{target: {kind: OnionBalancedService}, " +
		"patch: '{apiVersion: v1, kind: Any, metadata: {name: any}, spec: {template: {spec: {serviceMonitor: true}}}}'}]"
	oniontest.AssertOnly(t, oniontest.Build(t, patch, oniontest.Shop(oniontest.ShopPins, 1, "    authorizedClients:")),
		"error", "the list is empty")

	result := rendertest.Render(t, oniontest.Stream(oniontest.Shop(oniontest.ShopPins, 2), oniontest.Backend),
		oniontest.WithBalancer+"\npatches: [{target: {kind: OnionService}, "+
			"patch: '[{op: add, path: /spec/authorizedClients, value: [{name: alice}]}]'}]")
	assert.True(t, result.Failed)
	assert.Contains(t, result.Messages, "only a public backend")
}

func TestABalancedServicesNamesFollowKustomize(t *testing.T) {
	t.Parallel()
	keys := oniontest.Stream(oniontest.KeySecret("shop-tor-secret", oniontest.Key),
		oniontest.KeySecret("shop-tor-obb-1-tor-secret", oniontest.BackendKeys[0]))
	result := oniontest.Build(t, "namePrefix: a-\n", oniontest.Shop("", 1), keys)
	require.Empty(t, result.Messages)
	assert.Contains(t, configNamed(t, result, "a-shop-tor-obb-1")["torrc"], " a-web:8080\n")

	result = oniontest.Build(t, "nameSuffix: -z\n", oniontest.Shop("", 1), keys)
	assert.Len(t, result.Findings, 2, result.Messages)

	result = oniontest.Build(t, "nameSuffix: -z\n", keys, oniontest.Shop("", 1,
		"    template: {spec: {imagePullSecrets: [{name: shop-tor-secret}]}}",
		"privateKeySecret: {name: shop-tor-secret}", "backendKeySecrets: [{name: shop-tor-obb-1-tor-secret}]"))
	require.Empty(t, result.Messages)
	assert.Equal(t, []string{"shop-tor-secret-z/privateKeyFile"},
		oniontest.MountedEntries(deploymentNamed(t, result, "shop-z").Template.Spec))
	spec := rendertest.Get[v1alpha2.OnionService](t, result, "OnionService", "shop-z-tor-obb-1").Spec
	assert.Equal(t, "shop-tor-obb-1-tor-secret-z", spec.PrivateKeySecret.Name)
	assert.Equal(t, "shop-tor-secret-z", spec.Template.Spec.ImagePullSecrets[0].Name)
}

func TestWithoutTheStatusWriterOnlyTheBackendsChildrenAreRendered(t *testing.T) {
	t.Parallel()
	result := rendertest.Render(t, oniontest.Stream(oniontest.Shop(oniontest.ShopPins, 1), oniontest.Backend),
		oniontest.WithBalancer+"\nstatusWriter: {enabled: false}")
	require.Empty(t, result.Messages)
	assert.NotContains(t, result.Output, "tor.k8s.torproject.org")
	assert.NotNil(t, result.Find("Deployment", "shop-tor-obb-1-tor-daemon"))
}

func TestTheFrontsAndBackendsScriptsHoldNothingThatFluxWouldSubstitute(t *testing.T) {
	t.Parallel()
	result := oniontest.RenderWeb(t, oniontest.Shop(oniontest.ShopPins, 1))
	require.Contains(t, result.Output, "kill -HUP")
	assert.NotRegexp(t, `\$[{$]`, result.Output)
}
