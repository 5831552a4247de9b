package status

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
)

const pinned = "pinned.onion"

var nginx = types.NamespacedName{Namespace: "web", Name: "nginx"}

// onion is an OnionService, with the Services that it forwards to.
type onion struct {
	daemon
	backends map[types.NamespacedName]*corev1.Service
}

func (o onion) status(t *testing.T) *onionv1alpha2.OnionServiceStatus {
	t.Helper()
	cache := fake.NewClientBuilder()
	for key, service := range o.backends {
		service.Namespace, service.Name = key.Namespace, key.Name
		cache.WithObjects(service.DeepCopy())
	}
	status, err := cluster{client: cache.Build()}.onionStatus(t.Context(), o.daemon)
	require.NoError(t, err)
	return status.(*onionv1alpha2.OnionServiceStatus)
}

func readyOnion() onion {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{
		Namespace: "web", Name: "site-tor-daemon",
		Annotations: map[string]string{api.OnionAddressAnnotation: pinned, api.BackendsAnnotation: "nginx:80"},
	}}
	deployment.Status.ReadyReplicas = 1
	deployment.Spec.Template.Spec.Volumes = []corev1.Volume{
		{VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "site-key"}}},
		{VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		{VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
			{Secret: &corev1.SecretProjection{LocalObjectReference: corev1.LocalObjectReference{Name: "clients"}}},
			{Secret: &corev1.SecretProjection{LocalObjectReference: corev1.LocalObjectReference{Name: "clients"}}},
			{ConfigMap: &corev1.ConfigMapProjection{}},
		}}}},
	}
	deployment.Spec.Template.Spec.Containers = []corev1.Container{{Name: "tor"}}
	_, _ = trim(deployment)
	return onion{
		daemon: daemon{
			parent:     &parent{ObjectMeta: metav1.ObjectMeta{Namespace: "web", Name: "site", Generation: 3}},
			deployment: deployment,
			service:    &corev1.Service{Spec: corev1.ServiceSpec{ClusterIP: "10.96.0.7"}},
		},
		backends: map[types.NamespacedName]*corev1.Service{
			nginx: {Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Protocol: corev1.ProtocolTCP, Port: 80}}}},
		},
	}
}

func readyGateway() gateway {
	service := gatewayService("bank", "bank.example.com", api.HijackOn, 10)
	service.ManagedFields = []metav1.ManagedFieldsEntry{{
		Manager:   writerName,
		Operation: metav1.ManagedFieldsOperationApply,
	}}
	return gateway{
		options: defaultOptions(),
		parent: &parent{
			ObjectMeta: metav1.ObjectMeta{Name: "bank", Generation: 3},
			Spec:       parentSpec{HijackDNS: true, Ports: []egressv1.Port{{Port: 53}}},
		},
		deployment: &appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Name: "bank"},
			Status:     appsv1.DeploymentStatus{ReadyReplicas: 2},
		},
		service: &service,
		winner:  &service,
		rules:   "rewrite stop name exact bank.example.com bank.egress.svc.cluster.local\n",
	}
}

func gatewayService(name, dnsName, hijack string, created int64) corev1.Service {
	return corev1.Service{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "egress", Name: name, CreationTimestamp: metav1.NewTime(time.Unix(created, 0)),
			Labels:      map[string]string{appLabel: gatewayApp, api.HijackLabel: hijack},
			Annotations: map[string]string{api.DNSNameAnnotation: dnsName},
		},
		Spec: corev1.ServiceSpec{
			ClusterIP: "10.96.0.8", ClusterIPs: []string{"10.96.0.8", "fd00::8"},
			Ports: []corev1.ServicePort{{Protocol: corev1.ProtocolTCP, Port: 53}},
		},
	}
}

func setProgress(d *appsv1.Deployment, status corev1.ConditionStatus, reason string) {
	d.Status.Conditions = []appsv1.DeploymentCondition{
		{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
		{Type: appsv1.DeploymentProgressing, Status: status, Reason: reason},
	}
}

// assertVerdict takes want's message to be a part of the real one.
func assertVerdict(t *testing.T, want verdict, conditions []metav1.Condition) {
	t.Helper()
	ready := meta.FindStatusCondition(conditions, "Ready")
	require.NotNil(t, ready)
	assert.Equal(t, want.reason, ready.Reason)
	assert.Contains(t, ready.Message, want.message)
	assert.EqualValues(t, 3, ready.ObservedGeneration)
	assert.Equal(t, want.health == healthy, ready.Status == metav1.ConditionTrue, "Ready")
	assert.Equal(t, want.health == progressing, meta.IsStatusConditionTrue(conditions, "Reconciling"), "Reconciling")
	assert.Equal(t, want.health == stalled, meta.IsStatusConditionTrue(conditions, "Stalled"), "Stalled")
}
