// Package v1alpha2 holds the types OnionService, OnionBalancedService and Tor,
// which are compatible with tor-controller's.
//
// +kubebuilder:object:generate=true
// +groupName=tor.k8s.torproject.org
package v1alpha2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of this package's types.
var GroupVersion = schema.GroupVersion{Group: "tor.k8s.torproject.org", Version: "v1alpha2"}

// Kind is the kind of an [OnionService].
const Kind = "OnionService"

// AddToScheme registers this package's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &OnionService{}, &OnionServiceList{},
		&OnionBalancedService{}, &OnionBalancedServiceList{}, &Tor{}, &TorList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
