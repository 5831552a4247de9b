package status

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/api"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/cmd/precast-status/internal/status/parent"
)

// balanced is an OnionBalancedService and its children. What is missing is nil.
type balanced struct {
	parent  *parent.OnionBalancedService
	front   *appsv1.Deployment
	service *corev1.Service
	// backends has one item for each that the spec asks for, in order.
	backends []*parent.OnionService
}

func (b balanced) status() onionv1alpha2.OnionBalancedServiceStatus {
	status := onionv1alpha2.OnionBalancedServiceStatus{
		Hostname:           b.parent.Status.Hostname,
		TargetClusterIP:    clusterIPOf(b.service),
		Backends:           map[string]onionv1alpha2.BackendStatus{},
		ObservedGeneration: b.parent.Generation,
		Conditions:         b.parent.Status.DeepCopy().Conditions,
	}
	if b.front != nil {
		status.Hostname = b.front.Annotations[api.OnionAddressAnnotation]
	}
	for i, backend := range b.backends {
		described := describeBackend(backend)
		status.Backends[api.BackendName(b.parent.Name, i+1)] = described
		if described.Ready {
			status.ReadyBackends++
		}
	}
	b.verdict().record(&status.Conditions, b.parent.Generation)
	return status
}

func describeBackend(backend *parent.OnionService) onionv1alpha2.BackendStatus {
	if backend == nil {
		return onionv1alpha2.BackendStatus{}
	}
	ready := cmp.Or(meta.FindStatusCondition(backend.Status.Conditions, conditionReady), &metav1.Condition{})
	return onionv1alpha2.BackendStatus{
		Hostname:        backend.Status.Hostname,
		TargetClusterIP: backend.Status.TargetClusterIP,
		Ready:           ready.Status == metav1.ConditionTrue || ready.Reason == reasonRollingOut,
	}
}

// verdict names the worst backend before the front, which cannot be ready until a backend is.
func (b balanced) verdict() verdict {
	if b.front == nil {
		return childMissing("Deployment", b.parent.Name+api.OnionDeploymentSuffix)
	}
	var faults []verdict
	for i, backend := range b.backends {
		faults = append(faults, checkBalancedBackend(api.BackendName(b.parent.Name, i+1), backend))
	}
	worst := newVerdict(healthy, reasonReady, "the front and every backend are ready")
	for _, fault := range append(faults, checkPods(b.front)) {
		if fault.health > worst.health {
			worst = fault
		}
	}
	return worst
}

// checkBalancedBackend repeats what a backend's own conditions say against it.
func checkBalancedBackend(name string, backend *parent.OnionService) verdict {
	if backend == nil {
		return childMissing(onionv1alpha2.Kind, name)
	}
	switch ready := meta.FindStatusCondition(backend.Status.Conditions, conditionReady); {
	case ready == nil || backend.Status.ObservedGeneration != backend.Generation:
		return newVerdict(progressing, reasonRollingOut, "OnionService %s has no current status yet", name)
	case meta.IsStatusConditionTrue(backend.Status.Conditions, conditionStalled):
		return newVerdict(stalled, ready.Reason, "OnionService %s: %s", name, ready.Message)
	case ready.Status != metav1.ConditionTrue:
		return newVerdict(progressing, ready.Reason, "OnionService %s: %s", name, ready.Message)
	}
	return verdict{}
}
