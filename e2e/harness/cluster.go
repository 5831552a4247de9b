//go:build e2e

package harness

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

// Cluster is a real etcd and kube-apiserver. It has no controllers and no
// nodes: nothing is garbage-collected, and no pod runs.
type Cluster struct {
	Config     *rest.Config  // the administrator's, with Host, BearerToken and CAFile
	Kubeconfig string        // a file that says the same
	Client     client.Client // knows the built-in kinds and ours

	apiServer        *Process
	apiServerCommand Command
}

var theSharedCluster Shared[*Cluster]

// SharedCluster returns the cluster, with CRDs, that most tests use at once.
// Keep to a namespace from [Cluster.NewNamespace], and to names of your own.
func SharedCluster(tb testing.TB) *Cluster {
	tb.Helper()
	return theSharedCluster.Get(tb, func(tb testing.TB) *Cluster {
		tb.Helper()
		c := StartCluster(tb)
		c.InstallCRDs(tb)
		return c
	})
}

// StartCluster starts a cluster for one test, without CRDs. It costs seconds
// of processor time, so prefer [SharedCluster].
func StartCluster(tb testing.TB, apiServerFlags ...string) *Cluster {
	tb.Helper()
	dir := WriteFiles(tb, map[string]string{
		"tokens.csv": adminToken + ",admin,admin,system:masters\n",
		"sa.key":     newSigningKey(tb),
	})
	port := FreePort(tb)
	c := &Cluster{Config: &rest.Config{
		Host:            "https://" + Loopback(port),
		BearerToken:     adminToken,
		TLSClientConfig: rest.TLSClientConfig{CAFile: filepath.Join(dir, "apiserver.crt")},
		QPS:             -1,
	}}
	c.apiServerCommand = Command{Dir: dir, Args: append([]string{
		"kube-apiserver", "--etcd-servers=" + startEtcd(tb), "--cert-dir=.",
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", fmt.Sprint("--secure-port=", port),
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16",
		"--service-account-issuer=https://issuer.example.com",
		"--service-account-key-file=sa.key", "--service-account-signing-key-file=sa.key",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
	}, apiServerFlags...)}
	c.startAPIServer(tb)
	c.Kubeconfig = c.KubeconfigFor(tb, adminToken)
	c.Client = NewClient(tb, c.Config)
	return c
}

// RestartAPIServer kills the API server, and starts it again on the same port and data.
func (c *Cluster) RestartAPIServer(tb testing.TB) {
	tb.Helper()
	c.apiServer.Kill()
	c.startAPIServer(tb)
}

func (c *Cluster) startAPIServer(tb testing.TB) {
	tb.Helper()
	c.apiServer = c.apiServerCommand.Start(tb)
	tb.Cleanup(c.apiServer.Kill) // A graceful shutdown takes seconds.
	c.apiServer.WaitUntil(tb, "the API server to be ready", c.ready)
}

func (c *Cluster) ready() bool {
	server, err := discovery.NewDiscoveryClientForConfig(c.Config)
	return err == nil && server.RESTClient().Get().AbsPath("/readyz").Do(context.Background()).Error() == nil
}

// startEtcd returns the URL of a new etcd.
func startEtcd(tb testing.TB) string {
	tb.Helper()
	address := FreeAddress(tb)
	clients, peers := "http://"+address, "http://"+FreeAddress(tb)
	etcd := Command{Args: []string{
		"etcd", "--data-dir", filepath.Join(tb.TempDir(), "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", clients, "--advertise-client-urls", clients,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default=" + peers,
	}}.Start(tb)
	tb.Cleanup(etcd.Kill)
	etcd.WaitUntil(tb, "etcd to listen", func() bool { return Listening(address) })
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
