package onion

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
)

// What follows an OnionService's name in its children's, as in tor-controller.
const (
	configSuffix  = "-tor-config"
	accountSuffix = "-tor-sa"
	roleSuffix    = "-tor-role"
)

func (s *service) checkName() {
	switch path := field.NewPath("metadata", "name"); {
	case len(s.Name) > api.MaxOnionNameLength:
		s.report.Errorf(path, "the name has %d characters, too many for the Service <name>%s; use at most %d",
			len(s.Name), api.OnionMetricsSuffix, api.MaxOnionNameLength)
	case len(validation.IsDNS1035Label(s.Name)) > 0:
		s.report.Errorf(path, `the name cannot start a Service's; use lower-case letters, digits and "-", beginning with a letter`)
	}
}

func (s *service) childMeta(suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: s.Name + suffix, Namespace: s.Namespace}
}

func (s *service) podSelector() map[string]string { return s.labels(api.OnionServiceSuffix) }

func (s *service) labels(suffix string) map[string]string {
	return map[string]string{"app": s.Name + suffix, "controller": s.Name}
}
