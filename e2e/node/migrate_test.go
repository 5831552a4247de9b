//go:build e2e

package node

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/testing/operatortest"
)

const treasuryGateway = `apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: treasury}
spec: {dnsName: treasury.example.com, hijackDns: true, ports: [{port: 8443}]}
`

// fetchTreasury logs a line for each connection, with the address that the name led to.
const fetchTreasury = `while :; do
  echo $(timeout 20 wget -O - http://treasury.example.com:8443/ 2>&1 |
    grep -o -e '([0-9.:]*)' -e balanced -e 'wget: .*')
  sleep 0.1
done`

func TestMigrateAGatewayUnderTraffic(t *testing.T) {
	// precast-migrate looks at every gateway in the cluster, and a busy node drops lookups. So the other tests wait.
	require.NotEmpty(t, nodeDir, "these tests need namespaces of their own: run them with `make e2e`")
	n := sharedNode.Get(t, startNode)
	namespace := n.NewNamespace(t)
	t.Cleanup(func() {
		if t.Failed() {
			n.logPods(t, api.DefaultGatewayNamespace)
		}
		n.Kubectl(t, "delete", "namespace", namespace, "--wait=false")
		n.Kubectl(t, "scale", "-n", api.DefaultGatewayNamespace, "deployment/treasury", "--replicas=0")
	})
	startOutsideHost(t, "treasury.example.com", 8443, "balanced")
	rendered := render(t, "", treasuryGateway)
	n.Apply(t, busybox(namespace, "egress-operator-controller-manager", "sleep inf", nil))
	n.startOperatorsGateway(t, rendered)
	n.Apply(t, busybox(namespace, "client", fetchTreasury, map[string]string{api.AllowedLabelPrefix + "treasury": "true"}))
	n.waitForRollout(t, namespace, "client")

	ip := n.Kubectl(t, "get", "-n", api.DefaultGatewayNamespace, "service/treasury", "-o=jsonpath={.spec.clusterIP}")
	success := fmt.Sprintf("(%s:8443) balanced\n", ip)
	log := func() string { return n.Kubectl(t, "logs", "-n", namespace, "deployment/client") }
	// The hijack is in place for good once no cached answer is left.
	harness.WaitFor(t, "the client to use the gateway",
		func() bool { return strings.HasSuffix(log(), strings.Repeat(success, 20)) })
	before := len(log())

	dir := harness.WriteFiles(t, map[string]string{"gateway.yaml": treasuryGateway})
	migrate := func(line string) {
		result := n.MigrateCommand(t, dir, strings.Fields(line+" --only egress-operator")...).Run(t)
		require.Zero(t, result.ExitCode, result.Stderr+result.Stdout)
	}
	migrate("backup backup")
	migrate("handover gateway.yaml --backup backup --deployer kubectl --yes")
	n.Apply(t, rendered, "--force-conflicts")
	migrate("verify gateway.yaml --backup backup --timeout 6m")
	migrate("cleanup --yes")

	harness.WaitFor(t, "the operator's pods to end", func() bool {
		pods := n.pods(t, api.DefaultGatewayNamespace, map[string]string{api.GatewayLabel: "treasury"})
		return !strings.Contains(fmt.Sprint(pods), "ENVOY_UID")
	})
	ended := len(log())
	harness.WaitFor(t, "more connections", func() bool { return len(log()) > ended+10*len(success) })
	during := log()[before:]
	t.Logf("%d connections", strings.Count(during, "\n"))
	assert.Empty(t, strings.ReplaceAll(during, success, ""), "connections that failed, or went round the gateway")
}

// startOperatorsGateway runs a gateway as egress-operator makes it, with the stand-in under its Envoy's name.
func (n *node) startOperatorsGateway(t *testing.T, rendered string) {
	t.Helper()
	proxy := filepath.Join(t.TempDir(), "proxy")
	harness.MustRun(t, "go", "build", "-ldflags=-s -w", "-o", proxy, "./proxy")
	importImage(t, "envoyproxy/envoy:v1.25.9", newRoot(t, proxy),
		`{"Entrypoint": ["proxy", "-c", "/etc/envoy/envoy.yaml"]}`)

	n.Apply(t, treasuryGateway)
	operator := operatortest.Cluster{Interface: dynamic.NewForConfigOrDie(n.Config)}
	parent := operator.Get(t, harness.ParseManifests(t, treasuryGateway)[0])
	for _, child := range operatortest.Reconcile(t, parent, nil).Children {
		if child.GetKind() == "ConfigMap" {
			config := harness.ObjectsOfKind[corev1.ConfigMap](t, rendered, "ConfigMap")[0].Data["envoy.yaml"]
			child.Object["data"] = map[string]any{"envoy.yaml": config}
		}
		require.NoError(t, n.Client.Create(t.Context(), child, client.FieldOwner(operatortest.Manager)))
	}
	n.waitForRollout(t, api.DefaultGatewayNamespace, "treasury")
}

// agentScript does what tor-controller's agent does in its pod: it copies the keys as they are, and starts tor.
const agentScript = `set -e
umask 077
mkdir -p /tmp/service/authorized_clients
cat /run/tor/service/key/hs_ed25519_secret_key >/tmp/service/hs_ed25519_secret_key
for file in /run/tor/service/.authorized_clients/*.auth; do
  [ ! -e "$file" ] || cat "$file" >"/tmp/service/authorized_clients/$(basename "$file")"
done
printf '%s\n' 'SocksPort 0' 'DataDirectory /tmp/data' 'HiddenServiceDir /tmp/service' \
  'HiddenServicePort 80 blog:8080' "$0" >/tmp/torrc
exec tor -f /tmp/torrc`

func TestMigrateAPrivateOnionThereAndBack(t *testing.T) {
	// precast-migrate looks at every onion service in the cluster, so the other tests wait until it has finished.
	require.NotEmpty(t, nodeDir, "these tests need namespaces of their own: run them with `make e2e`")
	n := sharedNode.Get(t, startNode)
	site := newOnionSite(t, n, n.NewNamespace(t), "site").join()
	t.Cleanup(func() {
		if t.Failed() {
			n.logPods(t, site.namespace)
		}
		n.Kubectl(t, "delete", "namespace", site.namespace, "--wait=false")
	})
	alice, aliceLine := site.newClientKey("alice")
	files := settingsFiles("onion: {image: '" + site.image + "'}")
	files["app/blog.yaml"], files["app/alice.yaml"] = webApp(site.namespace, "blog", "blog"), alice
	files["app/site.yaml"] = fmt.Sprintf(`{apiVersion: tor.k8s.torproject.org/v1alpha2, kind: OnionService,
  metadata: {name: site, namespace: %s, annotations: {precast.dev/onion-address: %s}},
  spec: {extraConfig: %q, authorizedClients: [{name: alice}],
    rules: [{port: {number: 80}, backend: {service: {name: blog, port: {number: 8080}}}}]}}`,
		site.namespace, site.address, site.torrc)
	dir := harness.WriteFiles(t, files)
	n.Kubectl(t, "apply", "-f", filepath.Join(dir, "app"))
	n.Apply(t, site.key)
	n.Apply(t, busybox(site.namespace, "tor-controller-controller-manager", "sleep inf", nil))
	site.operate()

	stranger := torNetwork(t).StartClient(t)
	migrate := func(line string, meanwhile func(log string)) {
		command := n.MigrateCommand(t, dir, strings.Fields(line+" --only tor-controller")...).Start(t)
		harness.WaitFor(t, line, func() bool {
			_, err := stranger.Get(t, site.address)
			require.Error(t, err, "a stranger got the page")
			meanwhile(command.Log())
			return command.Exited()
		})
		require.Zero(t, command.Wait(t), command.Log())
	}
	// Each client is new: one that has been here would go on trying the old pod's introduction points.
	requirePrivate := func() {
		torNetwork(t).StartClient(t, aliceLine).RequirePage(t, site.address, "blog")
		torNetwork(t).StartClient(t).RequireRefusal(t, site.address, harness.ClientKeyMissing)
	}
	idle := func(string) {}
	migrate("backup backup", idle)
	migrate("handover app --backup backup --deployer kubectl --yes", idle)
	n.Apply(t, harness.Command{Args: []string{harness.PrecastBinary(t), "render", "app"}, Dir: dir}.MustRun(t),
		"--force-conflicts")
	migrate("verify app --backup backup --timeout 6m", idle)
	requirePrivate()
	migrate("cleanup --yes", idle)

	writer := []string{"-n", api.DefaultStatusWriterNamespace, "deployment/" + api.StatusWriterServiceAccount}
	replicas := n.Kubectl(t, append([]string{"get", "-o=jsonpath={.spec.replicas}"}, writer...)...)
	migrate("rollback backup --yes --timeout 6m", func(log string) {
		if strings.Contains(log, "to be back") {
			site.operate()
		}
	})
	n.Kubectl(t, append([]string{"scale", "--replicas=" + replicas}, writer...)...)

	t.Parallel()
	site.waitFor("to have only the operator's pod", func(c corev1.ContainerStatus) bool {
		return strings.HasSuffix(c.Image, torImage)
	})
	requirePrivate()
}

// operate makes what tor-controller would find missing, with a script in place of its agent.
func (s *onionSite) operate() {
	operator := operatortest.Cluster{Interface: dynamic.NewForConfigOrDie(s.Config)}
	parent := operator.Get(s.t, operatortest.Stub("tor.k8s.torproject.org/v1alpha2", "OnionService", s.namespace, s.name))
	made := operatortest.Reconcile(s.t, parent, func(name string) *unstructured.Unstructured {
		return operator.Get(s.t, operatortest.Stub("v1", "Secret", s.namespace, name))
	})
	for _, child := range made.Children {
		if child.GetKind() == "Deployment" {
			pod := child.Object["spec"].(map[string]any)["template"].(map[string]any)["spec"].(map[string]any)
			tor := pod["containers"].([]any)[0].(map[string]any)
			tor["image"], tor["imagePullPolicy"] = torImage, "Never"
			tor["command"], tor["args"] = []any{"sh", "-c", agentScript}, []any{s.torrc}
		}
		err := s.Client.Create(s.t.Context(), child, client.FieldOwner(operatortest.Manager))
		require.NoError(s.t, client.IgnoreAlreadyExists(err))
	}
}
