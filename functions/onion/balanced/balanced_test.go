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
	annotated := "precast.dev/backend-addresses: ',," + string(backendKeys[2].Address()) + "'"
	result := renderWeb(t, shop(annotated, 3), keySecret("shop-tor-secret", key),
		keySecret("shop-tor-obb-1-tor-secret", backendKeys[0]),
		sealedSecret("shop-tor-obb-2-tor-secret", pinOf(backendKeys[1]), "encryptedData: {privateKeyFile: AgA=}"))
	require.Empty(t, result.Messages)

	var instances string
	for i, k := range backendKeys {
		name := fmt.Sprint("shop-tor-obb-", i+1)
		instances += fmt.Sprintf("  - name: %s\n    address: %s\n", name, k.Address())
		assert.Equal(t, "MasterOnionAddress "+string(key.Address())+"\n", configNamed(t, result, name)["ob_config"])
		pod := deploymentNamed(t, result, name).Template.Spec
		assert.Contains(t, pod.Containers[0].Args, string(k.Address()))
		assert.Equal(t, []string{name + "-tor-secret/privateKeyFile"}, mountedEntries(pod))
	}
	_, listed, _ := strings.Cut(configNamed(t, result, "shop")["config.yaml"], "instances:\n")
	assert.Equal(t, instances, listed)

	front := deploymentNamed(t, result, "shop").Template.Spec
	assert.Equal(t, []string{"start", string(key.Address())}, front.Containers[1].Args)
	assert.Equal(t, []string{"shop-tor-secret/privateKeyFile"}, mountedEntries(front))
	for _, mount := range front.Containers[0].VolumeMounts {
		assert.NotEqual(t, "tor-key", mount.Name, "the front's tor needs no key")
	}
}

func TestBackendsKeepTheirOldPodsForDifferentTimes(t *testing.T) {
	t.Parallel()
	for annotation, step := range map[string]int32{"": 120, ", precast.dev/overlap-seconds: '700'": 700} {
		result := renderWeb(t, shop(shopPins+annotation, 3))
		require.Empty(t, result.Messages)
		for number := int32(1); number <= 3; number++ {
			spec := deploymentNamed(t, result, fmt.Sprint("shop-tor-obb-", number))
			assert.Equal(t, number*step, spec.MinReadySeconds)
			assert.Greater(t, *spec.ProgressDeadlineSeconds, spec.MinReadySeconds)
			assert.Equal(t, "1", spec.Strategy.RollingUpdate.MaxSurge.String())
			assert.Equal(t, "0", spec.Strategy.RollingUpdate.MaxUnavailable.String())
		}
	}
	result := renderWeb(t, site(pin+public+", precast.dev/overlap-seconds: '60'", oneRule))
	assertOnly(t, result, "error", "only a public backend")
}

func TestAnotherBackendReplacesOnlyTheFrontsPod(t *testing.T) {
	t.Parallel()
	two, three := renderWeb(t, shop(shopPins, 2)), renderWeb(t, shop(shopPins, 3))
	assert.NotEqual(t, deploymentNamed(t, two, "shop").Template, deploymentNamed(t, three, "shop").Template)
	assert.Equal(t, deploymentNamed(t, two, "shop-tor-obb-2"), deploymentNamed(t, three, "shop-tor-obb-2"))
}

func TestBalancedErrorsComeOnceAndNameTheParentsField(t *testing.T) {
	t.Parallel()
	const public = "Onionbalance has no client authorization"
	a, b := backendKeys[0], backendKeys[1]
	for message, input := range map[string]string{
		"spec.backends: a number from 1 to 8": shop(shopPins, 9),
		"spec.version: tor supports only":     shop(shopPins, 2, "version: 2"),
		"use at most 37":                      strings.Replace(shop(shopPins, 2), "shop", strings.Repeat("a", 38), 1),

		"private]: " + public:           shop(shopPins+", precast.dev/private: 'true'", 2),
		"did you mean precast.dev/priv": shop(shopPins+", precast.dev/privat: 'true'", 2),
		":9: error: OnionBalancedService web/shop: spec.template.spec.authorizedClients: " + public: shop(
			shopPins, 2, "    authorizedClients: [{name: alice}]"),
		"authorizedClients: " + public:          shop(shopPins, 2, "    authorizedClients: []"),
		"spec.authorizedClients: unknown field": shop(shopPins, 2, "authorizedClients: [{name: alice}]"),

		"privateKeySecret: backends with one key": shop(shopPins, 2, "    privateKeySecret: {name: a}"),
		"masterOnionAddress: the backends answer": shop(shopPins, 2, "    masterOnionAddress: a.onion"),
		"does not publish the puzzle":             shop(shopPins, 2, "    extraConfig: HiddenServicePoWDefensesEnabled 1"),
		":9: error: OnionBalancedService web/shop: spec.template.spec.extraConfig: line 1: %include": shop(
			shopPins, 2, "    extraConfig: '%include /a'"),
		"two for each backend": shop(
			shopPins, 2, "    extraConfig: HiddenServiceNumIntroductionPoints 5"),
		"spec.template.spec.extraConfig: line 1: User": shop(shopPins, 2, "    extraConfig: User tor"),
		"spec.template.spec.rules[0].backend.service.port: Service web/web has no TCP port 81": strings.Replace(
			shop(shopPins, 2), "8080", "81", 1),
		"spec.template.spec.rule: unknown field": strings.Replace(shop(shopPins, 2), "rules:", "rule:", 1),

		"run `precast keygen shop -n web -o FILE --backends 2`":          shop(backendPins(a, b), 2),
		"run `precast keygen shop -n web -o FILE --backends 2 --from 2`": shop(pin+", "+backendPins(a), 2),
		"obb-2 has the key of OnionService web/shop-tor-obb-1":           shop(pin+", "+backendPins(a, a), 2),
		"obb-2 has the key of OnionBalancedService web/shop":             shop(pin+", "+backendPins(a, key), 2),
		"backend-addresses]: the address is not 56":                      shop(pin+", precast.dev/backend-addresses: a", 1),
		"backend-addresses]: this pins": stream(shop(shopPins, 2),
			sealedSecret("shop-tor-obb-2-tor-secret", otherPin, "encryptedData: {privateKeyFile: AgA=}")),
		"spec.backendKeySecrets[1]: the key in Secret web/b": stream(
			shop(shopPins, 2, "backendKeySecrets: [{}, {name: b}]"), keySecret("b", otherKey)),
		"spec.privateKeySecret: the key in Secret": stream(shop(shopPins, 2), keySecret("shop-tor-secret", otherKey)),

		"overlap-seconds]: \"2m\" is not a number":   shop(shopPins+", precast.dev/overlap-seconds: 2m", 2),
		"balancerTemplate.extraConfig: line 1: Cook": shop(shopPins, 2, "balancerTemplate: {extraConfig: CookieAuthFile /}"),
		"spec.balancerTemplate.spec.containers[0].command": shop(
			shopPins, 2, "balancerTemplate: {spec: {containers: [{name: onionbalance, command: [onionbalance]}]}}"),
	} {
		t.Run(message, func(t *testing.T) { assertOnly(t, renderWeb(t, input), "error", message) })
	}
}

func TestAFetchedKeyMustMatchItsPin(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"shop-tor-secret", "shop-tor-obb-2-tor-secret"} {
		stored := secret(name, "", "stringData: {privateKeyFile: 'ref+awsssm://key?decode=base64'}")
		result := rendertest.Render(t, stream(shop(shopPins, 2), backend, stored),
			withBalancer+"\nssm: {parametersFile: parameters.yaml}\nsealing: {certificateFile: cert.pem}",
			rendertest.File{Path: "cert.pem", Text: sealtest.Shared().Certificate},
			rendertest.File{
				Path: "parameters.yaml",
				Text: "[{Name: /key, Value: " + base64.StdEncoding.EncodeToString(otherKey.File()) + "}]",
			})
		assert.Equal(t, 1, strings.Count(result.Messages, ": error: "), result.Messages)
		assert.Contains(t, result.Messages, "Secret web/"+name+": stringData[privateKeyFile]: ")
	}
}

func TestAWarningAboutTheBackendsComesOnce(t *testing.T) {
	t.Parallel()
	result := rendertest.Render(t, shop(shopPins, 3), withBalancer)
	assertOnly(t, result, "warning", "web/shop: spec.template.spec.rules[0].backend.service.name: Service web/web is not")
}

func TestTheBalancerNeedsAnImage(t *testing.T) {
	t.Parallel()
	assertOnly(t, rendertest.Render(t, stream(shop(shopPins, 1), backend), "strict: true"), "error", "onion.balancerImage")

	own := shop(shopPins, 1, "balancerTemplate: {spec: {containers: [{name: onionbalance, image: mine}]}}")
	front := deploymentNamed(t, rendertest.Render(t, stream(own, backend), "strict: true"), "shop")
	assert.Equal(t, "mine", front.Template.Spec.Containers[1].Image)
}

func TestAPatchCannotMakeABalancedServiceLookPrivate(t *testing.T) {
	t.Parallel()
	const patch = "patches: [{target: {kind: OnionBalancedService}, " +
		"patch: '{apiVersion: v1, kind: Any, metadata: {name: any}, spec: {template: {spec: {serviceMonitor: true}}}}'}]"
	assertOnly(t, build(t, patch, shop(shopPins, 1, "    authorizedClients:")), "error", "the list is empty")

	result := rendertest.Render(t, stream(shop(shopPins, 2), backend),
		withBalancer+"\npatches: [{target: {kind: OnionService}, "+
			"patch: '[{op: add, path: /spec/authorizedClients, value: [{name: alice}]}]'}]")
	assert.True(t, result.Failed)
	assert.Contains(t, result.Messages, "only a public backend")
}

func TestABalancedServicesNamesFollowKustomize(t *testing.T) {
	t.Parallel()
	keys := stream(keySecret("shop-tor-secret", key), keySecret("shop-tor-obb-1-tor-secret", backendKeys[0]))
	result := build(t, "namePrefix: a-\n", shop("", 1), keys)
	require.Empty(t, result.Messages)
	assert.Contains(t, configNamed(t, result, "a-shop-tor-obb-1")["torrc"], " a-web:8080\n")

	result = build(t, "nameSuffix: -z\n", shop("", 1), keys)
	assert.Len(t, result.Findings, 2, result.Messages)

	result = build(t, "nameSuffix: -z\n", keys, shop("", 1,
		"    template: {spec: {imagePullSecrets: [{name: shop-tor-secret}]}}",
		"privateKeySecret: {name: shop-tor-secret}", "backendKeySecrets: [{name: shop-tor-obb-1-tor-secret}]"))
	require.Empty(t, result.Messages)
	assert.Equal(t, []string{"shop-tor-secret-z/privateKeyFile"},
		mountedEntries(deploymentNamed(t, result, "shop-z").Template.Spec))
	spec := rendertest.Get[v1alpha2.OnionService](t, result, "OnionService", "shop-z-tor-obb-1").Spec
	assert.Equal(t, "shop-tor-obb-1-tor-secret-z", spec.PrivateKeySecret.Name)
	assert.Equal(t, "shop-tor-secret-z", spec.Template.Spec.ImagePullSecrets[0].Name)
}

func TestWithoutTheStatusWriterOnlyTheBackendsChildrenAreRendered(t *testing.T) {
	t.Parallel()
	result := rendertest.Render(t, stream(shop(shopPins, 1), backend), withBalancer+"\nstatusWriter: {enabled: false}")
	require.Empty(t, result.Messages)
	assert.NotContains(t, result.Output, "tor.k8s.torproject.org")
	assert.NotNil(t, result.Find("Deployment", "shop-tor-obb-1-tor-daemon"))
}

func TestTheFrontsAndBackendsScriptsHoldNothingThatFluxWouldSubstitute(t *testing.T) {
	t.Parallel()
	result := renderWeb(t, shop(shopPins, 1))
	require.Contains(t, result.Output, "kill -HUP")
	assert.NotRegexp(t, `\$[{$]`, result.Output)
}
