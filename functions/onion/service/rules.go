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
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
)

// route is a rule whose backend has been looked up.
type route struct {
	port    v1alpha2.Port
	backend backend
	// target is what tor connects to: the backend, or the Service that stands in for it.
	target backend
}

// Routes are a service's rules, in their order.
type Routes []route

// ReadRoutes checks an OnionService's rules, and looks their backends up.
func ReadRoutes(r torpod.Reader, rules []v1alpha2.Rule) (routes Routes) {
	path := specPath.Child("rules")
	if len(rules) == 0 {
		r.Report.Errorf(path, "there is no rule, so nothing to publish; add one with a port and a backend")
	}
	numbers, names := map[int32]int{}, map[string]int{}
	for i, rule := range rules {
		port, at := rule.Port, path.Index(i).Child("port")
		r.Report.CheckPort(at.Child("number"), port.Number)
		if other, repeated := numbers[port.Number]; repeated && port.Number != 0 {
			r.Report.Errorf(at.Child("number"), "rules[%d] has port %d too, and tor would pick a backend at random; "+
				"keep one rule for each port", other, port.Number)
		}
		if other, repeated := names[port.Name]; repeated && port.Name != "" {
			r.Report.Errorf(at.Child("name"), "rules[%d] has the name %q too; rename one", other, port.Name)
		} else if port.Name != "" && len(validation.IsDNS1123Label(port.Name)) > 0 {
			r.Report.Errorf(at.Child("name"), `%q is not a valid name; use 1 to 63 lower-case letters, digits and "-"`,
				port.Name)
		}
		numbers[port.Number], names[port.Name] = i, i
		backend := readBackend(r, rule.Backend, path.Index(i).Child("backend"))
		routes = append(routes, route{port: port, backend: backend, target: backend})
	}
	return routes
}

// dialled returns what tor connects to.
func (r route) dialled() string { return fmt.Sprintf("%s:%d", r.target.host(), r.target.port) }

// Torrc returns the lines that publish the routes.
func (routes Routes) Torrc() (lines []string) {
	for _, r := range routes {
		lines = append(lines, fmt.Sprintf("HiddenServicePort %d %s", r.port.Number, r.dialled()))
	}
	return lines
}

// Ports returns those of tor-controller's Service, whose IP is part of the status. tor listens on none of them.
func (routes Routes) Ports() (ports []corev1.ServicePort) {
	taken := sets.New[string]()
	for _, r := range routes {
		taken.Insert(r.port.Name)
	}
	for _, r := range routes {
		name := r.port.Name
		if name == "" && len(routes) > 1 { // a Service with several ports demands names
			name = fmt.Sprintf("port-%d", r.port.Number)
			for n := 2; taken.Has(name); n++ {
				name = fmt.Sprintf("port-%d-%d", r.port.Number, n)
			}
		}
		ports = append(ports, torpod.TCPPort(name, r.port.Number))
	}
	return ports
}

// backendsAnnotation returns the value of api.BackendsAnnotation.
func (s *Service) backendsAnnotation() string {
	var names []string
	for _, alike := range krm.GroupBy(s.routes, route.dialled) {
		names = append(names, alike[0].target.String())
	}
	return strings.Join(names, ",")
}

// backendsFile lists the hosts that backends.sh looks up.
func (s *Service) backendsFile() string {
	var file strings.Builder
	for _, alike := range krm.GroupBy(s.routes, func(r route) string { return r.target.host() }) {
		b := alike[0].target
		switch {
		case s.isAliased(b):
		case b.isExternal():
			fmt.Fprintln(&file, b.host(), corev1.ServiceTypeExternalName)
		default:
			fmt.Fprintln(&file, b.host())
		}
	}
	return file.String()
}

// isAliased reports whether the template gives a backend an address. That is left to tor, which reads /etc/hosts.
func (s *Service) isAliased(b backend) bool {
	return aliasOf(b.host(), s.Spec.Template.Spec.HostAliases) != ""
}

// aliasOf returns the address that hostAliases gives a host, or "".
func aliasOf(host string, aliases []corev1.HostAlias) string {
	for _, alias := range aliases {
		if slices.ContainsFunc(alias.Hostnames, func(name string) bool { return strings.EqualFold(name, host) }) {
			return alias.IP
		}
	}
	return ""
}

// addStandIns gives each headless backend a Service with a cluster IP. Without it tor would keep
// one pod's IP, which may pass to another app, and would not know of a targetPort.
func (s *Service) addStandIns() (standIns []krm.Child) {
	added := sets.New[string]()
	for i, r := range s.routes {
		if !r.backend.isHeadless() || s.isAliased(r.backend) {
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

func readBackend(r torpod.Reader, spec v1alpha2.Backend, path *field.Path) backend {
	report := r.Run.Findings.On(r.Parent) // it fails only for this backend's errors
	service, at := spec.Service, path.Child("service")
	switch {
	case spec.Resource != nil:
		report.Errorf(path.Child("resource"), "tor can forward only to a Service; use backend.service")
	case service == nil:
		report.Errorf(at, "the Service to forward to is required; give its name and port")
	default:
		if len(validation.IsDNS1035Label(service.Name)) > 0 {
			report.Errorf(at.Child("name"),
				"%q is not a Service's name; give the name alone, and any namespace in service.namespace", service.Name)
		}
		report.CheckNamespace(at.Child("namespace"), service.Namespace)
		if service.Port.Name == "" || service.Port.Number != 0 {
			report.CheckPort(at.Child("port", "number"), service.Port.Number)
		}
	}
	if report.Failed() {
		return backend{}
	}
	return resolveBackend(r, service, at)
}

func resolveBackend(r torpod.Reader, spec *v1alpha2.ServiceBackend, path *field.Path) backend {
	id := krm.ID{GroupKind: serviceKind, Namespace: cmp.Or(spec.Namespace, r.Parent.ID.Namespace), Name: spec.Name}
	b := backend{port: spec.Port.Number}
	found := r.Resolve(path.Child("name"), id)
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
	case wanted.Number == 0:
		report.Errorf(path, "%s has no TCP port %q (it has %s)", id, wanted.Name, describePorts(b.spec.Ports))
	case len(b.spec.Ports) > 0 || !b.isHeadless() && !b.isExternal(): // only these two need not list their ports
		report.Errorf(path, "%s has no TCP port %d (it has %s)", id, wanted.Number, describePorts(b.spec.Ports))
	}
	return port.Port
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
