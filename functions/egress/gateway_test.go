package egress_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

const writerDisabled = "statusWriter: {enabled: false}"

func podTemplate(t *testing.T, result rendertest.Result, name string) corev1.PodTemplateSpec {
	t.Helper()
	return rendertest.Get[appsv1.Deployment](t, result, "Deployment", name).Spec.Template
}

func TestTheStatusWriterOwnsTheHijackLabel(t *testing.T) {
	t.Parallel()
	// Not even the parent's own label may reach the Service.
	result := mustRender(t, externalService("api\n  labels: {egress.monzo.com/hijack-dns: \"true\"}", "hijackDns: true"),
		"")
	assert.NotContains(t, result.Find("Service", "api").Labels, api.HijackLabel)
	assert.NotNil(t, result.Find("ExternalService", "api"))
	requireFinding(t, result, "")
}

func TestWithoutTheStatusWriterTheHijackLabelFollowsTheSpec(t *testing.T) {
	t.Parallel()
	for value, finding := range map[string]string{
		"true":  "warning: spec.hijackDns: with the status writer disabled",
		"false": "",
	} {
		result := mustRender(t, externalService("api", "hijackDns: "+value), writerDisabled)
		assert.Equal(t, value, result.Find("Service", "api").Labels[api.HijackLabel])
		assert.Nil(t, result.Find("ExternalService", "api"), "the parent is local config")
		requireFinding(t, result, finding)
	}
}

func TestGatewaysMayShareAHostThatOnlyOneHijacks(t *testing.T) {
	t.Parallel()
	one := externalService("a", "hijackDns: true") + externalService("b")
	requireFinding(t, rendertest.Render(t, one, ""), "")
	two := one + externalService("c", "hijackDns: true", "dnsName: API.example.com.")
	requireFinding(t, rendertest.Render(t, two, ""), "error: spec.hijackDns: ExternalService a hijacks the same dnsName")
}

func TestAParentsNamespaceDoesNotMoveItsChildren(t *testing.T) {
	t.Parallel()
	result := mustRender(t, externalService("api\n  namespace: shop"), "namespace: web")
	require.Len(t, result.Objects, 6)
	for _, child := range result.Objects[1:] {
		assert.Equal(t, api.DefaultGatewayNamespace, child.ID.Namespace, child.ID.Kind)
	}
}

func TestOnlyAPortNameThatIsTooLongIsShortened(t *testing.T) {
	t.Parallel()
	stem := strings.Repeat("a", 52)
	result := mustRender(t,
		externalService(stem+"-bc", "ports: [{port: 443}, {port: 8443}, {port: 18443, protocol: UDP}]"), "")
	var names []string
	for _, port := range rendertest.Get[corev1.Service](t, result, "Service", stem+"-bc").Spec.Ports {
		names = append(names, port.Name)
	}
	assert.Equal(t, []string{stem + "-bc-tcp-443", stem + "-b-tcp-8443", stem + "-udp-18443"}, names)
}

func TestPodsRollWhenTheirConfigChanges(t *testing.T) {
	t.Parallel()
	template := func(fields ...string) corev1.PodTemplateSpec {
		return podTemplate(t, mustRender(t, externalService("api", fields...), ""), "api")
	}
	assert.NotEqual(t, template(), template("envoyRespectDnsTTL: true"))
	assert.NotEqual(t, template(), template("envoyJsonAdminAccessLogs: true"))
	assert.Equal(t, template(), template("maxReplicas: 20", "hijackDns: true"))
}

func TestDrainingRunsNoProgramThatTheImageMayLack(t *testing.T) {
	t.Parallel()
	for image, hasSleep := range map[string]bool{
		"envoyproxy/envoy:v1.40.2":                           true,
		"mirror.example/envoyproxy/envoy:v1.38-latest":       true,
		"envoyproxy/envoy:distroless-v1.40.2":                false,
		"envoyproxy/envoy-distroless:v1.40.2":                false,
		"mirror.example/envoy:v1.40.2-distroless":            false,
		"envoyproxy/envoy@sha256:" + strings.Repeat("0", 64): false,
	} {
		pod := podTemplate(t, mustRender(t, externalService("api"), "egress: {image: '"+image+"'}"), "api").Spec
		want := &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 25}}
		if hasSleep {
			want = &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"/bin/sleep", "25"}}}
		}
		assert.Equal(t, want, pod.Containers[0].Lifecycle.PreStop, image)
	}
}

func TestAPatchKeepsAPortThatIsBothTCPAndUDP(t *testing.T) {
	t.Parallel()
	const patches = `patches:
- patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: dns},
    spec: {template: {spec: {containers: [{name: gateway, tty: true}]}}}}'
  target: {kind: Deployment}
- patch: '{apiVersion: v1, kind: Service, metadata: {name: dns}, spec: {sessionAffinity: ClientIP}}'
  target: {kind: Service}`
	result := mustRender(t, externalService("dns", "ports: [{port: 53}, {port: 53, protocol: UDP}]"), patches)
	container := podTemplate(t, result, "dns").Spec.Containers[0]
	assert.True(t, container.TTY)
	assert.Len(t, container.Ports, 2)
	assert.Len(t, rendertest.Get[corev1.Service](t, result, "Service", "dns").Spec.Ports, 2)
}

func TestNamesAndHostsStayStringsInTheConfig(t *testing.T) {
	t.Parallel()
	hosts := map[string]string{"null": "no", "on": "0x1f"}
	var input string
	for name, host := range hosts {
		input += externalService("'"+name+"'", "dnsName: '"+host+"'")
	}
	result := mustRender(t, input, "")
	for name, host := range hosts {
		bootstrap := parseBootstrap(t, envoyYAML(t, result, name))
		assert.Equal(t, name, bootstrap.GetNode().GetCluster())
		assert.Equal(t, name+"_TCP_443", bootstrap.GetStaticResources().GetClusters()[0].GetName())
		requireRoutes(t, egressv1.ExternalServiceSpec{DNSName: host}, bootstrap)
	}
}

func TestOnlyOlderEnvoysAreToldOfTheCPULimit(t *testing.T) {
	for image, want := range map[string]bool{
		"envoyproxy/envoy:v1.37.0": true, "envoyproxy/envoy:distroless-v1.39-latest": true,
		"envoyproxy/envoy:v1.40.0": false, "example.com/proxy:stable": false,
	} {
		result := mustRender(t, externalService("api"), "egress: {image: '"+image+"'}")
		args := rendertest.Get[appsv1.Deployment](t, result, "Deployment", "api").Spec.Template.Spec.Containers[0].Args
		assert.Equal(t, want, slices.Contains(args, "--cpuset-threads"), image)
	}
}

func TestListenIPv6CoversEveryPort(t *testing.T) {
	input := externalService("api", "ports: [{port: 443}, {port: 53, protocol: UDP}]")
	config := parseBootstrap(t, envoyYAML(t, mustRender(t, input, "egress: {listenIPv6: true}"), "api"))
	listeners := config.GetStaticResources().GetListeners()
	for _, address := range []*corev3.Address{
		config.GetAdmin().GetAddress(), listeners[0].GetAddress(), listeners[1].GetAddress(),
	} {
		assert.Equal(t, "::", address.GetSocketAddress().GetAddress())
		assert.True(t, address.GetSocketAddress().GetIpv4Compat())
	}
	assert.Empty(t, schemaFaults(config))
}

const syncOptions = "argocd.argoproj.io/sync-options"

func TestWhatClientSideApplyWouldBreakAsksForServerSideApply(t *testing.T) {
	t.Parallel()
	optionsOf := func(name, ports string) string {
		result := mustRender(t, externalService(name, "ports: ["+ports+"]"), "")
		return rendertest.Get[corev1.Service](t, result, "Service", "dns").Annotations[syncOptions]
	}
	const both = "{port: 53}, {port: 53, protocol: UDP}"
	assert.Empty(t, optionsOf("dns", "{port: 53}, {port: 54, protocol: UDP}"))
	assert.Equal(t, "ServerSideApply=true", optionsOf("dns", both))
	assert.Equal(t, "ServerSideApply=true", optionsOf("dns", portRange(150, "TCP")))
	assert.Equal(t, "Prune=false,ServerSideApply=true",
		optionsOf("dns\n  annotations: {"+syncOptions+": Prune=false}", both))
}

func portRange(count int, protocol string) string {
	ports := make([]string, count)
	for i := range ports {
		ports[i] = fmt.Sprintf("{port: %d, protocol: %s}", i+1, protocol)
	}
	return strings.Join(ports, ", ")
}

// The early refusal counts 900 bytes for a port and 100 for an address, and must never refuse what fits.
func TestAPortTakesMoreRoomThanTheEarlyRefusalCounts(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"TCP", "UDP"} {
		for addresses, list := range []string{"[]", `["1::"]`, `["1::", "2::"]`} {
			size := func(ports int) int {
				input := externalService("a", "dnsName: a", "ports: ["+portRange(ports, protocol)+"]", "ipOverride: "+list)
				return len(envoyYAML(t, mustRender(t, input, ""), "a"))
			}
			assert.Greater(t, size(2)-size(1), 900+100*addresses, protocol)
		}
	}
}

func TestATopologyModeAppliesWithoutTheSetting(t *testing.T) {
	t.Parallel()
	annotationsOf := func(fields ...string) map[string]string {
		result := mustRender(t, externalService("a", fields...), "")
		return rendertest.Get[corev1.Service](t, result, "Service", "a").Annotations
	}
	assert.Equal(t, "Auto", annotationsOf("serviceTopologyMode: Auto")[corev1.AnnotationTopologyMode])
	assert.NotContains(t, annotationsOf(), corev1.AnnotationTopologyMode)
}
