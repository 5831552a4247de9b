package status

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
)

func TestInPages(t *testing.T) {
	var asked metav1.ListOptions
	source := inPages(&toolscache.ListWatch{ListWithContextFunc: func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
		asked = options
		return &corev1.ServiceList{Items: []corev1.Service{{Spec: corev1.ServiceSpec{Selector: map[string]string{"app": "web"}}}}}, nil
	}})

	page, err := source.ListWithContext(t.Context(), metav1.ListOptions{Limit: 500, ResourceVersion: "0"})
	require.NoError(t, err)
	assert.Equal(t, metav1.ListOptions{Limit: pageSize}, asked)
	assert.Equal(t, &corev1.ServiceList{Items: []corev1.Service{{}}}, page)

	_, err = source.ListWithContext(t.Context(), metav1.ListOptions{ResourceVersion: "7"})
	require.NoError(t, err)
	assert.Equal(t, metav1.ListOptions{ResourceVersion: "7"}, asked, "a whole list must not be cut short")
}
