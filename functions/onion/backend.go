package onion

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/kubecheck"
)

// backend is a port of a Service, under the Service's final name.
type backend struct {
	name string
	// namespace is empty for the OnionService's own.
	namespace string
	port      int32
}

// String returns the backend as api.BackendsAnnotation lists it.
func (b backend) String() string {
	return fmt.Sprintf("%s:%d", strings.TrimSuffix(b.name+"."+b.namespace, "."), b.port)
}

// target returns the backend as tor resolves it.
func (b backend) target() string {
	host := b.name
	if b.namespace != "" {
		// Without ".svc", a missing Service in the namespace "dev" would be sought under that top-level domain.
		host += "." + b.namespace + ".svc"
	} else if host == "unix" {
		// To tor, "unix:80" is a socket. DNS ignores letter case.
		host = "UNIX"
	}
	return fmt.Sprintf("%s:%d", host, b.port)
}

func (s *service) readBackend(in *input, spec v1alpha2.Backend, path *field.Path) backend {
	switch {
	case spec.Resource != nil:
		s.report.Errorf(path.Child("resource"), "tor can forward only to a Service; use backend.service")
	case spec.Service == nil:
		s.report.Errorf(path.Child("service"), "the Service to forward to is required; give its name and port")
	case s.checkBackend(spec.Service, path.Child("service")):
		return s.resolveBackend(in, spec.Service, path.Child("service"))
	}
	return backend{}
}

func (s *service) checkBackend(spec *v1alpha2.ServiceBackend, path *field.Path) bool {
	validName := len(validation.IsDNS1035Label(spec.Name)) == 0
	if !validName {
		s.report.Errorf(path.Child("name"),
			"%q is not a Service's name; give the name alone, and any namespace in service.namespace", spec.Name)
	}
	validNamespace := spec.Namespace == "" || kubecheck.Label(s.report, path.Child("namespace"), spec.Namespace)
	byName := spec.Port.Name != "" && spec.Port.Number == 0
	validPort := byName || kubecheck.Port(s.report, path.Child("port", "number"), spec.Port.Number)
	return validName && validNamespace && validPort
}

func (s *service) resolveBackend(in *input, spec *v1alpha2.ServiceBackend, path *field.Path) backend {
	id := krm.ID{Namespace: cmp.Or(spec.Namespace, s.Namespace), Name: spec.Name}
	id.Kind = "Service"
	port := spec.Port.Number
	switch found := in.index.Resolve(s.parent, id); {
	case found != nil:
		id = found.ID
		port = s.resolvePort(id, in.serviceSpec(found), spec.Port, path)
	case port == 0:
		s.report.Errorf(path.Child("port", "name"), "%s is not in the input, so its port %q cannot be looked up; "+
			"add the Service, or give the port's number", id, spec.Port.Name)
	default:
		s.report.Warnf(path.Child("name"), "%s is not in the input; tor will not start until it is in the cluster", id)
	}
	if id.Namespace == s.Namespace {
		id.Namespace = ""
	}
	return backend{name: id.Name, namespace: id.Namespace, port: port}
}

// resolvePort returns the number of the Service's TCP port. A number outranks a name.
func (s *service) resolvePort(id krm.ID, spec *corev1.ServiceSpec, wanted v1alpha2.Port, path *field.Path) int32 {
	const resolvedOnce = "%s is %s, and tor resolves it only when it starts, so it will go on using an old address; " +
		"use a Service with a cluster IP"
	headless := spec.ClusterIP == corev1.ClusterIPNone || slices.Contains(spec.ClusterIPs, corev1.ClusterIPNone)
	external := spec.Type == corev1.ServiceTypeExternalName
	if headless {
		s.report.Warnf(path.Child("name"), resolvedOnce, id, "headless")
	} else if external {
		s.report.Warnf(path.Child("name"), resolvedOnce, id, "an ExternalName")
	}
	for _, port := range spec.Ports {
		if isTCP(port) && (port.Port == wanted.Number || wanted.Number == 0 && port.Name == wanted.Name) {
			return port.Port
		}
	}
	switch {
	case wanted.Number == 0:
		s.report.Errorf(path.Child("port"), "%s has no TCP port %q (it has %s)", id, wanted.Name, describePorts(spec.Ports))
	case len(spec.Ports) > 0 || !headless && !external: // only these two need not list their ports
		s.report.Errorf(path.Child("port"), "%s has no TCP port %d (it has %s)", id, wanted.Number, describePorts(spec.Ports))
	}
	return wanted.Number
}

func isTCP(port corev1.ServicePort) bool {
	return port.Protocol == "" || port.Protocol == corev1.ProtocolTCP
}

func describePorts(ports []corev1.ServicePort) string {
	descriptions := make([]string, len(ports))
	for i, port := range ports {
		descriptions[i] = fmt.Sprint(port.Port)
		if !isTCP(port) {
			descriptions[i] += "/" + string(port.Protocol)
		}
		if port.Name != "" {
			descriptions[i] += fmt.Sprintf(" %q", port.Name)
		}
	}
	return cmp.Or(strings.Join(descriptions, ", "), "none")
}
