//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/e2e/harness"
)

// onionSite is the OnionService web/site, in front of a web server.
type onionSite struct {
	// key is its Secret, as keygen printed it.
	key, address string
	// page is what the web server answers.
	page        string
	port        int
	extraConfig string
}

func newOnionSite(tb testing.TB, extraConfig string) *onionSite {
	tb.Helper()
	s := &onionSite{page: "the page of " + tb.Name(), extraConfig: extraConfig}
	s.key, s.address = onionKeygen(tb, "--plain")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, s.page) }))
	tb.Cleanup(server.Close)
	s.port = server.Listener.Addr().(*net.TCPAddr).Port
	return s
}

// onionKeygen returns what keygen prints for web/site, and the address in it.
func onionKeygen(tb testing.TB, flags ...string) (manifest, address string) {
	tb.Helper()
	manifest = harness.MustRun(tb, append([]string{harness.PrecastBinary(tb), "keygen", "site", "-n", "web"}, flags...)...)
	return manifest, harness.ParseManifests(tb, manifest)[0].GetAnnotations()[api.OnionAddressAnnotation]
}

// newClientKey returns a client's Secret and its private line.
func (s *onionSite) newClientKey(tb testing.TB, name string) (secret, privateLine string) {
	tb.Helper()
	dir := tb.TempDir()
	secret = harness.Command{Dir: dir, Args: []string{harness.PrecastBinary(tb), "keygen", "--client", name, "-n", "web", "--address", s.address}}.MustRun(tb)
	line, err := os.ReadFile(filepath.Join(dir, name+".auth_private"))
	require.NoError(tb, err)
	return secret, string(line)
}

// render renders the site and its key for clients whose Secrets are only in the cluster.
func (s *onionSite) render(tb testing.TB, clients ...string) string {
	tb.Helper()
	extraConfig, err := json.Marshal(s.extraConfig)
	require.NoError(tb, err)
	input := fmt.Sprintf(`apiVersion: v1
kind: Service
metadata: {name: web, namespace: web}
spec: {ports: [{name: http, port: %d}]}
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {name: site, namespace: web}
spec:
  rules: [{port: {number: 80}, backend: {service: {name: web, port: {name: http}}}}]
  extraConfig: %s
  template: {spec: {hostAliases: [{ip: 127.0.0.1, hostnames: [web]}]}}
`, s.port, extraConfig)
	if len(clients) > 0 {
		input += "  authorizedClients: [{name: " + strings.Join(clients, "}, {name: ") + "}]\n"
	}
	return harness.Command{Args: []string{harness.PrecastBinary(tb), "render", "--strict", "-"}, Stdin: onionStream(input, s.key)}.MustRun(tb)
}

func onionStream(manifests ...string) string { return strings.Join(manifests, "---\n") }

// onionSecret returns a Secret in web with one entry.
func onionSecret(tb testing.TB, name, entry, value string) string {
	tb.Helper()
	data, err := json.Marshal(map[string][]byte{entry: []byte(value)})
	require.NoError(tb, err)
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s, namespace: web}\ndata: %s\n", name, data)
}
