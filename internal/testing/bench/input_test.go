//go:build linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/precast-krm/precast/internal/onionkey"
)

// Each template takes a number and an onion address, which make it unique.
const (
	onionService = `apiVersion: v1
kind: Service
metadata: {name: web-%[1]d, namespace: shop}
spec:
  ports: [{name: http, port: 8080}]
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: site-%[1]d
  namespace: shop
  annotations:
    precast.dev/onion-address: %[2]s
    precast.dev/private: "false"
spec:
  rules:
  - port: {number: 80}
    backend:
      service: {name: web-%[1]d, port: {name: http}}
`
	externalService = `apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: api-%[1]d
spec:
  dnsName: api-%[1]d.example.com
  hijackDns: true
  ports:
  - port: 443
`
	deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-%[1]d
  namespace: shop
  labels:
    app: app-%[1]d
spec:
  selector:
    matchLabels:
      app: app-%[1]d
  template:
    metadata:
      labels:
        app: app-%[1]d
    spec:
      containers:
      - name: app
        image: example.com/app:1.2.3 # pinned
        env:
        - name: SHARD
          value: "%[1]d"
        ports:
        - name: http
          containerPort: 8080
        resources:
          requests: {cpu: 100m, memory: 64Mi}
`
	secret = `apiVersion: v1
kind: Secret
metadata: {name: db-%[1]d, namespace: shop}
stringData:
  password: ref+awsssm://shop/db/password
`
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: map-%[1]d}\ndata: {a: b}\n"
)

// writeInput returns a file with count copies of each template.
func writeInput(b *testing.B, count int, templates ...string) string {
	b.Helper()
	var text strings.Builder
	for i := range count {
		text.WriteString(numbered(i, templates...))
	}
	return writeFile(b, b.TempDir(), "input.yaml", text.String())
}

func numbered(i int, templates ...string) string {
	return fmt.Sprintf("---\n"+strings.Join(templates, "---\n"), i, onionkey.Generate().Address())
}

// asItems returns documents as items of a ResourceList, each with a host's annotation.
func asItems(b *testing.B, text, key, value string) (items string) {
	b.Helper()
	nodes, err := kio.FromBytes([]byte(text))
	require.NoError(b, err)
	for _, node := range nodes {
		require.NoError(b, node.PipeE(yaml.SetAnnotation(key, value)))
		items += "- " + strings.ReplaceAll(strings.TrimSpace(node.MustString()), "\n", "\n  ") + "\n"
	}
	return items
}

func writeFile(b *testing.B, dir, name, text string) string {
	b.Helper()
	path := filepath.Join(dir, name)
	require.NoError(b, os.MkdirAll(dir, 0o755))
	require.NoError(b, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// repeated returns count copies of a template that takes a number.
func repeated(count int, template string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, template, i)
	}
	return text.String()
}
