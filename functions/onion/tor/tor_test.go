package tor_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/precast-krm/precast/internal/testing/oniontest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
	"github.com/precast-krm/precast/internal/testing/sealtest"
)

func TestTorErrors(t *testing.T) {
	t.Parallel()
	const control = "control: {enable: true, secretRef: [{name: pw, key: k}], "
	for spec, message := range map[string]string{
		"replica: 2":           "spec.replica: unknown field",
		"replicas: -1":         "spec.replicas: the number of pods cannot be negative",
		"serviceMonitor: true": "set spec.metrics.enable",

		"client: {socks: {port: 70000}}":                          "spec.client.socks.port: a port from 1 to 65535",
		"metrics: {enable: true, port: 9050}":                     "spec.client.socks.port: spec.metrics has port 9050 too",
		"client: {socks: {address: ['0.0.0.0:1\nUser root']}}":    "spec.client.socks.address[0]",
		"client: {socks: {flags: [IsolateDestAdr]}}":              `unknown flag "IsolateDestAdr"`,
		`client: {socks: {policy: ["accept *\nControlPort 1"]}}`:  "spec.client.socks.policy[0]",
		"client: {socks: {policy: [accept 10.0.0.0/33]}}":         "is not a rule",
		"client: {socks: {policy: [accept6 10.0.0.0/8]}}":         "is not a rule",
		"client: {socks: {policy: ['']}}":                         "is not a rule",
		"client: {trans: {enable: true}, transproxytype: TPROXY}": "TPROXY needs privileges",
		"client: {dns: {enable: true, policy: [reject 10.0.0.1]}, socks: {enable: true, policy: [reject 10.0.0.2]}}": "" +
			"spec.client.socks.policy: tor has one policy for all client ports",
		"{client: {dns: {enable: true}}, template: {spec: {hostNetwork: true}}}": "only root may open port 53",
		"metrics: {enable: true, address: [10.0.0.1, 10.0.0.2]}":                 "metrics on one address",

		"server: {enable: true}":                                            "spec.server: this gives the Service a port",
		"{server: {enable: true}, config: ORPort 19999}":                    "set `ORPort 9999`",
		"{server: {enable: true, policy: [reject *]}, config: ORPort 9999}": "spec.server.policy: this has no effect",

		control + "policy: [reject *]}":                            "tor has no policy for its control port",
		control + "flags: [IsolateDestAddr]}":                      "only client ports take flags",
		"control: {secret: [hunter2]}":                             "spec.control.secret: anyone who can read",
		"control: {enable: true, secretRef: [{name: pw}]}":         "spec.control.secretRef[0].key",
		"config: hashedcontrol 16:hunter2":                         "spec.config: line 1: HashedControlPassword would",
		"extraArgs: [--HashedControlPassword, '16:hunter2']":       "spec.extraArgs[0]",
		"extraArgs: [--quiet, --RunAsDaemon, '1']":                 "spec.extraArgs[1]",
		"extraArgs: [-f, /torrc]":                                  "name the file in spec.configMapKeyRef",
		"configMapKeyRef: [{name: A, key: b}]":                     "spec.configMapKeyRef[0].name",
		"configMapKeyRef: [{name: a, key: ../b}]":                  "spec.configMapKeyRef[0].key",
		"template: {spec: {containers: [{name: tor, args: [x]}]}}": "spec.template.spec.containers[0].args",
	} {
		result := oniontest.RenderWeb(t, oniontest.SiteTor(spec))
		assert.Equal(t, 1, strings.Count(result.Messages, ": error: "), "%s\n%s", spec, result.Messages)
		assert.Contains(t, result.Messages, message)
		assert.NotContains(t, result.Messages, "hunter2")
	}
}

func TestTorsNameLimitDependsOnMetrics(t *testing.T) {
	t.Parallel()
	const metrics = "metrics: {enable: true}"
	assert.Empty(t, oniontest.RenderWeb(t, oniontest.TorNamed(strings.Repeat("a", 55), oniontest.ClosedSocks)).Messages)
	oniontest.AssertOnly(t, oniontest.RenderWeb(t, oniontest.TorNamed(strings.Repeat("a", 56), oniontest.ClosedSocks)),
		"error", "use at most 55")
	oniontest.AssertOnly(t, oniontest.RenderWeb(t,
		oniontest.TorNamed(strings.Repeat("a", 48), oniontest.ClosedSocks, metrics)), "error", "use at most 47")
}

func TestAChangedTorrcReplacesTorsPod(t *testing.T) {
	t.Parallel()
	before := oniontest.DeploymentOf(t, oniontest.RenderWeb(t, oniontest.SiteTor())).Spec.Template
	for _, spec := range []string{oniontest.ClosedSocks, "config: StrictNodes 1", "extraArgs: [--StrictNodes, '1']"} {
		assert.NotEqual(t, before, oniontest.DeploymentOf(t, oniontest.RenderWeb(t, oniontest.SiteTor(spec))).Spec.Template,
			spec)
	}
}

func TestOnlyOneTorAtATimeUsesAClaim(t *testing.T) {
	t.Parallel()
	const state = "template: {spec: {volumes: [{name: tor-data, persistentVolumeClaim: {claimName: state}}]}}"
	strategy := oniontest.DeploymentOf(t, oniontest.RenderWeb(t, oniontest.SiteTor(state))).Spec.Strategy
	assert.Equal(t, "0", strategy.RollingUpdate.MaxSurge.String())
	oniontest.AssertOnly(t, oniontest.RenderWeb(t, oniontest.SiteTor(oniontest.ClosedSocks, state, "replicas: 2")),
		"error", "only one tor")
	oniontest.AssertOnly(t, oniontest.RenderWeb(t, oniontest.Shop(oniontest.ShopPins, 2, "    "+state)), "error",
		"spec.template.spec.template.spec.volumes")
}

func TestControlPasswords(t *testing.T) {
	t.Parallel()
	control := func(refs string) string {
		return oniontest.SiteTor(oniontest.ClosedSocks, "control: {enable: true, secretRef: ["+refs+"]}")
	}
	passwords := oniontest.Secret("pw", "", `stringData: {a: hunter2, empty: "\n"}`)

	result := oniontest.RenderWeb(t, control("{name: pw, key: absent, optional: true}, {name: pw, key: a}"), passwords)
	require.Empty(t, result.Messages)
	assert.Equal(t, []string{"pw/absent", "pw/a"}, oniontest.MountedEntries(oniontest.PodOf(t, result)))
	assert.Equal(t, []string{"start", "1"}, oniontest.PodOf(t, result).Containers[0].Args)
	assert.Equal(t, 1, strings.Count(result.Output, "hunter2"), "only the user's own Secret has it")
	assert.NotContains(t, result.Output, "16:")

	result = oniontest.RenderWeb(t, control(""),
		oniontest.Secret("site-tor-secret", "", "stringData: {control: a, other: b}"))
	require.Empty(t, result.Messages)
	assert.Equal(t, []string{"site-tor-secret/control"}, oniontest.MountedEntries(oniontest.PodOf(t, result)))

	assert.Empty(t, oniontest.RenderWeb(t, control("")).Messages, "the start script insists on it")
	oniontest.AssertOnly(t, oniontest.RenderWeb(t, control(""),
		oniontest.Secret("site-tor-secret", "", oniontest.KeyData)), "error", "has no entry control")
	oniontest.AssertOnly(t, oniontest.RenderWeb(t, control("{name: pw, key: absent}"), passwords), "error",
		"has no entry absent")
	oniontest.AssertOnly(t, oniontest.RenderWeb(t, control("{name: pw, key: a}"), passwords+"immutable: true\n"), "error",
		"is immutable")
	oniontest.AssertOnly(t, oniontest.RenderWeb(t, control("{name: pw, key: empty}"), passwords), "error", "is empty")
}

// renderFetchedPassword renders a Tor whose password is in a parameter. value is YAML.
func renderFetchedPassword(t *testing.T, value string) rendertest.Result {
	t.Helper()
	return rendertest.Render(t,
		oniontest.Stream(oniontest.SiteTor(oniontest.ClosedSocks, "control: {enable: true}"),
			oniontest.Secret("site-tor-secret", "", "stringData: {control: ref+awsssm://tor/control}")),
		"ssm: {parametersFile: parameters.yaml}\nsealing: {certificateFile: cert.pem}",
		rendertest.File{Path: "parameters.yaml", Text: "[{Name: /tor/control, Value: " + value + "}]"},
		rendertest.File{Path: "cert.pem", Text: sealtest.Shared().Certificate})
}

func TestAFetchedPasswordMustNotBeEmpty(t *testing.T) {
	t.Parallel()
	result := renderFetchedPassword(t, `"\n"`)
	assert.True(t, result.Failed)
	assert.Contains(t, result.Messages, "the entry control is empty")
}

func TestADefaultPasswordWithASuffixMustBeNamed(t *testing.T) {
	t.Parallel()
	password := oniontest.Secret("site-tor-secret", "", "stringData: {control: a}")
	byDefault := oniontest.SiteTor(oniontest.ClosedSocks, "control: {enable: true}")
	assert.Empty(t, oniontest.Build(t, "namePrefix: a-\n", byDefault, password).Messages)

	result := oniontest.Build(t, "nameSuffix: -z\n", byDefault, password)
	oniontest.AssertOnly(t, result, "error", "spec.control.secretRef[0].name: the default Secret does not follow")

	named := oniontest.SiteTor(oniontest.ClosedSocks,
		"control: {enable: true, secretRef: [{name: site-tor-secret, key: control}]}")
	assert.Empty(t, oniontest.Build(t, "nameSuffix: -z\n", named, password).Messages)
}

func TestAControlPasswordMayComeFromParameterStore(t *testing.T) {
	t.Parallel()
	result := renderFetchedPassword(t, "hunter2")
	require.False(t, result.Failed, result.Messages)
	assert.NotNil(t, result.Find("SealedSecret", "site-tor-secret"))
	assert.Equal(t, []string{"site-tor-secret/control"}, oniontest.MountedEntries(oniontest.PodOf(t, result)))
	assert.NotContains(t, result.Output+result.Messages, "hunter2")
}

func TestAnIncludedFileMustExistUnlessItIsOptional(t *testing.T) {
	t.Parallel()
	const parts = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: parts, namespace: web}\ndata: {a: StrictNodes 1}\n"
	including := func(refs string) rendertest.Result {
		return oniontest.RenderWeb(t, oniontest.SiteTor(oniontest.ClosedSocks, "configMapKeyRef: ["+refs+"]"), parts)
	}
	assert.Empty(t, including("{name: parts, key: a}, {name: parts, key: b, optional: true}").Messages)
	oniontest.AssertOnly(t, including("{name: parts, key: b}"), "error", "has no entry b")
}

func TestTorsNamesFollowKustomize(t *testing.T) {
	t.Parallel()
	result := oniontest.Build(t, `nameSuffix: -z
secretGenerator: [{name: pw, namespace: web, literals: [k=v]}]
configMapGenerator: [{name: parts, namespace: web, literals: [k=StrictNodes 1]}]`,
		oniontest.SiteTor(oniontest.ClosedSocks, "control: {enable: true, secretRef: [{name: pw, key: k}]}",
			"configMapKeyRef: [{name: parts, key: k}]", "template: {spec: {imagePullSecrets: [{name: pw}]}}"))
	require.Empty(t, result.Messages)
	pod := rendertest.Get[appsv1.Deployment](t, result, "Deployment", "site-z-tor-daemon").Spec.Template.Spec
	last := len(pod.Volumes) - 1
	assert.Regexp(t, `^pw-z-\w{10}$`, pod.ImagePullSecrets[0].Name)
	assert.Regexp(t, `^pw-z-\w{10}$`, pod.Volumes[last-1].Projected.Sources[0].Secret.Name)
	assert.Regexp(t, `^parts-z-\w{10}$`, pod.Volumes[last].Projected.Sources[0].ConfigMap.Name)
}
