package service

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/precast-krm/precast/api/onion/v1alpha2"
)

// addStandIns gives each headless backend a Service with a cluster IP. Without it tor would keep
// one pod's IP, which may pass to another app, and would not know of a targetPort.
func (s *Service) addStandIns() {
	aliases, added := s.aliases(), sets.New[string]()
	for i, r := range s.routes {
		if !r.backend.isHeadless() || aliases.Has(r.backend.host()) {
			continue
		}
		standIn := s.standIn(r.backend)
		s.routes[i].target = backend{name: standIn.Name, namespace: r.backend.namespace, port: r.backend.port}
		if !added.Has(standIn.Name) {
			added.Insert(standIn.Name)
			s.standIns = append(s.standIns, standIn)
		}
	}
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
