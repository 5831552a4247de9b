package onion

import (
	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-krm/precast/api"
)

func serviceMonitorKind() schema.GroupVersionKind {
	return monitoringv1.SchemeGroupVersion.WithKind(monitoringv1.ServiceMonitorsKind)
}

func (s *service) serviceMonitor() *monitoringv1.ServiceMonitor {
	monitor := &monitoringv1.ServiceMonitor{
		ObjectMeta: s.childMeta(api.OnionMetricsSuffix),
		Spec: monitoringv1.ServiceMonitorSpec{
			Selector:  metav1.LabelSelector{MatchLabels: s.labels(api.OnionMetricsSuffix)},
			Endpoints: []monitoringv1.Endpoint{{Port: metricsPortName, Path: "/metrics"}},
		},
	}
	monitor.SetGroupVersionKind(serviceMonitorKind())
	monitor.Labels = s.labels(api.OnionMetricsSuffix)
	if s.Namespace != "" {
		monitor.Spec.NamespaceSelector.MatchNames = []string{s.Namespace}
	}
	return monitor
}
