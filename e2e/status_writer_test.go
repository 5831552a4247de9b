//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/rest"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/e2e/harness"
)

// writerCluster is a cluster with deploy/ applied. It is not the shared one,
// because a status writer acts on every test's objects.
type writerCluster struct {
	*harness.Cluster
	writerConfig *rest.Config   // the writer's ServiceAccount
	writer       *runningWriter // set only by clusterWithWriter
}

// runningWriter is one precast-status process.
type runningWriter struct {
	*harness.Process
	metricsAddress, healthAddress string
}

var theWriterCluster harness.Shared[writerCluster]

// clusterWithWriter returns a cluster in which precast-status runs throughout.
func clusterWithWriter(tb testing.TB) writerCluster {
	tb.Helper()
	c := theWriterCluster.Get(tb, func(tb testing.TB) writerCluster {
		tb.Helper()
		c := deployWriter(tb, harness.StartCluster(tb))
		// On a busy machine it could lose the Lease, and nothing here would restart it.
		c.writer = c.startWriter(tb, "--leader-elect=false")
		return c
	})
	tb.Cleanup(func() {
		if tb.Failed() {
			tb.Logf("log of precast-status:\n%s", c.writer.LogTail())
		}
	})
	return c
}

// deployWriter installs all that the writer needs, as its documentation says to.
func deployWriter(tb testing.TB, c *harness.Cluster) writerCluster {
	tb.Helper()
	c.Kubectl(tb, "apply", "--server-side", "--force-conflicts", "--validate=strict", "-k", harness.RepoPath("deploy"))
	c.WaitForCRDs(tb)
	config := rest.CopyConfig(c.Config)
	config.BearerToken = strings.TrimSpace(
		c.Kubectl(tb, "create", "token", api.StatusWriterServiceAccount, "--namespace", api.DefaultStatusWriterNamespace))
	return writerCluster{Cluster: c, writerConfig: config}
}

// startWriter runs precast-status as its ServiceAccount, with the shipped Deployment's flags and then the given ones.
func (c writerCluster) startWriter(tb testing.TB, flags ...string) *runningWriter {
	tb.Helper()
	shipped := harness.ObjectsOfKind[appsv1.Deployment](tb, c.Kubectl(tb, "kustomize", harness.RepoPath("deploy")),
		"Deployment")[0]
	args := []string{harness.StatusWriterBinary(tb)}
	for _, arg := range shipped.Spec.Template.Spec.Containers[0].Args {
		args = append(args, strings.ReplaceAll(arg, "$(POD_NAMESPACE)", shipped.Namespace))
	}
	w := &runningWriter{metricsAddress: harness.FreeAddress(tb), healthAddress: harness.FreeAddress(tb)}
	args = append(args, "--metrics-address="+w.metricsAddress, "--health-address="+w.healthAddress)
	w.Process = harness.Command{
		Args: append(args, flags...),
		Env:  []string{"KUBECONFIG=" + c.KubeconfigFor(tb, c.writerConfig.BearerToken)},
	}.Start(tb)
	return w
}

func (w *runningWriter) waitUntilReady(tb testing.TB) {
	tb.Helper()
	w.WaitUntil(tb, "/readyz", func() bool { return w.fetch(w.healthAddress+"/readyz") == "ok" })
	require.Equal(tb, "ok", w.fetch(w.healthAddress+"/healthz"))
}

func (w *runningWriter) metrics() string { return w.fetch(w.metricsAddress + "/metrics") }

// fetch returns a page of the writer's, or "" if it does not answer.
func (*runningWriter) fetch(page string) string {
	response, err := http.Get("http://" + page)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}
