package status

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/api"
)

// backend is a Service's port that tor forwards to.
type backend struct {
	service types.NamespacedName
	port    string
}

// backendsOf reads a tor Deployment's [api.BackendsAnnotation].
func backendsOf(deployment client.Object) []backend {
	var backends []backend
	for entry := range strings.FieldsSeq(strings.ReplaceAll(deployment.GetAnnotations()[api.BackendsAnnotation], ",",
		" ")) {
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
