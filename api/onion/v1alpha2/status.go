package v1alpha2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// OnionServiceStatus is written by precast-status.
type OnionServiceStatus struct {
	// Hostname is the onion address.
	Hostname string `json:"hostname,omitempty"`
	// TargetClusterIP is the cluster IP of "<name>-tor-svc", or 0.0.0.0 without it.
	TargetClusterIP string `json:"targetClusterIP,omitempty"`
	// ObservedGeneration is the generation that this status describes, or
	// -1 until precast-status has written one.
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions follow the kstatus conventions.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
