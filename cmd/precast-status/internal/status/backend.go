package status

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/precast-krm/precast/api"
)

// backend is a Service's port that tor forwards to.
type backend struct {
	service types.NamespacedName
	port    string
}

type services map[types.NamespacedName]*corev1.Service

// backendsOf reads a tor Deployment's [api.BackendsAnnotation].
func backendsOf(deployment client.Object) []backend {
	var backends []backend
	list := deployment.GetAnnotations()[api.BackendsAnnotation]
	for entry := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		host, port, _ := strings.Cut(entry, ":")
		name, namespace, _ := strings.Cut(host, ".")
		service := types.NamespacedName{Namespace: cmp.Or(namespace, deployment.GetNamespace()), Name: name}
		backends = append(backends, backend{service, port})
	}
	return backends
}

func backendKeys(deployment client.Object) []string {
	var keys []string
	for _, b := range backendsOf(deployment) {
		keys = append(keys, b.service.String())
	}
	return keys
}

// findBackends returns the Services that tor forwards to. One that is missing is nil.
func (c cluster) findBackends(ctx context.Context, tor *appsv1.Deployment) (services, error) {
	found := services{}
	if tor == nil {
		return found, nil
	}
	for _, b := range backendsOf(tor) {
		service, err := find[corev1.Service](ctx, c.client, b.service)
		if err != nil {
			return nil, err
		}
		found[b.service] = service
	}
	return found, nil
}

// usersOfBackend returns the OnionServices that forward to a Service.
func (c cluster) usersOfBackend(ctx context.Context, service client.Object) (users []reconcile.Request) {
	var deployments appsv1.DeploymentList
	forwarding := client.MatchingFields{byBackend: client.ObjectKeyFromObject(service).String()}
	if err := c.client.List(ctx, &deployments, forwarding); err != nil {
		log.FromContext(ctx).Error(err, "cannot list the users of a backend")
	}
	for _, d := range deployments.Items {
		users = append(users, requestFor(d.Namespace, strings.TrimSuffix(d.Name, api.OnionDeploymentSuffix)))
	}
	return users
}

// check judges the backend's Service, which is nil if it is missing.
func (b backend) check(service *corev1.Service, onFault health) verdict {
	switch {
	case service == nil:
		return newVerdict(onFault, reasonBackendMissing,
			"backend Service %s does not exist, and tor cannot start without it; create it or correct spec.rules", b.service)
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		return verdict{} // Only a name in DNS: its ports mean nothing.
	case !slices.ContainsFunc(service.Spec.Ports, b.isPort):
		return newVerdict(onFault, reasonBackendPortMissing,
			"backend Service %s has no TCP port %s; add it or correct spec.rules", b.service, b.port)
	}
	return verdict{}
}

func (b backend) isPort(port corev1.ServicePort) bool {
	return port.Protocol == corev1.ProtocolTCP && b.port == strconv.Itoa(int(port.Port))
}
