//go:build e2e

package e2e

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const adminToken = "e2e-admin"

// cluster is a real etcd and kube-apiserver. It has no controllers and no
// nodes: nothing is garbage-collected, and no pod runs.
type cluster struct {
	Config     *rest.Config  // the administrator's, with Host, BearerToken and CAFile
	Kubeconfig string        // a file that says the same
	Client     client.Client // knows the built-in kinds and ours

	apiServer        *process
	apiServerCommand command
}

var theSharedCluster shared[*cluster]

// sharedCluster returns the cluster, with CRDs, that most tests use at once.
// Keep to a namespace from [cluster.newNamespace], and to names of your own.
func sharedCluster(tb testing.TB) *cluster {
	tb.Helper()
	return theSharedCluster.get(tb, func(tb testing.TB) *cluster {
		tb.Helper()
		c := startCluster(tb)
		c.installCRDs(tb)
		return c
	})
}

// startCluster starts a cluster for one test, without CRDs. It costs seconds
// of processor time, so prefer [sharedCluster].
func startCluster(tb testing.TB, apiServerFlags ...string) *cluster {
	tb.Helper()
	dir := writeFiles(tb, map[string]string{
		"tokens.csv": adminToken + ",admin,admin,system:masters\n",
		"sa.key":     newSigningKey(tb),
	})
	port := freePort(tb)
	c := &cluster{Config: &rest.Config{
		Host:            "https://" + loopback(port),
		BearerToken:     adminToken,
		TLSClientConfig: rest.TLSClientConfig{CAFile: filepath.Join(dir, "apiserver.crt")},
		QPS:             -1,
	}}
	c.apiServerCommand = command{Dir: dir, Args: append([]string{
		"kube-apiserver", "--etcd-servers=" + startEtcd(tb), "--cert-dir=.",
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", fmt.Sprint("--secure-port=", port),
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16",
		"--service-account-issuer=https://issuer.example.com",
		"--service-account-key-file=sa.key", "--service-account-signing-key-file=sa.key",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
	}, apiServerFlags...)}
	c.startAPIServer(tb)
	c.Kubeconfig = c.kubeconfigFor(tb, adminToken)
	c.Client = newClient(tb, c.Config)
	return c
}

// restartAPIServer kills the API server, and starts it again on the same port and data.
func (c *cluster) restartAPIServer(tb testing.TB) {
	tb.Helper()
	c.apiServer.kill()
	c.startAPIServer(tb)
}

func (c *cluster) startAPIServer(tb testing.TB) {
	tb.Helper()
	c.apiServer = c.apiServerCommand.start(tb)
	tb.Cleanup(c.apiServer.kill) // A graceful shutdown takes seconds.
	c.apiServer.waitUntil(tb, "the API server to be ready", c.ready)
}

func (c *cluster) ready() bool {
	server, err := discovery.NewDiscoveryClientForConfig(c.Config)
	return err == nil && server.RESTClient().Get().AbsPath("/readyz").Do(context.Background()).Error() == nil
}

// startEtcd returns the URL of a new etcd.
func startEtcd(tb testing.TB) string {
	tb.Helper()
	address := freeAddress(tb)
	clients, peers := "http://"+address, "http://"+freeAddress(tb)
	etcd := command{Args: []string{
		"etcd", "--data-dir", filepath.Join(tb.TempDir(), "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", clients, "--advertise-client-urls", clients,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default=" + peers,
	}}.start(tb)
	tb.Cleanup(etcd.kill)
	etcd.waitUntil(tb, "etcd to listen", func() bool { return listening(address) })
	return clients
}

// newSigningKey returns a key for ServiceAccount tokens, as PEM.
func newSigningKey(tb testing.TB) string {
	tb.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(tb, err)
	der, err := x509.MarshalECPrivateKey(key)
	require.NoError(tb, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
}
