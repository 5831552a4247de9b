//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// newNamespace makes a namespace that no other test uses, and returns its name.
func (c *cluster) newNamespace(tb testing.TB) string {
	tb.Helper()
	name := "test-" + rand.String(8)
	c.ensureNamespace(tb, name)
	return name
}

// ensureNamespace makes a namespace and its default ServiceAccount, unless they exist.
func (c *cluster) ensureNamespace(tb testing.TB, name string) {
	tb.Helper()
	c.ensure(tb, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	c.ensure(tb, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "default"}})
}

// ensure creates an object, unless it exists.
func (c *cluster) ensure(tb testing.TB, object client.Object) {
	tb.Helper()
	require.NoError(tb, client.IgnoreAlreadyExists(c.Client.Create(tb.Context(), object)))
}
