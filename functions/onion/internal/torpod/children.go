package torpod

import (
	"strings"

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

// Family is what a parent expands to, with the identity under which it serves, if any.
type Family struct {
	krm.Family
	// Key has the Secret's final name, and the entry. Address is empty unless it is pinned.
	Key     v1alpha2.SecretReference
	Address onionkey.Address
}

// Family checks the pod, and returns it among the objects that go with it.
func (p *Pod) Family(facts func([]krm.Child) []krm.Fact, others ...krm.Child) Family {
	cfg := p.reader.Config
	p.check(p.reader.Report)
	return Family{Family: krm.Family{
		Parent: p.reader.Parent, Children: append(p.children(cfg), others...), Facts: facts,
		LocalConfig: !cfg.WriterEnabled(),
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
		children = append(children, p.writerRights(cfg.WriterNamespace())...)
	}
	if len(p.Ports) > 0 {
		children = append(children, p.service(api.OnionServiceSuffix, p.Ports...))
	}
	for _, port := range p.Tor.Ports {
		if port.Name == metricsPort {
			metrics := p.service(api.OnionMetricsSuffix, TCPPort(port.Name, port.ContainerPort))
			metrics.Spec.Ports[0].Port = metricsNumber // whichever port tor listens on
			metrics.Labels = p.labels(api.OnionMetricsSuffix)
			children = append(children, metrics)
		}
	}
	children = append(children, p.deployment())
	if monitor := p.serviceMonitor(); p.ServiceMonitor && !cfg.Lacks(monitor.GroupVersionKind()) {
		children = append(children, monitor)
	}
	return children
}

func core(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }

func (p *Pod) meta(suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: p.parent.Name + suffix, Namespace: p.parent.Namespace}
}

func (p *Pod) selector() map[string]string { return p.labels(api.OnionServiceSuffix) }

func (p *Pod) labels(suffix string) map[string]string {
	return map[string]string{"app": p.parent.Name + suffix, "controller": p.parent.Name}
}

// writerRights let the status writer write this one parent's status.
func (p *Pod) writerRights(namespace string) []krm.Child {
	role := &rbacv1.Role{ObjectMeta: p.meta(roleSuffix), Rules: []rbacv1.PolicyRule{{
		APIGroups:     []string{p.parent.Group},
		Resources:     []string{strings.ToLower(p.parent.Kind) + "s/status"},
		ResourceNames: []string{p.parent.Name},
		Verbs:         []string{"patch"},
	}}}
	role.SetGroupVersionKind(rbacv1.SchemeGroupVersion.WithKind("Role"))
	writer := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Name: api.StatusWriterServiceAccount, Namespace: namespace}
	binding := &rbacv1.RoleBinding{ObjectMeta: p.meta(roleSuffix), Subjects: []rbacv1.Subject{writer}}
	binding.SetGroupVersionKind(rbacv1.SchemeGroupVersion.WithKind("RoleBinding"))
	binding.RoleRef = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: role.Kind, Name: role.Name}
	return []krm.Child{role, binding}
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
	monitor.Spec.Endpoints = []monitoringv1.Endpoint{{Port: metricsPort, Path: "/metrics"}}
	if p.parent.Namespace != "" {
		monitor.Spec.NamespaceSelector.MatchNames = []string{p.parent.Namespace}
	}
	return monitor
}
