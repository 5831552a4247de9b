package onion

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/precast-krm/precast/api"
)

// portsService carries no traffic, since tor listens on none of its ports. It
// is tor-controller's, and its cluster IP is part of the status.
func (s *service) portsService() *corev1.Service {
	ports := make([]corev1.ServicePort, len(s.routes))
	for i, r := range s.routes {
		ports[i] = tcpPort(r.port.Name, r.port.Number)
	}
	return s.podService(api.OnionServiceSuffix, ports...)
}

func (s *service) metricsService() *corev1.Service {
	metrics := s.podService(api.OnionMetricsSuffix, tcpPort(metricsPortName, metricsPort))
	metrics.Labels = s.labels(api.OnionMetricsSuffix)
	return metrics
}

func (s *service) podService(suffix string, ports ...corev1.ServicePort) *corev1.Service {
	return &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: s.childMeta(suffix),
		Spec:       corev1.ServiceSpec{Selector: s.podSelector(), Ports: ports},
	}
}

func tcpPort(name string, number int32) corev1.ServicePort {
	return corev1.ServicePort{Name: name, Protocol: corev1.ProtocolTCP, Port: number, TargetPort: intstr.FromInt32(number)}
}
