package service_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/testing/oniontest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

func ruleTo(service string) string {
	return "rules: [{port: {number: 80}, backend: {service: {" + service + "}}}]"
}

func rulesOn(ports ...string) string {
	const backend = "}, backend: {service: {name: web, port: {name: http}}}}"
	return "rules: [{port: {" + strings.Join(ports, backend+", {port: {") + backend + "]"
}

func otherService(name, namespace, spec string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Service\nmetadata: {name: %s, namespace: %s}\nspec: {%s}\n", name, namespace,
		spec)
}

func TestBackends(t *testing.T) {
	t.Parallel()
	others := oniontest.Stream(
		otherService("web", "dev", "ports: [{name: http, port: 81}]"),
		otherService("unix", "web", "ports: [{port: 82}]"),
		otherService("pods", "web", "clusterIP: None, selector: {app: a}"),
		otherService("outside", "web", "type: ExternalName, externalName: example.com"))
	for service, want := range map[string]struct{ target, listed, warning string }{
		"name: web, port: {name: http}":                 {"web:8080", "web:8080", ""},
		"name: web, port: {name: old, number: 8080}":    {"web:8080", "web:8080", ""},
		"name: web, namespace: web, port: {name: http}": {"web:8080", "web:8080", ""},
		"name: web, namespace: dev, port: {name: http}": {"web.dev.svc:81", "web.dev:81", ""},
		"name: unix, port: {number: 82}":                {"UNIX:82", "unix:82", ""},
		"name: absent, port: {number: 1}":               {"absent:1", "absent:1", "Service web/absent is not in the input"},
		"name: pods, port: {number: 2}":                 {"site-tor-to-7f39b5f3:2", "site-tor-to-7f39b5f3:2", ""},
		"name: outside, port: {number: 3}":              {"outside:3", "outside:3", ""},
	} {
		t.Run(service, func(t *testing.T) {
			result := oniontest.RenderWeb(t, oniontest.Site(oniontest.Pin+oniontest.Public, ruleTo(service)), others)
			if want.warning == "" {
				assert.Empty(t, result.Messages)
			} else {
				oniontest.AssertOnly(t, result, "warning", want.warning)
			}
			assert.Contains(t, oniontest.ConfigOf(t, result)["torrc"], "\nHiddenServicePort 80 "+want.target+"\n")
			assert.Equal(t, want.listed, oniontest.DeploymentOf(t, result).Annotations[api.BackendsAnnotation])
		})
	}
}

func TestEachHostIsLookedUpOnceUnlessTheTemplateGivesItsAddress(t *testing.T) {
	t.Parallel()
	var rules []string
	for i, service := range []string{"web", "web", "web, namespace: dev", "outside", "sidecar"} {
		rules = append(rules,
			fmt.Sprintf("{port: {number: %d}, backend: {service: {name: %s, port: {number: %[1]d}}}}", i+1, service))
	}
	input := oniontest.Stream(
		oniontest.Site(oniontest.Pin+oniontest.Public, "rules: ["+strings.Join(rules, ", ")+"]",
			oniontest.PodTemplate("hostAliases: [{ip: '::1', hostnames: [sidecar]}]")),
		otherService("outside", "web", "type: ExternalName, externalName: example.com"))
	result := rendertest.Render(t, input, "strict: false")
	assert.Equal(t, "web\nweb.dev.svc\noutside ExternalName\n", oniontest.ConfigOf(t, result)["backends"])
}

func TestUnnamedRulesGetFreeNames(t *testing.T) {
	t.Parallel()
	result := oniontest.RenderWeb(t,
		oniontest.Site(oniontest.Pin+oniontest.Public, rulesOn("number: 80", "number: 443", "number: 81, name: port-80")))
	require.Empty(t, result.Messages)
	var names []string
	for _, port := range rendertest.Get[corev1.Service](t, result, "Service", "site-tor-svc").Spec.Ports {
		names = append(names, port.Name)
	}
	assert.Equal(t, []string{"port-80-2", "port-443", "port-80"}, names)
	assert.Equal(t, "web:8080", oniontest.DeploymentOf(t, result).Annotations[api.BackendsAnnotation])
}

func TestBadRules(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ rules, message string }{
		{"rules: []", "there is no rule"},
		{"version: 3", "there is no rule"},
		{rulesOn("name: http"), "port.number: a port from 1 to 65535"},
		{rulesOn("number: 65536"), "port.number: a port from 1 to 65535"},
		{rulesOn("number: 80", "number: 80"), "rules[0] has port 80 too"},
		{rulesOn("number: 80, name: a", "number: 81, name: a"), `rules[0] has the name "a" too`},
		{rulesOn("number: 80, name: HTTP"), `"HTTP" is not a valid name`},
		{"rules: [{port: {number: 80}}]", "the Service to forward to is required"},
		{ruleTo("name: web"), "service.port.number: a port from 1 to 65535"},
		{ruleTo("name: web, port: {number: 53}"), `has no TCP port 53 (it has 8080 "http", 53/UDP "dns")`},
		{ruleTo("name: web, port: {name: dns}"), `has no TCP port "dns"`},
		{ruleTo("name: web, port: {name: http, number: 1}"), "has no TCP port 1"},
		{ruleTo("name: absent, port: {name: http}"), `its port "http" cannot be looked up`},
		{ruleTo("name: web.dev, port: {number: 80}"), "any namespace in service.namespace"},
		{ruleTo(`name: "web:1\nHiddenServiceDir /x", port: {number: 80}`), "is not a Service's name"},
		{ruleTo(`name: web, namespace: "a b", port: {number: 80}`), `"a b" cannot name a namespace`},
	} {
		t.Run(c.rules, func(t *testing.T) {
			oniontest.AssertOnly(t, oniontest.RenderWeb(t, oniontest.Site(oniontest.Pin+oniontest.Public, c.rules)), "error",
				c.message)
		})
	}
}

// standIns returns the Services that were rendered for headless backends.
func standIns(t *testing.T, result rendertest.Result) (services []*corev1.Service) {
	t.Helper()
	for _, o := range result.Objects {
		if strings.Contains(o.ID.Name, "-tor-to-") {
			services = append(services, rendertest.Get[corev1.Service](t, result, "Service", o.ID.Name))
		}
	}
	return services
}

func TestAHeadlessBackendGetsAServiceWithAClusterIP(t *testing.T) {
	t.Parallel()
	const spec = "clusterIP: None, selector: {app: admin}, publishNotReadyAddresses: true, " +
		"ports: [{name: http, port: 80, targetPort: web}, {name: peers, port: 7000}]"
	for namespace, domain := range map[string]string{"web": "", "other": ".other.svc"} {
		to := "backend: {service: {name: admin, namespace: " + namespace + ", port: {name: http}}}"
		result := oniontest.RenderWeb(t, otherService("admin", namespace, spec),
			oniontest.Site(oniontest.Pin+oniontest.Public,
				"rules: [{port: {number: 80}, "+to+"}, {port: {number: 81}, "+to+"}]"))
		require.Empty(t, result.Messages)
		services := standIns(t, result)
		require.Len(t, services, 1)
		standIn := services[0]
		assert.Equal(t, namespace, standIn.Namespace)
		assert.Empty(t, standIn.Spec.ClusterIP)
		assert.True(t, standIn.Spec.PublishNotReadyAddresses)
		assert.Equal(t, map[string]string{"app": "admin"}, standIn.Spec.Selector)
		require.Len(t, standIn.Spec.Ports, 1)
		assert.Equal(t, "web", standIn.Spec.Ports[0].TargetPort.String())
		assert.Contains(t, oniontest.ConfigOf(t, result)["torrc"], "\nHiddenServicePort 81 "+standIn.Name+domain+":80\n")
		assert.Equal(t, standIn.Name+domain+"\n", oniontest.ConfigOf(t, result)["backends"])
		assert.Equal(t, result.Output, rendertest.Render(t, result.Output, "strict: true").Output)
	}
}

func TestAnotherHeadlessBackendGetsAnotherService(t *testing.T) {
	t.Parallel()
	standInFor := func(name string, spec ...string) []*corev1.Service {
		input := oniontest.Site(oniontest.Pin+oniontest.Public, append(spec, ruleTo("name: "+name+", port: {number: 80}"))...)
		return standIns(t, oniontest.RenderWeb(t, input, otherService(name, "web", "clusterIPs: [None], selector: {app: a}")))
	}
	blog, admin := standInFor("blog")[0], standInFor("admin")[0]
	assert.NotEqual(t, blog.Name, admin.Name)
	assert.Equal(t, "80", blog.Spec.Ports[0].TargetPort.String())
	assert.Empty(t, standInFor("blog", oniontest.PodTemplate("hostAliases: [{ip: '::1', hostnames: [blog]}]")))
}

func TestAHeadlessBackendNeedsASelector(t *testing.T) {
	t.Parallel()
	result := oniontest.RenderWeb(t,
		oniontest.Site(oniontest.Pin+oniontest.Public, ruleTo("name: pods, port: {number: 80}")),
		otherService("pods", "web", "clusterIP: None"))
	oniontest.AssertOnly(t, result, "error", "Service web/pods is headless and has no selector")
}
