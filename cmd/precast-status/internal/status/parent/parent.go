// Package parent holds the kinds as the status writer reads them: without
// the parts of their specs that it does not need. That saves memory, and one
// object with a spec that does not decode cannot stop the watch of all others.
//
// +kubebuilder:object:generate=true
package parent

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
)

//go:generate go tool controller-gen object paths=.

// OnionService is an [onionv1alpha2.OnionService] without its spec.
//
// +kubebuilder:object:root=true
type OnionService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Status onionv1alpha2.OnionServiceStatus `json:"status"`
}

// OnionServiceList is a list of OnionServices.
//
// +kubebuilder:object:root=true
type OnionServiceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []OnionService `json:"items"`
}

// ExternalService is an [egressv1.ExternalService] with one field of its spec.
//
// +kubebuilder:object:root=true
type ExternalService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   ExternalServiceSpec            `json:"spec"`
	Status egressv1.ExternalServiceStatus `json:"status"`
}

// ExternalServiceSpec is what the rendered children do not tell.
type ExternalServiceSpec struct {
	HijackDNS bool `json:"hijackDns"`
}

// ExternalServiceList is a list of ExternalServices.
//
// +kubebuilder:object:root=true
type ExternalServiceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []ExternalService `json:"items"`
}

// AddToScheme registers this package's types in place of the full ones.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(onionv1alpha2.GroupVersion, &OnionService{}, &OnionServiceList{},
		&OnionBalancedService{}, &OnionBalancedServiceList{}, &Tor{}, &TorList{})
	metav1.AddToGroupVersion(scheme, onionv1alpha2.GroupVersion)
	scheme.AddKnownTypes(egressv1.GroupVersion, &ExternalService{}, &ExternalServiceList{})
	metav1.AddToGroupVersion(scheme, egressv1.GroupVersion)
	return nil
}
