package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Status is what the status of every kind has.
//
// +kubebuilder:object:generate=true
type Status struct {
	// ObservedGeneration is the generation that this status describes, or
	// -1 until precast-status has written one.
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions follow the kstatus conventions.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
