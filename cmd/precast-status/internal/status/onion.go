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
	torIsReady       = newVerdict(healthy, reasonReady, "tor is ready")
)

func (d daemon) clusterIP() string {
	if d.service == nil || d.service.Spec.ClusterIP == "" {
		return "0.0.0.0" // as tor-controller has it
	}
	return d.service.Spec.ClusterIP
}

func (d daemon) missing() verdict {
	return childMissing("Deployment", d.parent.Name+api.OnionDeploymentSuffix)
}

func (c cluster) onionStatus(ctx context.Context, d daemon) (any, error) {
	status := &onionv1alpha2.OnionServiceStatus{Hostname: d.parent.Status.Hostname, TargetClusterIP: d.clusterIP()}
	if d.deployment == nil {
		status.Status = d.parent.statusAfter(d.missing())
		return status, nil
	}
	backends, err := c.checkBackends(ctx, d.deployment)
	if err != nil {
		return nil, err
	}
	pin := d.deployment.Annotations[api.OnionAddressAnnotation]
	status.Status = d.parent.statusAfter(cmp.Or(backends, checkPods(d.deployment), checkPin(pin), torIsReady))
	// A hostname that tor-controller wrote stays, but not one from a pin that is gone: the key may have gone with it.
	if pin != "" || meta.IsStatusConditionTrue(status.Conditions, conditionAddressPinned) {
		status.Hostname = pin
	}
	pinned := cmp.Or(checkPin(pin), newVerdict(healthy, reasonAddressPinned, "tor serves under no other address"))
	pinned.set(&status.Conditions, conditionAddressPinned, pin != "", d.parent.Generation)
	return status, nil
}

func (c cluster) checkBackends(ctx context.Context, deployment *appsv1.Deployment) (verdict, error) {
	for _, b := range backendsOf(deployment) {
		service, err := find[corev1.Service](ctx, c, b.service)
		isWanted := func(port corev1.ServicePort) bool {
			return port.Protocol == corev1.ProtocolTCP && b.port == strconv.Itoa(int(port.Port))
		}
		switch {
		case err != nil:
			return verdict{}, err
		case service == nil:
			return newVerdict(rolloutState(deployment), reasonBackendMissing, "backend Service %s does not exist, "+
				"and tor cannot start without it; create it or correct spec.rules", b.service), nil
		case service.Spec.Type == corev1.ServiceTypeExternalName: // Only a name in DNS: its ports mean nothing.
		case !slices.ContainsFunc(service.Spec.Ports, isWanted):
			return newVerdict(rolloutState(deployment), reasonBackendPortMissing,
				"backend Service %s has no TCP port %s; add it or correct spec.rules", b.service, b.port), nil
		}
	}
	return verdict{}, nil
}

// checkPin only warns: tor serves without a pin.
func checkPin(pin string) verdict {
	if pin != "" {
		return verdict{}
	}
	return newVerdict(healthy, reasonAddressNotPinned,
		"nothing guards the onion address; set the annotation %s on the OnionService and render again",
		api.OnionAddressAnnotation)
}

func torStatus(_ context.Context, d daemon) (any, error) {
	return &onionv1alpha2.TorStatus{Status: d.parent.statusAfter(torVerdict(d))}, nil
}

func torVerdict(d daemon) verdict {
	switch {
	case d.deployment == nil:
		return d.missing()
	case ptr.Deref(d.deployment.Spec.Replicas, 1) == 0:
		return newVerdict(healthy, reasonReady, "no pod is wanted")
	}
	return cmp.Or(checkPods(d.deployment), torIsReady)
}

// backend is a Service's port that tor forwards to.
type backend struct {
	service types.NamespacedName
	port    string
}

// backendsOf reads the [api.BackendsAnnotation] of a tor Deployment.
func backendsOf(deployment client.Object) (backends []backend) {
	list := deployment.GetAnnotations()[api.BackendsAnnotation]
	for entry := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		host, port, _ := strings.Cut(entry, ":")
		name, namespace, _ := strings.Cut(host, ".")
		service := types.NamespacedName{Namespace: cmp.Or(namespace, deployment.GetNamespace()), Name: name}
		backends = append(backends, backend{service, port})
	}
	return backends
}

func backendKeys(deployment client.Object) (keys []string) {
	for _, b := range backendsOf(deployment) {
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

// balancedStatus takes the state of the backends from the status that they have been given. The daemon is the front.
func (c cluster) balancedStatus(ctx context.Context, d daemon) (any, error) {
	status := &onionv1alpha2.OnionBalancedServiceStatus{
		Hostname:        d.parent.Status.Hostname,
		TargetClusterIP: d.clusterIP(),
		Backends:        map[string]onionv1alpha2.BackendStatus{},
	}
	worst := newVerdict(healthy, reasonReady, "the front and every backend are ready")
	for i := range min(int(d.parent.Spec.Backends), api.MaxBackends) {
		key := d.parent.childKey(api.BackendName("", i+1))
		backend, err := c.findBalancedBackend(ctx, key)
		if err != nil {
			return nil, err
		}
		var described onionv1alpha2.BackendStatus
		if backend != nil {
			described.Hostname, described.TargetClusterIP = backend.Status.Hostname, backend.Status.TargetClusterIP
			described.Ready = backend.verdict().health == healthy || backend.verdict().reason == reasonRollingOut
		}
		status.Backends[key.Name] = described
		if described.Ready {
			status.ReadyBackends++
		}
		worst = worst.orWorse(checkBalancedBackend(key.Name, backend))
	}
	if d.deployment == nil {
		status.Status = d.parent.statusAfter(d.missing())
		return status, nil
	}
	status.Hostname = d.deployment.Annotations[api.OnionAddressAnnotation]
	// The front comes last, since it cannot be ready until a backend is.
	status.Status = d.parent.statusAfter(worst.orWorse(checkPods(d.deployment)))
	return status, nil
}

// findBalancedBackend returns nil if there is none.
func (c cluster) findBalancedBackend(ctx context.Context, key client.ObjectKey) (*parent, error) {
	object := objectOf(onionServiceKind)
	if err := c.client.Get(ctx, key, object); err != nil || !isLiveChild(object, onionv1alpha2.BalancedKind) {
		return nil, client.IgnoreNotFound(err)
	}
	return parentFrom(object)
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
