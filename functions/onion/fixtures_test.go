package onion_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

const (
	backend = `apiVersion: v1
kind: Service
metadata: {name: web, namespace: web}
spec: {ports: [{name: http, port: 8080}, {name: dns, port: 53, protocol: UDP}]}
`
	oneRule   = "rules: [{port: {number: 80}, backend: {service: {name: web, port: {number: 8080}}}}]"
	clientKey = "375VDH53TAHFA64MGYUSZIJI2A32Q3J4PMDL4O2723N6FZRTXJSA"
)

var (
	key, otherKey = onionkey.Generate(), onionkey.Generate()
	keyData       = "data: {privateKeyFile: " + base64.StdEncoding.EncodeToString(key.File()) + "}"
	pin, otherPin = pinOf(key), pinOf(otherKey)
)

func pinOf(k onionkey.Key) string { return "precast.dev/onion-address: " + string(k.Address()) }

// site returns the OnionService web/site. Each of spec is one line of it.
func site(annotations string, spec ...string) string {
	return fmt.Sprintf("apiVersion: tor.k8s.torproject.org/v1alpha2\nkind: OnionService\n"+
		"metadata: {name: site, namespace: web, annotations: {%s}}\nspec:\n  %s\n", annotations, strings.Join(spec, "\n  "))
}

func secret(name, annotations, body string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s, namespace: web, annotations: {%s}}\n%s\n", name,
		annotations, body)
}

func sealedSecret(name, annotations, spec string) string {
	return fmt.Sprintf("apiVersion: bitnami.com/v1alpha1\nkind: SealedSecret\n"+
		"metadata: {name: %s, namespace: web, annotations: {%s}}\nspec: {%s}\n", name, annotations, spec)
}

func stream(objects ...string) string { return strings.Join(objects, "---\n") }

// renderWeb renders objects, and the Service web/web.
func renderWeb(t *testing.T, objects ...string) rendertest.Result {
	t.Helper()
	return rendertest.Render(t, stream(append(objects, backend)...), "strict: false")
}

// renderSpec renders a pinned service with one rule and further lines of spec,
// and requires that there is no finding.
func renderSpec(t *testing.T, spec ...string) rendertest.Result {
	t.Helper()
	result := renderWeb(t, site(pin, append(spec, oneRule)...))
	require.Empty(t, result.Messages)
	return result
}

// assertOnly asserts that there is one finding, of that severity, that holds text.
func assertOnly(t *testing.T, result rendertest.Result, severity, text string) {
	t.Helper()
	assert.Len(t, result.Findings, 1, result.Messages)
	assert.Contains(t, result.Messages, ": "+severity+": ")
	assert.Contains(t, result.Messages, text)
}

func deploymentOf(t *testing.T, result rendertest.Result) *appsv1.Deployment {
	t.Helper()
	return rendertest.Get[appsv1.Deployment](t, result, "Deployment", "site-tor-daemon")
}

func podOf(t *testing.T, result rendertest.Result) corev1.PodSpec {
	t.Helper()
	return deploymentOf(t, result).Spec.Template.Spec
}

func configOf(t *testing.T, result rendertest.Result) map[string]string {
	t.Helper()
	return rendertest.Get[corev1.ConfigMap](t, result, "ConfigMap", "site-tor-config").Data
}

// mountedEntries lists the Secrets' entries that a pod mounts, as "secret/entry".
func mountedEntries(pod corev1.PodSpec) []string {
	var entries []string
	add := func(name string, items []corev1.KeyToPath) {
		if len(items) == 0 {
			entries = append(entries, name+"/*")
		}
		for _, item := range items {
			entries = append(entries, name+"/"+item.Key)
		}
	}
	for _, volume := range pod.Volumes {
		if volume.Secret != nil {
			add(volume.Secret.SecretName, volume.Secret.Items)
		} else if volume.Projected != nil {
			for _, source := range volume.Projected.Sources {
				add(source.Secret.Name, source.Secret.Items)
			}
		}
	}
	return entries
}
