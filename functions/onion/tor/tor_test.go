package tor_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/testing/rendertest"
	"github.com/precast-krm/precast/internal/testing/sealtest"
)

func TestTorsTorrc(t *testing.T) {
	t.Parallel()
	const socks = "SocksPort 0.0.0.0:9050\nSocksPort [::]:9050\n"
	for spec, want := range map[string]string{
		"{}":                               socks,
		"client: {socks: {enable: false}}": "SocksPort 0\n",
		"client: {socks: {port: 1080, address: ['[::1]', '::1'], flags: ['IsolateDestAddr,NoIPv6Traffic']}}": "" +
			"SocksPort [::1]:1080 IsolateDestAddr NoIPv6Traffic\n",
		"client: {socks: {policy: [accept 0.0.0.0/0, 'accept ::/0']}}": socks,
		"client: {socks: {policy: [accept 10.0.0.0/8]}}":               socks + "SocksPolicy accept 10.0.0.0/8,reject *\n",
		"client: {socks: {policy: ['reject fd00::/8, reject private']}}": socks +
			"SocksPolicy reject [fd00::]/8,reject private:*\n",
		"client: {socks: {policy: ['reject6 *', 'accept *:*']}}": socks + "SocksPolicy reject *6,accept *\n",
		"client: {httptunnel: {enable: true, address: [0.0.0.0], policy: [reject 10.1.2.3]}}": "" +
			"SocksPort 0\nHTTPTunnelPort 0.0.0.0:8080\nSocksPolicy reject 10.1.2.3\n",
		"{client: {socks: {enable: false}}, config: SocksPort unix:/run/tor/socks}": "SocksPort unix:/run/tor/socks\n",
		"metrics: {enable: true}":                       "MetricsPortPolicy accept *\nMetricsPort 0.0.0.0:9035\n" + socks,
		"{server: {enable: true}, config: ORPort 9999}": "SocksPort 0\nORPort 9999\n",
		`{config: 'Nickname \', configMapKeyRef: [{name: a, key: b}]}`: socks +
			"Nickname \\\n\n%include /etc/precast/includes\n",
	} {
		result := renderWeb(t, siteTor(spec))
		require.False(t, result.Failed, result.Messages)
		assert.Equal(t, "DataDirectory /var/lib/tor/data\nLog notice stdout\n"+want, withoutTuning(t, result), spec)
	}
}

// withoutTuning returns the torrc without the line that follows from the memory limit.
func withoutTuning(t *testing.T, result rendertest.Result) (torrc string) {
	t.Helper()
	for line := range strings.Lines(configOf(t, result)["torrc"]) {
		if !strings.HasPrefix(line, "MaxMemInQueues ") {
			torrc += line
		}
	}
	return torrc
}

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

		"server: {enable: true}": "spec.server: this never made a relay",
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
		result := renderWeb(t, siteTor(spec))
		assert.Equal(t, 1, strings.Count(result.Messages, ": error: "), "%s\n%s", spec, result.Messages)
		assert.Contains(t, result.Messages, message)
		assert.NotContains(t, result.Messages, "hunter2")
	}
}

func TestTorsNameLimitDependsOnMetrics(t *testing.T) {
	t.Parallel()
	const metrics = "metrics: {enable: true}"
	assert.Empty(t, renderWeb(t, torNamed(strings.Repeat("a", 55), closedSocks)).Messages)
	assertOnly(t, renderWeb(t, torNamed(strings.Repeat("a", 56), closedSocks)), "error", "use at most 55")
	assertOnly(t, renderWeb(t, torNamed(strings.Repeat("a", 48), closedSocks, metrics)), "error", "use at most 47")
}

func TestAnOpenProxyIsANoteEvenWhenStrict(t *testing.T) {
	t.Parallel()
	result := rendertest.Render(t, siteTor(), withBalancer+"\nstrict: true")
	assertOnly(t, result, "note", "spec.client.socks: every pod in the cluster may use this proxy")
	assert.False(t, result.Failed)
	for _, spec := range []string{
		"client: {socks: {policy: ['accept *']}}", "client: {socks: {address: [127.0.0.1]}}", "config: SocksPolicy reject *",
	} {
		assert.Empty(t, renderWeb(t, siteTor(spec)).Messages, spec)
	}
}

func TestAdviceOnTorsConfig(t *testing.T) {
	t.Parallel()
	assertOnly(t, renderWeb(t, siteTor("server: {enable: true}", "config: ORPort 9001")),
		"warning", "the Service gets port 9999")
	assertOnly(t, renderWeb(t, siteTor(closedSocks, "config: HiddenServiceDir /run/tor/service")),
		"note", "nothing guards this onion address")
}

func TestTorsPortsReachItsServices(t *testing.T) {
	t.Parallel()
	result := renderWeb(t,
		siteTor("client: {dns: {enable: true}}", "metrics: {enable: true, port: 9100}", "replicas: 0"))
	ports := func(name string) (described []string) {
		for _, port := range rendertest.Get[corev1.Service](t, result, "Service", name).Spec.Ports {
			described = append(described, fmt.Sprintf("%s %d>%s/%s", port.Name, port.Port, &port.TargetPort, port.Protocol))
		}
		return described
	}
	assert.Equal(t, []string{"metrics 9100>9100/TCP", "dns 53>53/UDP"}, ports("site-tor-svc"))
	assert.Equal(t, []string{"metrics 9035>9100/TCP"}, ports("site-tor-metrics-svc"))
	assert.Equal(t, []corev1.Sysctl{{Name: "net.ipv4.ip_unprivileged_port_start", Value: "53"}},
		podOf(t, result).SecurityContext.Sysctls)
	assert.Equal(t, new(int32(0)), deploymentOf(t, result).Spec.Replicas)

	result = renderWeb(t, siteTor("client: {socks: {enable: false}}"))
	assert.Nil(t, result.Find("Service", "site-tor-svc"), "a Service needs a port")
	assert.Nil(t, deploymentOf(t, result).Spec.Replicas, "an autoscaler may own the number")
}

func TestAChangedTorrcReplacesTorsPod(t *testing.T) {
	t.Parallel()
	before := deploymentOf(t, renderWeb(t, siteTor())).Spec.Template
	for _, spec := range []string{closedSocks, "config: StrictNodes 1", "extraArgs: [--StrictNodes, '1']"} {
		assert.NotEqual(t, before, deploymentOf(t, renderWeb(t, siteTor(spec))).Spec.Template, spec)
	}
}

func TestOnlyOneTorAtATimeUsesAClaim(t *testing.T) {
	t.Parallel()
	const state = "template: {spec: {volumes: [{name: tor-data, persistentVolumeClaim: {claimName: state}}]}}"
	strategy := deploymentOf(t, renderWeb(t, siteTor(state))).Spec.Strategy
	assert.Equal(t, "0", strategy.RollingUpdate.MaxSurge.String())
	assertOnly(t, renderWeb(t, siteTor(closedSocks, state, "replicas: 2")), "error", "only one tor")
	assertOnly(t, renderWeb(t, shop(shopPins, 2, "    "+state)), "error", "spec.template.spec.template.spec.volumes")
}

func TestControlPasswords(t *testing.T) {
	t.Parallel()
	control := func(refs string) string {
		return siteTor(closedSocks, "control: {enable: true, secretRef: ["+refs+"]}")
	}
	passwords := secret("pw", "", `stringData: {a: hunter2, empty: "\n"}`)

	result := renderWeb(t, control("{name: pw, key: absent, optional: true}, {name: pw, key: a}"), passwords)
	require.Empty(t, result.Messages)
	assert.Equal(t, []string{"pw/absent", "pw/a"}, mountedEntries(podOf(t, result)))
	assert.Equal(t, []string{"start", "1"}, podOf(t, result).Containers[0].Args)
	assert.Equal(t, 1, strings.Count(result.Output, "hunter2"), "only the user's own Secret has it")
	assert.NotContains(t, result.Output, "16:")

	result = renderWeb(t, control(""), secret("site-tor-secret", "", "stringData: {control: a, other: b}"))
	require.Empty(t, result.Messages)
	assert.Equal(t, []string{"site-tor-secret/control"}, mountedEntries(podOf(t, result)))

	assertOnly(t, renderWeb(t, control("")), "warning", "site-tor-secret, which is not in the input")
	assertOnly(t, renderWeb(t, control(""), secret("site-tor-secret", "", keyData)), "error", "has no entry control")
	assertOnly(t, renderWeb(t, control("{name: pw, key: absent}"), passwords), "error", "has no entry absent")
	assertOnly(t, renderWeb(t, control("{name: pw, key: a}"), passwords+"immutable: true\n"), "error", "is immutable")
	assertOnly(t, renderWeb(t, control("{name: pw, key: empty}"), passwords), "error", "is empty")
}

func TestAControlPasswordMayComeFromParameterStore(t *testing.T) {
	t.Parallel()
	result := rendertest.Render(t,
		stream(siteTor(closedSocks, "control: {enable: true}"),
			secret("site-tor-secret", "", "stringData: {control: ref+awsssm://tor/control}")),
		withBalancer+"\nssm: {parametersFile: parameters.yaml}\nsealing: {certificateFile: cert.pem}",
		rendertest.File{Path: "parameters.yaml", Text: "[{Name: /tor/control, Value: hunter2}]"},
		rendertest.File{Path: "cert.pem", Text: sealtest.Shared().Certificate})
	require.False(t, result.Failed, result.Messages)
	assert.NotNil(t, result.Find("SealedSecret", "site-tor-secret"))
	assert.Equal(t, []string{"site-tor-secret/control"}, mountedEntries(podOf(t, result)))
	assert.NotContains(t, result.Output+result.Messages, "hunter2")
}

func TestAnIncludedFileMustExistUnlessItIsOptional(t *testing.T) {
	t.Parallel()
	const parts = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: parts, namespace: web}\ndata: {a: StrictNodes 1}\n"
	including := func(refs string) rendertest.Result {
		return renderWeb(t, siteTor(closedSocks, "configMapKeyRef: ["+refs+"]"), parts)
	}
	assert.Empty(t, including("{name: parts, key: a}, {name: parts, key: b, optional: true}").Messages)
	assertOnly(t, including("{name: parts, key: b}"), "error", "has no entry b")
}

func TestTorsNamesFollowKustomize(t *testing.T) {
	t.Parallel()
	result := build(t, `nameSuffix: -z
secretGenerator: [{name: pw, namespace: web, literals: [k=v]}]
configMapGenerator: [{name: parts, namespace: web, literals: [k=StrictNodes 1]}]`,
		siteTor(closedSocks, "control: {enable: true, secretRef: [{name: pw, key: k}]}",
			"configMapKeyRef: [{name: parts, key: k}]", "template: {spec: {imagePullSecrets: [{name: pw}]}}"))
	require.Empty(t, result.Messages)
	pod := rendertest.Get[appsv1.Deployment](t, result, "Deployment", "site-z-tor-daemon").Spec.Template.Spec
	last := len(pod.Volumes) - 1
	assert.Regexp(t, `^pw-z-\w{10}$`, pod.ImagePullSecrets[0].Name)
	assert.Regexp(t, `^pw-z-\w{10}$`, pod.Volumes[last-1].Projected.Sources[0].Secret.Name)
	assert.Regexp(t, `^parts-z-\w{10}$`, pod.Volumes[last].Projected.Sources[0].ConfigMap.Name)
}
