package parent

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
)

// Tor is an [onionv1alpha2.Tor] without its spec.
//
// +kubebuilder:object:root=true
type Tor struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Status onionv1alpha2.TorStatus `json:"status"`
}

// TorList is a list of Tors.
//
// +kubebuilder:object:root=true
type TorList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []Tor `json:"items"`
}

// OnionBalancedService is an [onionv1alpha2.OnionBalancedService] with one field of its spec.
//
// +kubebuilder:object:root=true
type OnionBalancedService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   OnionBalancedServiceSpec                 `json:"spec"`
	Status onionv1alpha2.OnionBalancedServiceStatus `json:"status"`
}

// OnionBalancedServiceSpec is what the status writer needs to name the backends.
type OnionBalancedServiceSpec struct {
	Backends int32 `json:"backends"`
}

// OnionBalancedServiceList is a list of OnionBalancedServices.
//
// +kubebuilder:object:root=true
type OnionBalancedServiceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []OnionBalancedService `json:"items"`
}
