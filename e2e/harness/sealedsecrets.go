//go:build e2e

package harness

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/internal/testing/sealtest"
)

// SealingKey is the controller's key in every test. Its Certificate is PEM text.
var SealingKey = sync.OnceValue(func() *sealtest.Key { return sealtest.NewKey(4096) })

// RecoveryUnseal opens one SealedSecret, sealed for [SealingKey], with the real kubeseal.
func RecoveryUnseal(tb testing.TB, manifest string) corev1.Secret {
	tb.Helper()
	dir := WriteFiles(tb, map[string]string{"key.pem": SealingKey().PrivateKey()})
	unseal := Command{
		Dir: dir, Stdin: manifest,
		Args: []string{"kubeseal", "--recovery-unseal", "--recovery-private-key=key.pem", "--format=yaml"},
	}
	secrets := ObjectsOfKind[corev1.Secret](tb, unseal.MustRun(tb), "Secret")
	require.Len(tb, secrets, 1)
	return secrets[0]
}

var theUnsealingCluster Shared[*Cluster]

// UnsealingCluster returns [SharedCluster], with the real Sealed Secrets controller holding [SealingKey].
func UnsealingCluster(tb testing.TB) *Cluster {
	tb.Helper()
	return theUnsealingCluster.Get(tb, func(tb testing.TB) *Cluster {
		tb.Helper()
		c := SharedCluster(tb)
		StartSealedSecrets(tb, c)
		return c
	})
}

// inClusterConfig runs a program in a mount namespace where the working folder
// is its ServiceAccount's, since the controller reads no kubeconfig.
const inClusterConfig = `dir=/var/run/secrets/kubernetes.io/serviceaccount &&
mount -t tmpfs tmpfs /var/run && mkdir -p $dir && cp token namespace $dir && cp "$CA_FILE" $dir/ca.crt && exec "$@"`

// AddSealingKey stores a key, as PEM text, for a controller that starts later.
func (c *Cluster) AddSealingKey(tb testing.TB, name, certificate, privateKey string) {
	tb.Helper()
	c.EnsureNamespace(tb, metav1.NamespaceSystem)
	c.Ensure(tb, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: metav1.NamespaceSystem, Name: name,
			Labels: map[string]string{"sealedsecrets.bitnami.com/sealed-secrets-key": "active"},
		},
		Type:       corev1.SecretTypeTLS,
		StringData: map[string]string{corev1.TLSCertKey: certificate, corev1.TLSPrivateKeyKey: privateKey},
	})
}

// StartSealedSecrets starts the real controller, with [SealingKey], in a cluster that has its CRD.
func StartSealedSecrets(tb testing.TB, c *Cluster) *Process {
	tb.Helper()
	c.AddSealingKey(tb, "sealed-secrets-key", SealingKey().Certificate, SealingKey().PrivateKey())
	host, port, _ := strings.Cut(strings.TrimPrefix(c.Config.Host, "https://"), ":")
	address := FreeAddress(tb)
	controller := Command{
		Dir: WriteFiles(tb, map[string]string{"token": c.Config.BearerToken, "namespace": metav1.NamespaceSystem}),
		Env: []string{"KUBERNETES_SERVICE_HOST=" + host, "KUBERNETES_SERVICE_PORT=" + port, "CA_FILE=" + c.Config.CAFile},
		Args: []string{
			"unshare", "--mount", "sh", "-c", inClusterConfig, "sh", SealedSecretsBinary(tb),
			"--key-renew-period=0", "--listen-addr=" + address, "--listen-metrics-addr=" + FreeAddress(tb),
		},
	}.Start(tb)
	tb.Cleanup(controller.Kill)
	controller.WaitUntil(tb, "the Sealed Secrets controller to listen", func() bool { return Listening(address) })
	return controller
}

// Unsealed waits for the controller to make a Secret, and returns it.
func Unsealed(tb testing.TB, c *Cluster, namespace, name string) corev1.Secret {
	tb.Helper()
	var secret corev1.Secret
	Eventually(tb, func(t *assert.CollectT) {
		assert.NoError(t, c.Client.Get(tb.Context(), client.ObjectKey{Namespace: namespace, Name: name}, &secret))
	})
	return secret
}
