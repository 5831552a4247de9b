package torpod

import (
	"cmp"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
)

const (
	defaultImage = "containers.torproject.org/tpo/onion-services/onimages/tor:trixie"

	configSuffix  = "-tor-config"
	accountSuffix = "-tor-sa"
	roleSuffix    = "-tor-role"
)

// Family is what a parent expands to, with the identity under which it serves, if any.
type Family struct {
	krm.Family
	// Key has the Secret's final name, and the entry. Address is empty unless it is pinned.
	Key     v1alpha2.SecretReference
	Address onionkey.Address
}

// Family checks the parent's pod, and returns it among the objects that go with it.
func (r Reader) Family(pod *Pod, facts func([]krm.Child) []krm.Fact) Family {
	pod.check(r.Report)
	return Family{Family: krm.Family{
		Parent: r.Parent, Children: pod.children(r.Config), Facts: facts, LocalConfig: !r.Config.WriterEnabled(),
	}}
}

// children grants the pod's account nothing.
func (p *Pod) children(cfg *config.Config) []krm.Child {
	children := []krm.Child{
		&corev1.ConfigMap{TypeMeta: core("ConfigMap"), ObjectMeta: p.meta(configSuffix), Data: p.Files},
		&corev1.ServiceAccount{
			TypeMeta: core("ServiceAccount"), ObjectMeta: p.meta(accountSuffix), AutomountServiceAccountToken: new(false),
		},
	}
	if cfg.WriterEnabled() {
		children = append(children, p.role(), p.roleBinding(cfg.WriterNamespace()))
	}
	if len(p.Ports) > 0 {
		children = append(children, p.service(api.OnionServiceSuffix, p.Ports...))
	}
	for _, port := range p.Containers[0].Ports {
		if port.Name == MetricsPort.Name {
			metrics := p.service(api.OnionMetricsSuffix, TCPPort(port.Name, port.ContainerPort))
			metrics.Spec.Ports[0].Port = MetricsPort.ContainerPort // whichever port tor listens on
			metrics.Labels = p.labels(api.OnionMetricsSuffix)
			children = append(children, metrics)
		}
	}
	children = append(children, p.deployment(cmp.Or(cfg.Onion.Image, defaultImage)))
	if monitor := p.serviceMonitor(); p.ServiceMonitor && !cfg.Lacks(monitor.GroupVersionKind()) {
		children = append(children, monitor)
	}
	return children
}

func core(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }

func (p *Pod) meta(suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: p.Name + suffix, Namespace: p.Namespace}
}

func (p *Pod) selector() map[string]string { return p.labels(api.OnionServiceSuffix) }

func (p *Pod) labels(suffix string) map[string]string {
	return map[string]string{"app": p.Name + suffix, "controller": p.Name}
}

// role lets the status writer write this one parent's status.
func (p *Pod) role() *rbacv1.Role {
	return &rbacv1.Role{
		TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "Role"},
		ObjectMeta: p.meta(roleSuffix),
		Rules: []rbacv1.PolicyRule{{
			APIGroups:     []string{v1alpha2.GroupVersion.Group},
			Resources:     []string{p.Resource + "/status"},
			ResourceNames: []string{p.Name},
			Verbs:         []string{"patch"},
		}},
	}
}

func (p *Pod) roleBinding(writerNamespace string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "RoleBinding"},
		ObjectMeta: p.meta(roleSuffix),
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: p.Name + roleSuffix},
		Subjects: []rbacv1.Subject{
			{Kind: rbacv1.ServiceAccountKind, Name: api.StatusWriterServiceAccount, Namespace: writerNamespace},
		},
	}
}

func (p *Pod) service(suffix string, ports ...corev1.ServicePort) *corev1.Service {
	spec := corev1.ServiceSpec{Selector: p.selector(), Ports: ports}
	return &corev1.Service{TypeMeta: core("Service"), ObjectMeta: p.meta(suffix), Spec: spec}
}

// TCPPort returns a Service's port that leads to the same port of the pod.
func TCPPort(name string, number int32) corev1.ServicePort {
	return corev1.ServicePort{Name: name, Protocol: corev1.ProtocolTCP, Port: number, TargetPort: intstr.FromInt32(number)}
}

func (p *Pod) serviceMonitor() *monitoringv1.ServiceMonitor {
	monitor := &monitoringv1.ServiceMonitor{ObjectMeta: p.meta(api.OnionMetricsSuffix)}
	monitor.SetGroupVersionKind(monitoringv1.SchemeGroupVersion.WithKind(monitoringv1.ServiceMonitorsKind))
	monitor.Labels = p.labels(api.OnionMetricsSuffix)
	monitor.Spec.Selector.MatchLabels = p.labels(api.OnionMetricsSuffix)
	monitor.Spec.Endpoints = []monitoringv1.Endpoint{{Port: MetricsPort.Name, Path: "/metrics"}}
	if p.Namespace != "" {
		monitor.Spec.NamespaceSelector.MatchNames = []string{p.Namespace}
	}
	return monitor
}
