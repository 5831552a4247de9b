//go:build e2e

package node

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/precast-krm/precast/e2e/harness"
)

// nodeAddress is where pods reach the programs that a test starts.
const nodeAddress = "10.244.0.1"

// nodeDir holds the node's logs, its resolv.conf, which new pods inherit, and the hosts that its resolver knows.
var nodeDir = os.Getenv("KUBENODE_DIR")

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	defer harness.EndRun()
	m.Run()
}

// node is a cluster with a kubelet, kube-proxy, CoreDNS and enforced NetworkPolicies.
// The status writer runs there from deploy/, and the Sealed Secrets controller beside it.
// Its images are busybox:local, [torImage], and a stand-in under Envoy's name.
type node struct {
	*harness.Cluster

	// sealedSecrets opens what is sealed for [harness.SealingKey].
	sealedSecrets *harness.Process
}

var sharedNode harness.Shared[*node]

// start makes the test parallel, and returns the node and a namespace of the test's own.
// If the test fails, it shows what became of the pods there.
func start(t *testing.T) (n *node, namespace string) {
	t.Helper()
	require.NotEmpty(t, nodeDir, "these tests need namespaces of their own: run them with `make e2e`")
	t.Parallel()
	n = sharedNode.Get(t, startNode)
	namespace = n.NewNamespace(t)
	t.Cleanup(func() {
		if t.Failed() {
			n.logPods(t, namespace)
		}
		// Pods that nobody needs would slow the other tests down.
		n.Kubectl(t, "delete", "namespace", namespace, "--wait=false")
	})
	return n, namespace
}

func startNode(tb testing.TB) *node {
	tb.Helper()
	kubenode(tb, "start")
	kubeconfig := filepath.Join(nodeDir, "kubeconfig")
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(tb, err)
	config.QPS = -1
	n := &node{Cluster: &harness.Cluster{Config: config, Kubeconfig: kubeconfig, Client: harness.NewClient(tb, config)}}
	n.InstallCRDs(tb)
	importImages(tb)
	n.Kubectl(tb, "apply", "--server-side", "--force-conflicts", "-k", harness.RepoPath("deploy"))
	n.addReleasedKey(tb)
	n.sealedSecrets = harness.StartSealedSecrets(tb, n.Cluster)
	return n
}

func kubenode(tb testing.TB, args ...string) {
	tb.Helper()
	harness.MustRun(tb, append([]string{harness.RepoPath("e2e", "kubenode")}, args...)...)
}

// logPods shows the state, events and last log lines of a namespace's pods.
func (n *node) logPods(t *testing.T, namespace string) {
	t.Helper()
	var text strings.Builder
	for _, command := range []string{
		"get pods -o wide", "get events --field-selector type=Warning",
		"logs --all-containers --prefix --ignore-errors --tail 15 --selector !none --previous",
		"logs --all-containers --prefix --ignore-errors --tail 15 --selector !none",
	} {
		result := n.KubectlCommand(append(strings.Fields(command), "-n", namespace)...).Run(t)
		fmt.Fprint(&text, result.Stdout, result.Stderr)
	}
	t.Log(text.String())
}
