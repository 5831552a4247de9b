//go:build e2e

package e2e

import (
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/testing/sealtest"
)

// moto is a real moto server, standing in for Parameter Store and STS.
type moto struct {
	Env    []string // points a program's AWS client at the server
	Client *ssm.Client
	server *harness.Process
}

const motoRegion = "eu-west-1"

var theSharedMoto harness.Shared[*moto]

// sharedMoto returns the server that most tests use at once. Keep to parameter names of your own.
func sharedMoto(tb testing.TB) *moto {
	tb.Helper()
	return theSharedMoto.Get(tb, startMoto)
}

// startMoto starts an empty server for one test.
func startMoto(tb testing.TB) *moto {
	tb.Helper()
	address := harness.FreeAddress(tb)
	host, port, _ := strings.Cut(address, ":")
	server := harness.Command{Args: []string{"moto_server", "--host", host, "--port", port}}.Start(tb)
	tb.Cleanup(server.Kill)
	server.WaitUntil(tb, "moto to listen", func() bool { return harness.Listening(address) })
	return &moto{
		Env:    []string{"AWS_ENDPOINT_URL=http://" + address, "AWS_REGION=" + motoRegion},
		server: server,
		Client: ssm.New(ssm.Options{
			BaseEndpoint: aws.String("http://" + address),
			Region:       motoRegion,
			Credentials:  credentials.NewStaticCredentialsProvider("testing", "testing", ""),
		}),
	}
}

// put adds a version of a SecureString.
func (m *moto) put(tb testing.TB, name, value string) {
	tb.Helper()
	_, err := m.Client.PutParameter(tb.Context(), &ssm.PutParameterInput{
		Name: &name, Value: &value, Type: ssmtypes.ParameterTypeSecureString, Overwrite: aws.Bool(true),
	})
	require.NoError(tb, err)
}

// requests counts the requests that the server has answered.
func (m *moto) requests() int { return strings.Count(m.server.Log(), "POST / HTTP") }

// sealingKey is the controller's key in every test. Its Certificate is PEM text.
var sealingKey = sync.OnceValue(func() *sealtest.Key { return sealtest.NewKey(4096) })

// recoveryUnseal opens one SealedSecret, sealed for [sealingKey], with the real kubeseal.
func recoveryUnseal(tb testing.TB, manifest string) corev1.Secret {
	tb.Helper()
	dir := harness.WriteFiles(tb, map[string]string{"key.pem": sealingKey().PrivateKey()})
	unseal := harness.Command{Dir: dir, Stdin: manifest, Args: []string{"kubeseal", "--recovery-unseal", "--recovery-private-key=key.pem", "--format=yaml"}}
	secrets := harness.ObjectsOfKind[corev1.Secret](tb, unseal.MustRun(tb), "Secret")
	require.Len(tb, secrets, 1)
	return secrets[0]
}

var theUnsealingCluster harness.Shared[*harness.Cluster]

// unsealingCluster returns [sharedCluster], with the real Sealed Secrets controller holding [sealingKey].
func unsealingCluster(tb testing.TB) *harness.Cluster {
	tb.Helper()
	return theUnsealingCluster.Get(tb, func(tb testing.TB) *harness.Cluster {
		tb.Helper()
		c := harness.SharedCluster(tb)
		startSealedSecrets(tb, c)
		return c
	})
}

// inClusterConfig runs a program in a mount namespace where the working folder
// is its ServiceAccount's, since the controller reads no kubeconfig.
const inClusterConfig = `dir=/var/run/secrets/kubernetes.io/serviceaccount &&
mount -t tmpfs tmpfs /var/run && mkdir -p $dir && cp token namespace $dir && cp "$CA_FILE" $dir/ca.crt && exec "$@"`

// startSealedSecrets starts the real controller, with [sealingKey], in a cluster that has its CRD.
func startSealedSecrets(tb testing.TB, c *harness.Cluster) {
	tb.Helper()
	c.EnsureNamespace(tb, metav1.NamespaceSystem)
	c.Ensure(tb, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: metav1.NamespaceSystem, Name: "sealed-secrets-key",
			Labels: map[string]string{"sealedsecrets.bitnami.com/sealed-secrets-key": "active"},
		},
		Type:       corev1.SecretTypeTLS,
		StringData: map[string]string{corev1.TLSCertKey: sealingKey().Certificate, corev1.TLSPrivateKeyKey: sealingKey().PrivateKey()},
	})
	host, port, _ := strings.Cut(strings.TrimPrefix(c.Config.Host, "https://"), ":")
	address := harness.FreeAddress(tb)
	controller := harness.Command{
		Dir: harness.WriteFiles(tb, map[string]string{"token": c.Config.BearerToken, "namespace": metav1.NamespaceSystem}),
		Env: []string{"KUBERNETES_SERVICE_HOST=" + host, "KUBERNETES_SERVICE_PORT=" + port, "CA_FILE=" + c.Config.CAFile},
		Args: []string{
			"unshare", "--mount", "sh", "-c", inClusterConfig, "sh", harness.SealedSecretsBinary(tb),
			"--key-renew-period=0", "--listen-addr=" + address, "--listen-metrics-addr=" + harness.FreeAddress(tb),
		},
	}.Start(tb)
	tb.Cleanup(controller.Kill)
	controller.WaitUntil(tb, "the Sealed Secrets controller to listen", func() bool { return harness.Listening(address) })
}

// unsealed waits for the controller to make a Secret, and returns it.
func unsealed(tb testing.TB, c *harness.Cluster, namespace, name string) corev1.Secret {
	tb.Helper()
	var secret corev1.Secret
	harness.Eventually(tb, func(t *assert.CollectT) {
		assert.NoError(t, c.Client.Get(tb.Context(), client.ObjectKey{Namespace: namespace, Name: name}, &secret))
	})
	return secret
}
