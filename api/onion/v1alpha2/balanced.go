package v1alpha2

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/api"
)

// BalancedKind is the kind of an [OnionBalancedService].
const BalancedKind = "OnionBalancedService"

// OnionBalancedService publishes Services at one onion address through several tors.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=onionha;oha;obs
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Hostname",type=string,JSONPath=`.status.hostname`
// +kubebuilder:printcolumn:name="Backends",type=integer,JSONPath=`.spec.backends`
// +kubebuilder:printcolumn:name="Serving",type=integer,JSONPath=`.status.readyBackends`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type OnionBalancedService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec OnionBalancedServiceSpec `json:"spec,omitempty"`
	// +kubebuilder:default={"observedGeneration":-1}
	Status OnionBalancedServiceStatus `json:"status,omitempty"`
}

// OnionBalancedServiceSpec describes the backends, which carry the traffic, and
// the front, which publishes them under the service's address.
type OnionBalancedServiceSpec struct {
	// Backends is the number of backends. Each is an OnionService with a key of its own.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=8
	Backends int32 `json:"backends"`
	// Template describes every backend.
	Template BackendTemplate `json:"template,omitzero"`
	// PrivateKeySecret names the Secret that holds the front's key, by default
	// "<name>-tor-secret". Its key field names the entry with tor's key file, by
	// default "privateKeyFile".
	PrivateKeySecret SecretReference `json:"privateKeySecret,omitzero"`
	// BackendKeySecrets names the backends' keys in the same way, in order. The
	// default is "<name>-tor-obb-<number>-tor-secret".
	BackendKeySecrets []SecretReference `json:"backendKeySecrets,omitempty"`
	// Version is the onion service protocol version. tor supports only 3.
	// +kubebuilder:default=3
	Version int32 `json:"version,omitempty"`
	// ServiceMonitor adds a Prometheus ServiceMonitor for the front's tor.
	ServiceMonitor bool `json:"serviceMonitor,omitempty"`
	// BalancerTemplate is the base of the front's pod.
	BalancerTemplate BalancerTemplate `json:"balancerTemplate,omitzero"`
}

// BackendTemplate describes every backend.
type BackendTemplate struct {
	// Spec is each backend's spec. It cannot name a key, clients or a master address.
	Spec OnionServiceSpec `json:"spec,omitzero"`
}

// BalancerTemplate is the base of the front's pod.
type BalancerTemplate struct {
	// Metadata holds the pod's labels and annotations.
	// +kubebuilder:pruning:PreserveUnknownFields
	Metadata metav1.ObjectMeta `json:"metadata,omitzero"`
	// Spec is the pod's spec. Containers named "onionbalance" and "tor" are merged into precast's.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Spec corev1.PodSpec `json:"spec,omitzero"`
	// TorResources replaces the tor container's default resources.
	TorResources corev1.ResourceRequirements `json:"torResources,omitzero"`
	// BalancerResources replaces the onionbalance container's default resources.
	BalancerResources corev1.ResourceRequirements `json:"balancerResources,omitzero"`
	// ExtraConfig is appended to the torrc of the front's tor as it is.
	ExtraConfig string `json:"extraConfig,omitempty"`
}

// OnionBalancedServiceStatus is written by precast-status.
type OnionBalancedServiceStatus struct {
	// Hostname is the onion address.
	Hostname string `json:"hostname,omitempty"`
	// TargetClusterIP is the cluster IP of "<name>-tor-svc", or 0.0.0.0 without it.
	TargetClusterIP string `json:"targetClusterIP,omitempty"`
	// Backends describes this service's backends, by the names of their OnionServices.
	Backends map[string]BackendStatus `json:"backends,omitempty"`
	// ReadyBackends counts the backends that are ready.
	// +optional
	ReadyBackends int32 `json:"readyBackends"`
	api.Status    `json:",inline"`
}

// BackendStatus describes one backend.
type BackendStatus struct {
	// Hostname is the backend's own onion address.
	Hostname string `json:"hostname,omitempty"`
	// TargetClusterIP is that of the backend's OnionService.
	TargetClusterIP string `json:"targetClusterIP,omitempty"`
	// Ready says that a pod of the backend serves, even if a rollout is replacing it.
	// +optional
	Ready bool `json:"ready"`
}
