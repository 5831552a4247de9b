package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ExternalServiceStatus is written by precast-status.
type ExternalServiceStatus struct {
	// ClusterIP is the address of the gateway's Service.
	ClusterIP string `json:"clusterIP,omitempty"`
	// ReadyReplicas is the number of gateway pods that are ready.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`
	// HijackDNS is the value of the Service's egress.monzo.com/hijack-dns label.
	HijackDNS string `json:"hijackDns,omitempty"`
	// ObservedGeneration is the generation that this status describes, or
	// -1 until precast-status has written one.
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions follow the kstatus conventions.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
