package status

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/precast-krm/precast/api"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
)

var (
	onionServiceKind = onionv1alpha2.GroupVersion.WithKind(onionv1alpha2.Kind)
	parentOfDaemon   = parentBefore(api.OnionDeploymentSuffix)
)

func (d daemon) clusterIP() string {
	if d.service == nil || d.service.Spec.ClusterIP == "" {
		return "0.0.0.0" // as tor-controller has it
	}
	return d.service.Spec.ClusterIP
}

// onion is an OnionService, with the Services that it forwards to. One that is missing is nil.
type onion struct {
	daemon
	backends map[types.NamespacedName]*corev1.Service
}

func (c cluster) onionStatus(ctx context.Context, d daemon) (_ any, err error) {
	o := onion{d, map[types.NamespacedName]*corev1.Service{}}
	for _, b := range backendsOf(d.deployment) {
		if o.backends[b.service], err = find[corev1.Service](ctx, c, b.service); err != nil {
			return nil, err
		}
	}
	return o.status(), nil
}

func (o onion) status() *onionv1alpha2.OnionServiceStatus {
	status := &onionv1alpha2.OnionServiceStatus{
		Hostname:        o.parent.Status.Hostname,
		TargetClusterIP: o.clusterIP(),
		Status:          o.parent.statusAfter(o.verdict()),
	}
	if o.deployment != nil {
		o.recordAddress(status)
	}
	return status
}

func (o onion) verdict() verdict {
	if o.deployment == nil {
		return childMissing("Deployment", o.parent.Name+api.OnionDeploymentSuffix)
	}
	return cmp.Or(o.checkBackends(), checkPods(o.deployment), o.checkPin(),
		newVerdict(healthy, reasonReady, "tor is ready"))
}

func (o onion) checkBackends() verdict {
	for _, b := range backendsOf(o.deployment) {
		service := o.backends[b.service]
		isWanted := func(port corev1.ServicePort) bool {
			return port.Protocol == corev1.ProtocolTCP && b.port == strconv.Itoa(int(port.Port))
		}
		switch {
		case service == nil:
			return newVerdict(rolloutState(o.deployment), reasonBackendMissing,
				"backend Service %s does not exist, and tor cannot start without it; create it or correct spec.rules", b.service)
		case service.Spec.Type == corev1.ServiceTypeExternalName: // Only a name in DNS: its ports mean nothing.
		case !slices.ContainsFunc(service.Spec.Ports, isWanted):
			return newVerdict(rolloutState(o.deployment), reasonBackendPortMissing,
				"backend Service %s has no TCP port %s; add it or correct spec.rules", b.service, b.port)
		}
	}
	return verdict{}
}

// checkPin only warns: tor serves without a pin.
func (o onion) checkPin() verdict {
	if o.pin() != "" {
		return verdict{}
	}
	return newVerdict(healthy, reasonAddressNotPinned,
		"nothing guards the onion address; set the annotation %s on the OnionService and render again",
		api.OnionAddressAnnotation)
}

func (o onion) pin() string { return o.deployment.Annotations[api.OnionAddressAnnotation] }

// recordAddress keeps a hostname that tor-controller wrote, but not one from a
// pin that is gone: the key may have gone with it.
func (o onion) recordAddress(status *onionv1alpha2.OnionServiceStatus) {
	pinned := o.pin() != ""
	if pinned || meta.IsStatusConditionTrue(status.Conditions, conditionAddressPinned) {
		status.Hostname = o.pin()
	}
	cmp.Or(o.checkPin(), newVerdict(healthy, reasonAddressPinned, "tor serves under no other address")).
		set(&status.Conditions, conditionAddressPinned, pinned, o.parent.Generation)
}

func torStatus(_ context.Context, d daemon) (any, error) {
	return &onionv1alpha2.TorStatus{Status: d.parent.statusAfter(torVerdict(d.parent, d.deployment))}, nil
}

func torVerdict(p *parent, deployment *appsv1.Deployment) verdict {
	switch {
	case deployment == nil:
		return childMissing("Deployment", p.Name+api.OnionDeploymentSuffix)
	case ptr.Deref(deployment.Spec.Replicas, 1) == 0:
		return newVerdict(healthy, reasonReady, "no pod is wanted")
	}
	return cmp.Or(checkPods(deployment), newVerdict(healthy, reasonReady, "tor is ready"))
}

// backend is a Service's port that tor forwards to.
type backend struct {
	service types.NamespacedName
	port    string
}

// backendsOf reads the [api.BackendsAnnotation] of a tor Deployment, which may be nil.
func backendsOf(deployment *appsv1.Deployment) (backends []backend) {
	if deployment == nil {
		return nil
	}
	for entry := range strings.FieldsSeq(strings.ReplaceAll(deployment.Annotations[api.BackendsAnnotation], ",", " ")) {
		host, port, _ := strings.Cut(entry, ":")
		name, namespace, _ := strings.Cut(host, ".")
		service := types.NamespacedName{Namespace: cmp.Or(namespace, deployment.Namespace), Name: name}
		backends = append(backends, backend{service, port})
	}
	return backends
}

func backendKeys(deployment client.Object) (keys []string) {
	for _, b := range backendsOf(deployment.(*appsv1.Deployment)) {
		keys = append(keys, b.service.String())
	}
	return keys
}

// usersOfBackend returns the OnionServices that forward to a Service.
func (c cluster) usersOfBackend(ctx context.Context, service client.Object) []reconcile.Request {
	forwarding := client.MatchingFields{byBackend: client.ObjectKeyFromObject(service).String()}
	return c.parentsOfAll(ctx, &appsv1.DeploymentList{}, forwarding, parentOfDaemon)
}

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
		var backend *parent
		object := objectOf(onionServiceKind)
		err := c.client.Get(ctx, d.parent.childKey(api.BackendName("", i+1)), object)
		if err == nil && isLiveChild(object, onionv1alpha2.BalancedKind) {
			backend, err = parentFrom(object)
		}
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		b.backends = append(b.backends, backend)
	}
	return b.status(), nil
}

func (b balanced) status() *onionv1alpha2.OnionBalancedServiceStatus {
	status := &onionv1alpha2.OnionBalancedServiceStatus{
		Hostname:        b.parent.Status.Hostname,
		TargetClusterIP: b.clusterIP(),
		Backends:        map[string]onionv1alpha2.BackendStatus{},
		Status:          b.parent.statusAfter(b.verdict()),
	}
	if b.deployment != nil {
		status.Hostname = b.deployment.Annotations[api.OnionAddressAnnotation]
	}
	for i, backend := range b.backends {
		var described onionv1alpha2.BackendStatus
		if backend != nil {
			described.Hostname, described.TargetClusterIP = backend.Status.Hostname, backend.Status.TargetClusterIP
			described.Ready = backend.verdict().health == healthy || backend.verdict().reason == reasonRollingOut
		}
		status.Backends[api.BackendName(b.parent.Name, i+1)] = described
		if described.Ready {
			status.ReadyBackends++
		}
	}
	return status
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
