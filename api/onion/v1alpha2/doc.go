// Package v1alpha2 holds the types OnionService, OnionBalancedService and Tor,
// which are compatible with tor-controller's.
//
// +kubebuilder:object:generate=true
// +groupName=tor.k8s.torproject.org
package v1alpha2

import "k8s.io/apimachinery/pkg/runtime/schema"

// GroupVersion is the API group and version of this package's types.
var GroupVersion = schema.GroupVersion{Group: "tor.k8s.torproject.org", Version: "v1alpha2"}

// Kind is the kind of an [OnionService].
const Kind = "OnionService"
