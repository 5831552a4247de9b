package onion_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/api"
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
	others := stream(
		otherService("web", "dev", "ports: [{name: http, port: 81}]"),
		otherService("unix", "web", "ports: [{port: 82}]"),
		otherService("pods", "web", "clusterIP: None"),
		otherService("outside", "web", "type: ExternalName, externalName: example.com"))
	for service, want := range map[string]struct{ target, listed, warning string }{
		"name: web, port: {name: http}":                 {"web:8080", "web:8080", ""},
		"name: web, port: {name: old, number: 8080}":    {"web:8080", "web:8080", ""},
		"name: web, namespace: web, port: {name: http}": {"web:8080", "web:8080", ""},
		"name: web, namespace: dev, port: {name: http}": {"web.dev.svc:81", "web.dev:81", ""},
		"name: unix, port: {number: 82}":                {"UNIX:82", "unix:82", ""},
		"name: absent, port: {number: 1}":               {"absent:1", "absent:1", "Service web/absent is not in the input"},
		"name: pods, port: {number: 2}":                 {"pods:2", "pods:2", "Service web/pods is headless"},
		"name: outside, port: {number: 3}":              {"outside:3", "outside:3", "Service web/outside is an ExternalName"},
	} {
		t.Run(service, func(t *testing.T) {
			result := renderWeb(t, site(pin, ruleTo(service)), others)
			if want.warning == "" {
				assert.Empty(t, result.Messages)
			} else {
				assertOnly(t, result, "warning", want.warning)
			}
			assert.Contains(t, configOf(t, result)["torrc"], "\nHiddenServicePort 80 "+want.target+"\n")
			assert.Equal(t, want.listed, deploymentOf(t, result).Annotations[api.BackendsAnnotation])
		})
	}
}

func TestEachHostIsLookedUpOnceUnlessTheTemplateGivesItsAddress(t *testing.T) {
	var rules []string
	for i, service := range []string{"web", "web", "web, namespace: dev", "outside", "sidecar"} {
		rules = append(rules,
			fmt.Sprintf("{port: {number: %d}, backend: {service: {name: %s, port: {number: %[1]d}}}}", i+1, service))
	}
	input := stream(
		site(pin, "rules: ["+strings.Join(rules, ", ")+"]", podTemplate("hostAliases: [{ip: '::1', hostnames: [sidecar]}]")),
		otherService("outside", "web", "type: ExternalName, externalName: example.com"))
	result := rendertest.Render(t, input, "strict: false")
	assert.Equal(t, "web\nweb.dev.svc\noutside ExternalName\n", configOf(t, result)["backends"])
}

func TestUnnamedRulesGetFreeNames(t *testing.T) {
	result := renderWeb(t, site(pin, rulesOn("number: 80", "number: 443", "number: 81, name: port-80")))
	require.Empty(t, result.Messages)
	var names []string
	for _, port := range rendertest.Get[corev1.Service](t, result, "Service", "site-tor-svc").Spec.Ports {
		names = append(names, port.Name)
	}
	assert.Equal(t, []string{"port-80-2", "port-443", "port-80"}, names)
	assert.Equal(t, "web:8080", deploymentOf(t, result).Annotations[api.BackendsAnnotation])
}

func TestBadRules(t *testing.T) {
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
		{ruleTo(`name: web, namespace: "a b", port: {number: 80}`), `"a b" is not a valid name`},
	} {
		t.Run(c.rules, func(t *testing.T) { assertOnly(t, renderWeb(t, site(pin, c.rules)), "error", c.message) })
	}
}
