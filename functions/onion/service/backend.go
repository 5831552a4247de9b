package service

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/internal/kubecheck"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
)

// backend is a port of a Service, under the Service's final name.
type backend struct {
	name string
	// namespace is empty for the OnionService's own.
	namespace string
	port      int32
	// spec is nil if the Service is not in the input.
	spec *corev1.ServiceSpec
}

func (b backend) isExternal() bool {
	return b.spec != nil && b.spec.Type == corev1.ServiceTypeExternalName
}

func (b backend) isHeadless() bool {
	const none = corev1.ClusterIPNone
	return b.spec != nil && (b.spec.ClusterIP == none || slices.Contains(b.spec.ClusterIPs, none))
}

// String returns the backend as api.BackendsAnnotation lists it.
func (b backend) String() string {
	return fmt.Sprintf("%s:%d", strings.TrimSuffix(b.name+"."+b.namespace, "."), b.port)
}

// host returns the backend's name in the torrc. backends.sh puts its address there.
func (b backend) host() string {
	switch {
	case b.namespace != "":
		return b.name + "." + b.namespace + ".svc"
	case b.name == "unix":
		return "UNIX" // to tor, "unix:80" is a socket, and DNS ignores letter case
	}
	return b.name
}

// backendsAnnotation returns the value of api.BackendsAnnotation.
func (s *Service) backendsAnnotation() string {
	var names []string
	positions := map[string]int{}
	for i, r := range s.routes {
		if _, repeated := seen(positions, r.target.String(), i); !repeated {
			names = append(names, r.target.String())
		}
	}
	return strings.Join(names, ",")
}

// backendsFile lists the hosts that backends.sh looks up. One that the template
// gives an address in hostAliases is left to tor, which finds it in /etc/hosts.
func (s *Service) backendsFile() string {
	var file strings.Builder
	done := s.aliases()
	for _, r := range s.routes {
		b := r.target
		if done.Has(b.host()) {
			continue
		}
		done.Insert(b.host())
		if b.isExternal() {
			fmt.Fprintln(&file, b.host(), corev1.ServiceTypeExternalName)
		} else {
			fmt.Fprintln(&file, b.host())
		}
	}
	return file.String()
}

func (s *Service) aliases() sets.Set[string] {
	hosts := sets.New[string]()
	for _, alias := range s.Spec.Template.Spec.HostAliases {
		hosts.Insert(alias.Hostnames...)
	}
	return hosts
}

func readBackend(r torpod.Reader, spec v1alpha2.Backend, path *field.Path) backend {
	switch {
	case spec.Resource != nil:
		r.Report.Errorf(path.Child("resource"), "tor can forward only to a Service; use backend.service")
	case spec.Service == nil:
		r.Report.Errorf(path.Child("service"), "the Service to forward to is required; give its name and port")
	case checkBackend(r, spec.Service, path.Child("service")):
		return resolveBackend(r, spec.Service, path.Child("service"))
	}
	return backend{}
}

func checkBackend(r torpod.Reader, spec *v1alpha2.ServiceBackend, path *field.Path) bool {
	validName := len(validation.IsDNS1035Label(spec.Name)) == 0
	if !validName {
		r.Report.Errorf(path.Child("name"),
			"%q is not a Service's name; give the name alone, and any namespace in service.namespace", spec.Name)
	}
	validNamespace := spec.Namespace == "" || kubecheck.Label(r.Report, path.Child("namespace"), spec.Namespace)
	byName := spec.Port.Name != "" && spec.Port.Number == 0
	validPort := byName || kubecheck.Port(r.Report, path.Child("port", "number"), spec.Port.Number)
	return validName && validNamespace && validPort
}

func resolveBackend(r torpod.Reader, spec *v1alpha2.ServiceBackend, path *field.Path) backend {
	id := krm.ID{Namespace: cmp.Or(spec.Namespace, r.Parent.ID.Namespace), Name: spec.Name}
	id.Kind = "Service"
	b := backend{port: spec.Port.Number}
	found := r.Run.Index.Resolve(r.Parent, id)
	switch {
	case found != nil:
		id, b.spec = found.ID, r.ServiceSpec(found)
		b.port = b.resolvePort(r.Report, id, spec.Port, path.Child("port"))
	case b.port == 0:
		r.Report.Errorf(path.Child("port", "name"), "%s is not in the input, so its port %q cannot be looked up; "+
			"add the Service, or give the port's number", id, spec.Port.Name)
	default:
		r.Report.Warnf(path.Child("name"), "%s is not in the input; tor will not start until it is in the cluster", id)
	}
	if b.isHeadless() && len(b.spec.Selector) == 0 {
		r.Report.Errorf(path.Child("name"), "%s is headless and has no selector, so tor would keep one address, "+
			"which may pass to another app; name a Service with a cluster IP", id)
	}
	b.name = id.Name
	if id.Namespace != r.Parent.ID.Namespace {
		b.namespace = id.Namespace
	}
	return b
}

func (b backend) resolvePort(report *krm.Report, id krm.ID, wanted v1alpha2.Port, path *field.Path) int32 {
	port, listed := b.findPort(wanted)
	switch {
	case listed:
		return port.Port
	case wanted.Number == 0:
		report.Errorf(path, "%s has no TCP port %q (it has %s)", id, wanted.Name, describePorts(b.spec.Ports))
	case len(b.spec.Ports) > 0 || !b.isHeadless() && !b.isExternal(): // only these two need not list their ports
		report.Errorf(path, "%s has no TCP port %d (it has %s)", id, wanted.Number, describePorts(b.spec.Ports))
	}
	return wanted.Number
}

// findPort returns a TCP port of the Service. A number outranks a name.
func (b backend) findPort(wanted v1alpha2.Port) (port corev1.ServicePort, listed bool) {
	for _, port := range b.spec.Ports {
		if isTCP(port) && (port.Port == wanted.Number || wanted.Number == 0 && port.Name == wanted.Name) {
			return port, true
		}
	}
	return corev1.ServicePort{Port: wanted.Number}, false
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

// addStandIns gives each headless backend a Service with a cluster IP. Without it tor would keep
// one pod's IP, which may pass to another app, and would not know of a targetPort.
func (s *Service) addStandIns() (standIns []krm.Child) {
	aliases, added := s.aliases(), sets.New[string]()
	for i, r := range s.routes {
		if !r.backend.isHeadless() || aliases.Has(r.backend.host()) {
			continue
		}
		standIn := s.standIn(r.backend)
		s.routes[i].target = backend{name: standIn.Name, namespace: r.backend.namespace, port: r.backend.port}
		if !added.Has(standIn.Name) {
			added.Insert(standIn.Name)
			standIns = append(standIns, standIn)
		}
	}
	return standIns
}

func (s *Service) standIn(b backend) *corev1.Service {
	// Another backend gets another name, so that an old pod, with its old clients, never reaches it.
	name := fmt.Sprintf("%s-tor-to-%.4x", s.Name, sha256.Sum256([]byte(s.Namespace+"/"+b.String())))
	port, _ := b.findPort(v1alpha2.Port{Number: b.port})
	port.TargetPort = cmp.Or(port.TargetPort, intstr.FromInt32(port.Port))
	return &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: cmp.Or(b.namespace, s.Namespace)},
		Spec: corev1.ServiceSpec{
			Selector:                 b.spec.Selector,
			Ports:                    []corev1.ServicePort{port},
			PublishNotReadyAddresses: b.spec.PublishNotReadyAddresses,
			IPFamilies:               b.spec.IPFamilies,
			IPFamilyPolicy:           b.spec.IPFamilyPolicy,
		},
	}
}
