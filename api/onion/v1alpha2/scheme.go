package v1alpha2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// AddToScheme registers this package's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &OnionService{}, &OnionServiceList{},
		&OnionBalancedService{}, &OnionBalancedServiceList{}, &Tor{}, &TorList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
