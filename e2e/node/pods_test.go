//go:build e2e

package node

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/e2e/harness"
)

// settingsFiles returns a precast.yaml with that spec, not indented, and the controller's certificate as cert.pem.
func settingsFiles(spec string) map[string]string {
	const head = "apiVersion: precast.dev/v1alpha1\nkind: Precast\nspec:\n  "
	return map[string]string{
		"precast.yaml": head + strings.ReplaceAll(spec, "\n", "\n  "),
		"cert.pem":     harness.SealingKey().Certificate,
	}
}

// render returns what precast makes of documents, under the settings of [settingsFiles].
func render(tb testing.TB, spec string, documents ...string) string {
	tb.Helper()
	return harness.Command{
		Args:  []string{harness.PrecastBinary(tb), "render", "-"},
		Dir:   harness.WriteFiles(tb, settingsFiles(spec)),
		Stdin: strings.Join(documents, "\n---\n"),
	}.MustRun(tb)
}

// busybox returns a Deployment whose pod, labelled app: NAME and with labels, runs a shell script.
func busybox(namespace, name, script string, labels map[string]string) string {
	var more strings.Builder
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		fmt.Fprintf(&more, ", %s: %q", key, labels[key])
	}
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: %[2]s, namespace: %[1]s}
spec:
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s%[4]s}}
    spec:
      terminationGracePeriodSeconds: 1
      containers: [{name: app, image: "busybox:local", command: [sh, -c, %[3]q]}]
`, namespace, name, script, &more)
}

// webApp returns a Deployment and a Service that serve page on port 8080.
func webApp(namespace, name, page string) string {
	script := fmt.Sprintf("cd /tmp && printf %%s '%s' >index.html && exec httpd -f -p 8080", page)
	return busybox(namespace, name, script, nil) + fmt.Sprintf(`---
apiVersion: v1
kind: Service
metadata: {name: %[2]s, namespace: %[1]s}
spec: {selector: {app: %[2]s}, ports: [{name: http, port: 8080}]}
`, namespace, name)
}

// waitForRollout waits until all of a Deployment's pods are new and ready.
func (n *node) waitForRollout(tb testing.TB, namespace, deployment string) {
	tb.Helper()
	n.Kubectl(tb, "rollout", "status", "--timeout=6m", "-n", namespace, "deployment/"+deployment)
}

// exec runs a shell script in a Deployment's pod.
func (n *node) exec(tb testing.TB, namespace, deployment, script string) harness.Result {
	tb.Helper()
	return n.KubectlCommand("exec", "-n", namespace, "deployment/"+deployment, "--", "sh", "-c", script).Run(tb)
}

// pods returns the pods of a namespace that have these labels.
func (n *node) pods(tb testing.TB, namespace string, labels map[string]string) []corev1.Pod {
	tb.Helper()
	var list corev1.PodList
	require.NoError(tb, n.Client.List(tb.Context(), &list, client.InNamespace(namespace), client.MatchingLabels(labels)))
	return list.Items
}
