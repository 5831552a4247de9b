package status

import (
	"cmp"
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/api"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
)

// balanced is an OnionBalancedService and its children. What is missing is nil.
type balanced struct {
	parent  *parent
	front   *appsv1.Deployment
	service *corev1.Service
	// backends has one item for each that the spec asks for, in order.
	backends []*parent
}

// backendSuffixes returns what follows a balanced service's name in those of its backends.
func backendSuffixes() (suffixes []string) {
	for number := 1; number <= api.MaxBackends; number++ {
		suffixes = append(suffixes, api.BackendName("", number))
	}
	return suffixes
}

// assessBalanced takes the state of the backends from the status that they have been given.
func (c cluster) assessBalanced(ctx context.Context, p *parent) (assessment, error) {
	front, err := c.torDeployment(ctx, p, onionv1alpha2.BalancedKind)
	if err != nil || front == nil && !p.hadStatus() {
		return assessment{}, err
	}
	b := balanced{parent: p, front: front}
	b.service, err = find[corev1.Service](ctx, c.client, p.childKey(api.OnionServiceSuffix))
	for number := 1; number <= min(int(p.Spec.Backends), api.MaxBackends); number++ {
		backend, backendErr := c.findBalancedBackend(ctx, p.childKey(api.BackendName("", number)))
		b.backends = append(b.backends, backend)
		err = errors.Join(err, backendErr)
	}
	if err != nil {
		return assessment{}, err
	}
	return assessment{status: b.status()}, nil
}

func (c cluster) findBalancedBackend(ctx context.Context, key client.ObjectKey) (*parent, error) {
	object := objectOf(onionv1alpha2.GroupVersion.WithKind(onionv1alpha2.Kind))
	if err := c.client.Get(ctx, key, object); err != nil || !isLiveChild(object, onionv1alpha2.BalancedKind) {
		return nil, client.IgnoreNotFound(err)
	}
	return parentFrom(object)
}

func (b balanced) status() *onionv1alpha2.OnionBalancedServiceStatus {
	status := &onionv1alpha2.OnionBalancedServiceStatus{
		Hostname:           b.parent.Status.Hostname,
		TargetClusterIP:    clusterIPOf(b.service),
		Backends:           map[string]onionv1alpha2.BackendStatus{},
		ObservedGeneration: b.parent.Generation,
		Conditions:         b.parent.conditionsAfter(b.verdict()),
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
	return status
}

func describeBackend(backend *parent) onionv1alpha2.BackendStatus {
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
func checkBalancedBackend(name string, backend *parent) verdict {
	if backend == nil {
		return childMissing(onionv1alpha2.Kind, name)
	}
	ready := meta.FindStatusCondition(backend.Status.Conditions, conditionReady)
	switch {
	case ready == nil || backend.Status.ObservedGeneration != backend.Generation:
		return newVerdict(progressing, reasonRollingOut, "OnionService %s has no current status yet", name)
	case meta.IsStatusConditionTrue(backend.Status.Conditions, conditionStalled):
		return newVerdict(stalled, ready.Reason, "OnionService %s: %s", name, ready.Message)
	case ready.Status != metav1.ConditionTrue:
		return newVerdict(progressing, ready.Reason, "OnionService %s: %s", name, ready.Message)
	}
	return verdict{}
}
