package status

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/api"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
)

// backendInfix lies between a balanced service's name and the number of its backend.
var backendInfix = strings.TrimSuffix(api.BackendName("", 1), "1")

// balanced is an OnionBalancedService, whose own Deployment is the front.
type balanced struct {
	daemon
	// backends has one item for each that the spec asks for, in order. One that is missing is nil.
	backends []*parent
}

// balancedStatus takes the state of the backends from the status that they have been given.
func (c cluster) balancedStatus(ctx context.Context, d daemon) (any, error) {
	b := balanced{daemon: d}
	for i := range min(int(d.parent.Spec.Backends), api.MaxBackends) {
		backend, err := c.findBalancedBackend(ctx, d.parent.childKey(api.BackendName("", i+1)))
		if err != nil {
			return nil, err
		}
		b.backends = append(b.backends, backend)
	}
	return b.status(), nil
}

func (c cluster) findBalancedBackend(ctx context.Context, key client.ObjectKey) (*parent, error) {
	object := objectOf(onionServiceKind)
	if err := c.client.Get(ctx, key, object); err != nil || !isLiveChild(object, onionv1alpha2.BalancedKind) {
		return nil, client.IgnoreNotFound(err)
	}
	return parentFrom(object)
}

func (b balanced) status() *onionv1alpha2.OnionBalancedServiceStatus {
	status := &onionv1alpha2.OnionBalancedServiceStatus{
		Hostname:           b.parent.Status.Hostname,
		TargetClusterIP:    b.clusterIP(),
		Backends:           map[string]onionv1alpha2.BackendStatus{},
		ObservedGeneration: b.parent.Generation,
		Conditions:         b.parent.conditionsAfter(b.verdict()),
	}
	if b.deployment != nil {
		status.Hostname = b.deployment.Annotations[api.OnionAddressAnnotation]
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
	return onionv1alpha2.BackendStatus{
		Hostname:        backend.Status.Hostname,
		TargetClusterIP: backend.Status.TargetClusterIP,
		Ready:           backend.verdict().health == healthy || backend.verdict().reason == reasonRollingOut,
	}
}

// verdict is the first of the worst. So it names a backend before the front, which cannot be ready until a backend is.
func (b balanced) verdict() verdict {
	if b.deployment == nil {
		return childMissing("Deployment", b.parent.Name+api.OnionDeploymentSuffix)
	}
	verdicts := []verdict{newVerdict(healthy, reasonReady, "the front and every backend are ready")}
	for i, backend := range b.backends {
		verdicts = append(verdicts, checkBalancedBackend(api.BackendName(b.parent.Name, i+1), backend))
	}
	return slices.MaxFunc(append(verdicts, checkPods(b.deployment)), func(a, b verdict) int {
		return cmp.Compare(a.health, b.health)
	})
}

// checkBalancedBackend repeats what a backend's own conditions say.
func checkBalancedBackend(name string, backend *parent) verdict {
	if backend == nil {
		return childMissing(onionv1alpha2.Kind, name)
	}
	v := backend.verdict()
	if v == (verdict{}) || backend.Status.ObservedGeneration != backend.Generation {
		return newVerdict(progressing, reasonRollingOut, "OnionService %s has no current status yet", name)
	}
	return newVerdict(v.health, v.reason, "OnionService %s: %s", name, v.message)
}
