package status

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/api"
)

func TestTrimKeepsOnlyWhatIsRead(t *testing.T) {
	d := readyOnion().deployment
	d.Labels = map[string]string{api.ManagedByLabel: api.ManagedBy, "team": "web"}
	d.Annotations[api.OwnerAnnotation] = api.Owner("OnionService", "site")
	d.Annotations[corev1.LastAppliedConfigAnnotation] = "{}"
	d.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "kubectl", Operation: metav1.ManagedFieldsOperationApply}}
	d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "tor"}}

	_, err := trim(d)
	require.NoError(t, err)
	assert.NotContains(t, d.Labels, "team")
	assert.NotContains(t, d.Annotations, corev1.LastAppliedConfigAnnotation)
	assert.Empty(t, d.ManagedFields)
	assert.Empty(t, d.Spec.Template.Spec.Containers)
	assert.Len(t, d.Spec.Template.Spec.Volumes, 2)
	assert.True(t, isLiveChild(d, "OnionService"))
	assert.False(t, isLiveChild(d, "ExternalService"))
}
