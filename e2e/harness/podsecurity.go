//go:build e2e

package harness

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// RequireRestrictedPods requires that manifests hold a Deployment, and that a
// Pod made from each is admitted under the restricted Pod Security level.
func (c *Cluster) RequireRestrictedPods(tb testing.TB, manifests string) {
	tb.Helper()
	deployments := ObjectsOfKind[appsv1.Deployment](tb, manifests, "Deployment")
	require.NotEmpty(tb, deployments, "the manifests hold no Deployment")
	for _, d := range deployments {
		require.NoErrorf(tb, c.AdmitRestricted(tb, d.Spec.Template), "a Pod of Deployment %s", d.Name)
	}
}

// AdmitRestricted returns the API server's verdict on a Pod in a restricted namespace.
func (c *Cluster) AdmitRestricted(tb testing.TB, template corev1.PodTemplateSpec) error {
	tb.Helper()
	const namespace = "restricted"
	c.Ensure(tb, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name:   namespace,
		Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}})
	c.Ensure(tb, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace,
		Name:      cmp.Or(template.Spec.ServiceAccountName, "default"),
	}})
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.Name = namespace, "pod"
	return c.Client.Create(tb.Context(), pod, client.DryRunAll)
}
