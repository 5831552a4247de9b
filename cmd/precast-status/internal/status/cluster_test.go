package status

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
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
	assert.Equal(t, "clients, site-key", d.Annotations[secretsAnnotation])
	assert.True(t, isLiveChild(d, "OnionService"))
	assert.False(t, isLiveChild(d, "ExternalService"))
}

func TestTrimKeepsEveryFieldOfAParentsSpecThatIsRead(t *testing.T) {
	object := &unstructured.Unstructured{}
	require.NoError(t, object.UnmarshalJSON([]byte(`{"apiVersion": "example.com/v1", "kind": "Any", "spec":
		{"hijackDns": true, "ports": [{"port": 53, "protocol": "UDP"}], "backends": 2, "template": {}}}`)))
	_, err := trim(object)
	require.NoError(t, err)
	assert.NotContains(t, object.Object["spec"], "template")
	p, err := parentFrom(object)
	require.NoError(t, err)
	assert.Equal(t, parentSpec{true, []egressv1.Port{{Port: 53, Protocol: "UDP"}}, 2}, p.Spec)
}
