package egress_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/testing/rendertest"
)

func TestSpecFindings(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ fields, want string }{
		{`dnsName: ""`, "error: spec.dnsName: is missing"},
		{`dnsName: API.Example.com.`, ""},
		{`dnsName: _sip.my_host.example`, ""},
		{`dnsName: intranet`, ""},
		{`dnsName: 192.0.2.1`, ""},
		{`dnsName: 192.0.2.256`, "error: spec.dnsName: is neither a host name nor an IPv4 address"},
		{`dnsName: 192.0.2.0/24`, "error: spec.dnsName: is neither"},
		{`dnsName: "2001:db8::1"`, "error: spec.dnsName: is an IPv6 address"},
		{`dnsName: 127.0.0.1`, "error: spec.dnsName: would make the gateway connect to itself"},
		{`dnsName: Localhost.`, "error: spec.dnsName: would make the gateway connect to itself"},
		{`dnsName: https://example.com:8443/`, `error: spec.dnsName: is a URL; write only its host, "example.com"`},
		{`dnsName: example.com/path`, "error: spec.dnsName: is neither"},
		{`dnsName: example.com:443`, `error: spec.dnsName: has a port; write "example.com" here, and 443 under ports`},
		{`dnsName: "*.example.com"`, "error: spec.dnsName: is a wildcard"},
		{`dnsName: bücher.example`, "error: spec.dnsName: is neither"},
		{`dnsName: "\u212a.example"`, "error: spec.dnsName: is neither"}, // lower-cases to k
		{`dnsName: .`, "error: spec.dnsName: is neither"},
		{`dnsName: a..example`, "error: spec.dnsName: is neither"},
		{`dnsName: -a.example`, "error: spec.dnsName: is neither"},
		{`dnsName: "a.example\n"`, "error: spec.dnsName: is neither"},
		{`dnsName: a b.example`, "error: spec.dnsName: is neither"},
		{`dnsName: ${HOST}`, "error: spec.dnsName: is neither"},
		{"dnsName: " + strings.Repeat("a", 64) + ".example", "error: spec.dnsName: is neither"},
		{"dnsName: " + strings.Repeat("a.", 127), ""},
		{"dnsName: " + strings.Repeat("a.", 127) + "a", "error: spec.dnsName: is neither"},
		{`dnsName: db.shop.svc.cluster.local`, "error: spec.dnsName: is inside the cluster"},
		{`dnsName: DB.shop.svc.`, "error: spec.dnsName: is inside the cluster"},
		{"dnsName: 192.0.2.1\nhijackDns: true", "error: spec.hijackDns: cannot work"},

		{`ports: []`, "error: spec.ports: there are no ports"},
		{`ports: [{protocol: TCP}]`, "error: spec.ports[0].port: a port from 1 to 65535 is required"},
		{`ports: [{port: 65536}]`, "error: spec.ports[0].port: a port from 1 to 65535 is required"},
		{`ports: [{port: 1}, {port: 65535}]`, ""},
		{`ports: [{port: 53}, {port: 53, protocol: UDP}]`, ""},
		{`ports: [{port: 53}, {port: 53, protocol: TCP}]`, "error: spec.ports[1]: TCP port 53 repeats spec.ports[0]"},
		{`ports: [{port: 1, protocol: SCTP}]`, "error: spec.ports[0].protocol: the gateway cannot proxy SCTP"},
		{`ports: [{port: 1, protocol: tcp}]`, `error: spec.ports[0].protocol: the gateway cannot proxy tcp; use TCP`},

		{`ipOverride: [192.0.2.1, "2001:db8::1"]`, ""},
		{`ipOverride: [example.com]`, `error: spec.ipOverride[0]: "example.com" is not an IP address`},
		{`ipOverride: [192.0.2.01]`, "is not an IP address"},
		{`ipOverride: ["192.0.2.1:443"]`, "is not an IP address"},
		{`ipOverride: ["fe80::1%eth0"]`, "is not an IP address"},
		{`ipOverride: ["::ffff:192.0.2.1%eth0"]`, "is not an IP address"},
		{`ipOverride: [0.0.0.0]`, "error: spec.ipOverride[0]: 0.0.0.0 would make the gateway connect to itself"},
		{`ipOverride: ["2001:db8::1", "2001:DB8:0::1"]`, ""},

		{`minReplicas: 12`, ""},
		{`minReplicas: 0`, "error: spec.minReplicas: is 0"},
		{`maxReplicas: -1`, "error: spec.maxReplicas: is -1"},
		{`minReplicas: 13`, "error: spec.minReplicas: 13 is above maxReplicas (12 by default)"},
		{`maxReplicas: 2`, "error: spec.maxReplicas: 2 is below minReplicas (3 by default)"},
		{"minReplicas: 5\nmaxReplicas: 4", "error: spec.minReplicas: 5 is above maxReplicas (4)"},
		{`targetCPUUtilizationPercentage: 400`, ""},
		{`targetCPUUtilizationPercentage: 0`, "error: spec.targetCPUUtilizationPercentage: is 0"},

		{`resources: {}`, "warning: spec.resources: there is no CPU request"},
		{`resources: {requests: {cpu: 0}, limits: {cpu: 1}}`, "warning: spec.resources: there is no CPU request"},
		{`resources: {limits: {cpu: 1}}`, ""},
		{"resources: {}\nminReplicas: 2\nmaxReplicas: 2", ""},
		{
			`resources: {requests: {cpu: 1001m}, limits: {cpu: 1}}`,
			"error: spec.resources.requests[cpu]: 1001m is above the limit of 1",
		},
		{
			`resources: {requests: {cpu: 0.5}}`,
			`error: spec.resources.requests[cpu]: a custom resource cannot hold a fraction here; write it in quotes, as "0.5"`,
		},
		{`resources: {requests: {cpu: 1, memory: Mi}}`, "error: spec.resources.requests[memory]: must be a quantity"},
		{`resources: {requests: {cpu: 1, memory: lots}}`, "error: spec.resources.requests[memory]: must be a quantity"},
		{`resources: {requests: {cpu: 1}, limits: {cpu: null}}`, ""},
		{`resources: {requests: {cpu: -1}}`, "error: spec.resources.requests[cpu]: is negative"},
		{`resources: {requests: {cpu: 1}, limits: {cpu: "1e999999999"}}`, "error: spec.resources.limits[cpu]: is too large"},
		{`resources: {requests: {cpu: 1, gpu: 1}}`, "error: spec.resources.requests[gpu]: unknown resource"},
		{`resources: {limits: {cpu: 1}, claims: [{name: gpu}]}`, "error: spec.resources.claims"},

		{`envoyLogLevel: DEBUG`, `error: spec.envoyLogLevel: unknown level "DEBUG"`},
		{`envoyLogLevel: off`, "error: spec.envoyLogLevel: must be a string"},
		{`envoyDnsRefreshRateS: -1`, "error: spec.envoyDnsRefreshRateS: is out of range"},
		{`envoyDnsRefreshRateS: 999999999999`, "error: spec.envoyDnsRefreshRateS: is out of range"},
		{`envoyClusterMaxConnections: 0`, "warning: spec.envoyClusterMaxConnections: 0 makes the gateway refuse"},
		{`envoyClusterMaxConnections: 4294967295`, ""},
		{`envoyClusterMaxConnections: 4294967296`, "error: spec.envoyClusterMaxConnections: is out of range"},
		{`serviceTopologyMode: Auto`, ""},
		{"serviceTopologyMode: " + strings.Repeat("a", 254), "error: spec.serviceTopologyMode: is too long"},
	} {
		t.Run(c.fields, func(t *testing.T) {
			t.Parallel()
			requireFinding(t, rendertest.Render(t, externalService("api", strings.Split(c.fields, "\n")...), ""), c.want)
		})
	}
}

func TestNameFindings(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		strings.Repeat("a", 55): "",
		strings.Repeat("a", 56): "error: metadata.name: has 56 characters, " +
			"too many for the label egress.monzo.com/allowed-NAME; use at most 55",
		"api.example": "error: metadata.name: cannot name a Service",
		"3scale":      "error: metadata.name: cannot name a Service",
	} {
		requireFinding(t, rendertest.Render(t, externalService(name), ""), want)
	}
}

func TestAPasswordInAURLIsNotEchoed(t *testing.T) {
	t.Parallel()
	for _, url := range []string{
		"postgres://app:hunter2@db.example/shop", "app:hunter2@db.example",
		"https://hunter2/x@db.example",
	} {
		result := rendertest.Render(t, externalService("db", "dnsName: "+url), "")
		requireFinding(t, result, "write one host alone")
		assert.NotContains(t, result.Messages, "hunter2")
	}
}

func TestAConfigMustFitAConfigMap(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ ports, overrides int }{{300, 20}, {5000, 5000}, {10000, 0}} {
		var ports, overrides []string
		for i := range c.ports {
			ports = append(ports, fmt.Sprintf("{port: %d}", i+1))
		}
		for i := range c.overrides {
			overrides = append(overrides, fmt.Sprintf(`"2001:db8::%x"`, i))
		}
		input := externalService("ftp", "ports: ["+strings.Join(ports, ",")+"]",
			"ipOverride: ["+strings.Join(overrides, ",")+"]")
		requireFinding(t, rendertest.Render(t, input, ""), "error: spec.ports: the Envoy config would not fit a ConfigMap")
	}
}

func TestTopologyFindings(t *testing.T) {
	t.Parallel()
	const on = "egress: {serviceTopology: true}"
	requireFinding(t, rendertest.Render(t, externalService("api", "serviceTopologyMode: None"), on), "")
	requireFinding(t, rendertest.Render(t, externalService("api", "serviceTopologyMode: AUTO"), on),
		`error: spec.serviceTopologyMode: Kubernetes would take the unknown mode "AUTO" for Disabled`)
}

func TestSettingFindings(t *testing.T) {
	t.Parallel()
	digest := "@sha256:" + strings.Repeat("ab", 32)
	for _, c := range []struct{ setting, want string }{
		{`namespace: a.b`, "error: spec.egress.namespace"},

		{`image: envoyproxy/envoy:v1.37.0`, ""},
		{`image: envoyproxy/envoy:v2.0.0`, ""},
		{`image: envoyproxy/envoy:dev`, ""},
		{`image: 10.1.2.3:5000/envoy`, ""},
		{`image: envoyproxy/envoy` + digest, ""},
		{`image: envoyproxy/envoy:v1.36.9`, "error: spec.egress.image: the tag shows Envoy 1.36"},
		{`image: envoyproxy/envoy:v1.9.0` + digest, "error: spec.egress.image: the tag shows Envoy 1.9"},
		{`image: envoyproxy/envoy:distroless-v1.31-latest`, "error: spec.egress.image: the tag shows Envoy 1.31"},
		{`image: registry.example:5000/envoy-contrib:1.31`, "error: spec.egress.image: the tag shows Envoy 1.31"},
		{`image: registry.example/proxy:v1.2.3`, "warning: spec.egress.image: if the tag means Envoy 1.2"},
		{`image: "envoy:v1.40.2 "`, "is not an image reference"},
		{`image: https://registry.example/envoy`, "is not an image reference"},

		{`nodeSelector: {pool: ""}`, ""},
		{`nodeSelector: {a/b/c: x}`, "is not a label key"},
		{`nodeSelector: {pool: a b}`, "is not a label value"},

		{`tolerations: [{operator: Exists}]`, ""},
		{`tolerations: [{key: a, operator: Gt, value: "1"}]`, ""},

		{`topologySpread: {zone: {topologyKey: a b}}`, "error: spec.egress.topologySpread.zone.topologyKey"},
		{
			`topologySpread: {hostname: {whenUnsatisfiable: Never}}`,
			"error: spec.egress.topologySpread.hostname.whenUnsatisfiable",
		},
	} {
		t.Run(c.setting, func(t *testing.T) {
			t.Parallel()
			result := rendertest.Render(t, externalService("api"), "egress:\n  "+c.setting)
			requireFinding(t, result, c.want)
			assert.True(t, c.want == "" || strings.HasPrefix(result.Messages, "precast.yaml:6: "), result.Messages)
		})
	}
}

func TestClientLabelWarning(t *testing.T) {
	t.Parallel()
	const (
		wrong = "labels: {egress.monzo.com/allowed-gateway: api}"
		cure  = `[egress.monzo.com/allowed-gateway]: no gateway admits this label; ` +
			`label the pods egress.monzo.com/allowed-api: "true"`
		inMetadata = "warning: metadata.labels" + cure
		inTemplate = "warning: spec.template.metadata.labels" + cure
	)
	for _, c := range []struct{ apiVersion, kind, metadata, template, want string }{
		{"v1", "Pod", wrong, "", inMetadata},
		{"apps/v1", "Deployment", "", wrong, inTemplate},
		{"apps/v1", "Deployment", wrong, wrong, inTemplate},
		{"apps/v1", "StatefulSet", wrong, "labels: {app: a}", inMetadata},
		{"argoproj.io/v1alpha1", "Rollout", "", wrong, inTemplate},
		{"v1", "Service", wrong, "", ""},
		{"v1", "Pod", `labels: {egress.monzo.com/allowed-gateway: "true"}`, "", ""},
		{"v1", "Pod", `labels: {egress.monzo.com/allowed-api: "true"}`, "", ""},
	} {
		input := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: client\n  %s\n", c.apiVersion, c.kind, c.metadata)
		if c.template != "" {
			input += "spec: {template: {metadata: {" + c.template + "}}}\n"
		}
		requireFinding(t, rendertest.Render(t, input, ""), c.want)
	}
}
