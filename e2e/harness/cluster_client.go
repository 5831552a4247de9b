//go:build e2e

package harness

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
)

// NewClient returns a client that knows the built-in kinds and ours.
func NewClient(tb testing.TB, config *rest.Config) client.Client {
	tb.Helper()
	scheme := runtime.NewScheme()
	require.NoError(tb, clientgoscheme.AddToScheme(scheme))
	scheme.AddKnownTypes(egressv1.GroupVersion, &egressv1.ExternalService{})
	scheme.AddKnownTypes(onionv1alpha2.GroupVersion,
		&onionv1alpha2.OnionService{}, &onionv1alpha2.OnionBalancedService{}, &onionv1alpha2.Tor{})
	metav1.AddToGroupVersion(scheme, egressv1.GroupVersion)
	metav1.AddToGroupVersion(scheme, onionv1alpha2.GroupVersion)
	c, err := client.New(config, client.Options{Scheme: scheme})
	require.NoError(tb, err)
	return c
}

// KubeconfigFor writes a kubeconfig for the bearer of a token, and returns its path.
func (c *Cluster) KubeconfigFor(tb testing.TB, token string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "kubeconfig")
	require.NoError(tb, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"e2e": {
			Server:               c.Config.Host,
			CertificateAuthority: c.Config.CAFile,
		}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"e2e": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"e2e": {Cluster: "e2e", AuthInfo: "e2e"}},
		CurrentContext: "e2e",
	}, path))
	return path
}

// KubectlCommand is kubectl as the administrator, for a caller that expects it to fail.
func (c *Cluster) KubectlCommand(args ...string) Command {
	return Command{
		Args: append([]string{"kubectl"}, args...),
		Env:  []string{"KUBECONFIG=" + c.Kubeconfig, "KUBECACHEDIR=" + filepath.Dir(c.Kubeconfig)},
	}
}

// Kubectl runs kubectl, which must succeed, and returns its standard output.
func (c *Cluster) Kubectl(tb testing.TB, args ...string) string {
	tb.Helper()
	return c.KubectlCommand(args...).MustRun(tb)
}

// Apply applies manifests server-side, with strict field validation and any further kubectl flags.
func (c *Cluster) Apply(tb testing.TB, manifests string, flags ...string) {
	tb.Helper()
	apply := c.KubectlCommand(append([]string{"apply", "--server-side", "--validate=strict", "-f", "-"}, flags...)...)
	apply.Stdin = manifests
	apply.MustRun(tb)
}
