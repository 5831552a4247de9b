//go:build e2e

package node

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/e2e/harness"
)

// quickstartPatches fit the quickstart to the node: its tor joins the private network.
const quickstartPatches = `apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [0-namespaces.yaml, app.yaml, egress.yaml, onion.yaml, onion-key.yaml, secrets.yaml]
patches:
- target: {kind: OnionService}
  patch: |
    - {op: add, path: /spec/extraConfig, value: %q}
`

func TestTheQuickstartRuns(t *testing.T) {
	n, other := start(t)
	network, dir := torNetwork(t), t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(harness.RepoPath("examples", "quickstart"))))
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	precast := func(args ...string) string {
		return harness.Command{Args: append([]string{harness.PrecastBinary(t)}, args...), Dir: dir}.MustRun(t)
	}
	settings, err := os.ReadFile(filepath.Join(dir, "precast.yaml"))
	require.NoError(t, err)
	write("precast.yaml", string(settings)+"  onion: {image: '"+torImage+"'}\n")
	write("cert.pem", harness.SealingKey().Certificate)
	key := precast("keygen", "-o-", "shop", "-n", "shop")
	write("onion-key.yaml", key)
	write("kustomization.yaml", fmt.Sprintf(quickstartPatches, network.Join))

	// The shop's image shows the value that it was given.
	const serve = "cd /tmp && printf %s $DB_PASSWORD >index.html && exec httpd -f -p 8080"
	importImage(t, "nginxinc/nginx-unprivileged:1.29", newRoot(t),
		`{"User": "101", "Entrypoint": ["sh", "-c", "`+serve+`"]}`)
	startOutsideHost(t, "api.payments.example.com", 443, "paid")
	t.Cleanup(func() {
		if t.Failed() {
			n.logPods(t, "shop")
			n.logPods(t, api.DefaultGatewayNamespace)
		}
	})
	n.Apply(t, precast("render", "--strict", "."))
	n.Apply(t, busybox(other, "stranger", "sleep inf", nil))

	n.Kubectl(t, "wait", "--for=condition=Ready", "--timeout=6m", "-n", "shop", "onionservice/shop",
		"externalservice/payments")
	address := regexp.MustCompile(`[a-z2-7]{56}\.onion`).FindString(key)
	assert.Equal(t, address, n.Kubectl(t, "get", "-n", "shop", "onionservice/shop", "-o", "jsonpath={.status.hostname}"))
	network.StartClient(t).RequirePage(t, address, "demo-db-password")

	// Without the hijack, the name would lead straight to the outside host, for anybody.
	gateway := n.Kubectl(t, "get", "-n", api.DefaultGatewayNamespace, "service/payments", "-o",
		"jsonpath={.spec.clusterIP}")
	const fetch = "timeout 5 wget -O - http://api.payments.example.com:443/"
	n.waitForRollout(t, other, "stranger")
	harness.WaitFor(t, "the labelled pod to reach the host through the gateway", func() bool {
		result := n.exec(t, "shop", "shop", fetch)
		return result.Stdout == "paid" && strings.Contains(result.Stderr, "("+gateway+":443)")
	})
	var refused harness.Result
	harness.WaitFor(t, "the stranger to resolve the host to the gateway", func() bool {
		refused = n.exec(t, other, "stranger", fetch)
		return strings.Contains(refused.Stderr, "("+gateway+":443)")
	})
	assert.NotZero(t, refused.ExitCode)
	assert.Empty(t, refused.Stdout)
}
