//go:build e2e

package harness

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// NewNamespace makes a namespace that no other test uses, and returns its name.
func (c *Cluster) NewNamespace(tb testing.TB) string {
	tb.Helper()
	name := "test-" + rand.String(8)
	c.EnsureNamespace(tb, name)
	return name
}

// EnsureNamespace makes a namespace and its default ServiceAccount, unless they exist.
func (c *Cluster) EnsureNamespace(tb testing.TB, name string) {
	tb.Helper()
	c.Ensure(tb, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	c.Ensure(tb, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "default"}})
}

// Ensure creates an object, unless it exists.
func (c *Cluster) Ensure(tb testing.TB, object client.Object) {
	tb.Helper()
	require.NoError(tb, client.IgnoreAlreadyExists(c.Client.Create(tb.Context(), object)))
}
