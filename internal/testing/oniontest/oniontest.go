// Package oniontest holds what the tests of the three Tor kinds share.
package oniontest

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

// Pieces of input. Private and Public follow another annotation.
const (
	Backend = `apiVersion: v1
kind: Service
metadata: {name: web, namespace: web}
spec: {ports: [{name: http, port: 8080}, {name: dns, port: 53, protocol: UDP}]}
`
	OneRule      = "rules: [{port: {number: 80}, backend: {service: {name: web, port: {number: 8080}}}}]"
	ListsAlice   = "authorizedClients: [{name: alice}]"
	MarkPrivate  = `precast.dev/private: "true"`
	MarkPublic   = `precast.dev/private: "false"`
	Private      = ", " + MarkPrivate
	Public       = ", " + MarkPublic
	WithBalancer = "onion: {balancerImage: example.com/onionbalance:1}"
	// ClosedSocks keeps the note about an open proxy away.
	ClosedSocks = "client: {socks: {policy: [accept 10.0.0.0/8]}}"
	ClientKey   = "375VDH53TAHFA64MGYUSZIJI2A32Q3J4PMDL4O2723N6FZRTXJSA"
)

// Keys, and the annotations that pin them.
var (
	Key         = onionkey.Generate()
	OtherKey    = onionkey.Generate()
	KeyData     = "data: {privateKeyFile: " + base64.StdEncoding.EncodeToString(Key.File()) + "}"
	Pin         = PinOf(Key)
	OtherPin    = PinOf(OtherKey)
	BackendKeys = []onionkey.Key{onionkey.Generate(), onionkey.Generate(), onionkey.Generate()}
	ShopPins    = Pin + ", " + BackendPins(BackendKeys...)
)

// PinOf returns the annotation that pins a key's address.
func PinOf(k onionkey.Key) string { return "precast.dev/onion-address: " + string(k.Address()) }

// Site returns the OnionService web/site. Each of spec is one line of it.
func Site(annotations string, spec ...string) string {
	return fmt.Sprintf("apiVersion: tor.k8s.torproject.org/v1alpha2\nkind: OnionService\n"+
		"metadata: {name: site, namespace: web, annotations: {%s}}\nspec:\n  %s\n", annotations, strings.Join(spec, "\n  "))
}

// Secret returns a Secret in the namespace web.
func Secret(name, annotations, body string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s, namespace: web, annotations: {%s}}\n%s\n", name,
		annotations, body)
}

// SealedSecret returns a SealedSecret in the namespace web.
func SealedSecret(name, annotations, spec string) string {
	return fmt.Sprintf("apiVersion: bitnami.com/v1alpha1\nkind: SealedSecret\n"+
		"metadata: {name: %s, namespace: web, annotations: {%s}}\nspec: {%s}\n", name, annotations, spec)
}

// Stream joins objects.
func Stream(objects ...string) string { return strings.Join(objects, "---\n") }

// RenderWeb renders objects, and the Service web/web.
func RenderWeb(t *testing.T, objects ...string) rendertest.Result {
	t.Helper()
	return rendertest.Render(t, Stream(append(objects, Backend)...), WithBalancer)
}

// RenderSpec renders a pinned service with one rule and further lines of spec,
// and requires that there is no finding.
func RenderSpec(t *testing.T, spec ...string) rendertest.Result {
	t.Helper()
	result := RenderWeb(t, Site(Pin+Public, append(spec, OneRule)...))
	require.Empty(t, result.Messages)
	return result
}

// AssertOnly asserts that there is one finding, of that severity, that holds text.
func AssertOnly(t *testing.T, result rendertest.Result, severity, text string) {
	t.Helper()
	assert.Len(t, result.Findings, 1, result.Messages)
	assert.Contains(t, result.Messages, ": "+severity+": ")
	assert.Contains(t, result.Messages, text)
}

// DeploymentOf returns the Deployment of web/site.
func DeploymentOf(t *testing.T, result rendertest.Result) *appsv1.Deployment {
	t.Helper()
	return rendertest.Get[appsv1.Deployment](t, result, "Deployment", "site-tor-daemon")
}

// PodOf returns the pod of web/site.
func PodOf(t *testing.T, result rendertest.Result) corev1.PodSpec {
	t.Helper()
	return DeploymentOf(t, result).Spec.Template.Spec
}

// ConfigOf returns the files of web/site.
func ConfigOf(t *testing.T, result rendertest.Result) map[string]string {
	t.Helper()
	return rendertest.Get[corev1.ConfigMap](t, result, "ConfigMap", "site-tor-config").Data
}

// MountedEntries lists the Secrets' entries that a pod mounts, as "secret/entry".
func MountedEntries(pod corev1.PodSpec) []string {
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

// TorNamed returns a Tor in the namespace web. Each of spec is one line of it.
func TorNamed(name string, spec ...string) string {
	return "apiVersion: tor.k8s.torproject.org/v1alpha2\nkind: Tor\nmetadata: {name: " + name + ", namespace: web}\n" +
		"spec:\n  " + strings.Join(spec, "\n  ") + "\n"
}

// SiteTor has the name that the fixtures look for.
func SiteTor(spec ...string) string { return TorNamed("site", spec...) }

// BackendPins returns the annotation that pins the backends' addresses.
func BackendPins(keys ...onionkey.Key) string {
	var addresses []string
	for _, k := range keys {
		addresses = append(addresses, string(k.Address()))
	}
	return "precast.dev/backend-addresses: '" + strings.Join(addresses, ", ") + "'"
}

// Shop returns the OnionBalancedService web/shop. Each of lines is a line of its
// spec or, if it is indented by four spaces, of its backends' spec. Those come first.
func Shop(annotations string, backends int, lines ...string) string {
	return fmt.Sprintf("apiVersion: tor.k8s.torproject.org/v1alpha2\nkind: OnionBalancedService\n"+
		"metadata: {name: shop, namespace: web, annotations: {%s}}\nspec:\n  backends: %d\n  template:\n    spec:\n"+
		"      %s\n  %s\n", annotations, backends, OneRule, strings.Join(lines, "\n  "))
}

// KeySecret returns a plain Secret with a key.
func KeySecret(name string, k onionkey.Key) string {
	return Secret(name, "", "data: {privateKeyFile: "+base64.StdEncoding.EncodeToString(k.File())+"}")
}

// PodTemplate returns the field template, with those fields in its spec.
func PodTemplate(spec string) string { return "template: {spec: {" + spec + "}}" }

// TorTemplate returns the field template, with the volume "mine" and those fields on tor's container.
func TorTemplate(fields string) string {
	return PodTemplate("volumes: [{name: mine, emptyDir: {}}], containers: [{name: tor, " + fields + "}]")
}

// ExtraConfig returns that field.
func ExtraConfig(text string) string { return "extraConfig: " + strconv.Quote(text) }

// Build renders a kustomization of objects and the Service web/web. [Key] is in its file privateKeyFile.
func Build(t *testing.T, kustomization string, objects ...string) rendertest.Result {
	t.Helper()
	dir := rendertest.Write(t, rendertest.Settings(WithBalancer),
		rendertest.File{Path: "kustomization.yaml", Text: "resources: [all.yaml]\n" + kustomization},
		rendertest.File{Path: "all.yaml", Text: Stream(append(objects, Backend)...)},
		rendertest.File{Path: "privateKeyFile", Text: string(Key.File())})
	return rendertest.RunIn(t, dir, render.Options{Paths: []string{dir}})
}
