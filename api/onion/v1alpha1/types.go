// Package v1alpha1 keeps tor-controller's first version in the OnionService
// CRD, unserved. An API server refuses a CRD that lacks a version in which it
// has ever stored an object.
//
// +groupName=tor.k8s.torproject.org
package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// OnionService is no longer served in this version. Use v1alpha2.
//
// +kubebuilder:unservedversion
// +kubebuilder:resource:shortName=onion;os
// +kubebuilder:pruning:PreserveUnknownFields
type OnionService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}
