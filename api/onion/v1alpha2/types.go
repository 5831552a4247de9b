// Package v1alpha2 holds the types OnionService, OnionBalancedService and Tor,
// which are compatible with tor-controller's.
//
// +kubebuilder:object:generate=true
// +groupName=tor.k8s.torproject.org
package v1alpha2

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/onionkey"
)

// OnionService publishes Services at a Tor onion address.
//
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
// +kubebuilder:resource:shortName=onion;os
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Hostname",type=string,JSONPath=`.status.hostname`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type OnionService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec OnionServiceSpec `json:"spec,omitempty"`
	// +kubebuilder:default={"observedGeneration":-1}
	Status OnionServiceStatus `json:"status,omitempty"`
}

// OnionServiceSpec says what to publish, under which key, and to whom.
type OnionServiceSpec struct {
	// Rules map ports of the onion address to Services.
	Rules []Rule `json:"rules,omitempty"`
	// PrivateKeySecret names the Secret that holds the service's key, by
	// default "<name>-tor-secret". Its key field names the entry with tor's key
	// file, by default "privateKeyFile".
	PrivateKeySecret SecretReference `json:"privateKeySecret,omitzero"`
	// AuthorizedClients names the Secrets that hold the public keys of the only
	// clients that may connect. Without it the service is public.
	AuthorizedClients []SecretReference `json:"authorizedClients,omitempty"`
	// Version is the onion service protocol version. tor supports only 3.
	// +kubebuilder:default=3
	Version int32 `json:"version,omitempty"`
	// MasterOnionAddress makes this service an Onionbalance backend of that address.
	MasterOnionAddress string `json:"masterOnionAddress,omitempty"`
	// ServiceMonitor adds a Prometheus ServiceMonitor for tor's metrics.
	// +kubebuilder:default=false
	ServiceMonitor bool `json:"serviceMonitor,omitempty"`
	// ExtraConfig is appended to the torrc as it is.
	ExtraConfig string `json:"extraConfig,omitempty"`
	// Template is the base of the tor pod.
	Template PodTemplate `json:"template,omitzero"`
}

// Rule maps one port of the onion address to a backend.
type Rule struct {
	// Port is the port on the onion address.
	Port Port `json:"port,omitzero"`
	// Backend receives the port's connections.
	Backend Backend `json:"backend,omitzero"`
}

// Port is a port's number, its name, or both.
type Port struct {
	Name   string `json:"name,omitempty"`
	Number int32  `json:"number,omitempty"`
}

// Backend is where tor forwards connections.
type Backend struct {
	// Service is the Service to forward to.
	Service *ServiceBackend `json:"service,omitempty"`
	// Resource is in tor-controller's schema, but has never been supported.
	Resource *corev1.TypedLocalObjectReference `json:"resource,omitempty"`
}

// ServiceBackend is one TCP port of a Service.
type ServiceBackend struct {
	Name string `json:"name"`
	// Namespace is the Service's namespace, by default the OnionService's.
	Namespace string `json:"namespace,omitempty"`
	// Port is the Service's port, by number or by name.
	Port Port `json:"port,omitzero"`
}

// SecretReference names a Secret in the OnionService's namespace, and
// optionally one of its entries.
type SecretReference struct {
	Name string `json:"name,omitempty"`
	Key  string `json:"key,omitempty"`
}

// KeyOf fills in the defaults of a privateKeySecret, for the service of that name.
func (r SecretReference) KeyOf(service string) SecretReference {
	return SecretReference{
		Name: cmp.Or(r.Name, service+api.OnionKeySecretSuffix),
		Key:  cmp.Or(r.Key, onionkey.KeyFileEntry),
	}
}

// ClientEntries returns the entries that may hold an authorized client's public key, the preferred one first.
func (r SecretReference) ClientEntries() []string {
	if r.Key != "" {
		return []string{r.Key}
	}
	return []string{onionkey.ClientLineEntry, onionkey.ClientPublicEntry}
}

// PodTemplate is the base of the tor pod.
type PodTemplate struct {
	// Metadata holds the pod's labels and annotations.
	// +kubebuilder:pruning:PreserveUnknownFields
	Metadata metav1.ObjectMeta `json:"metadata,omitzero"`
	// Spec is the pod's spec. A container named "tor" is merged into precast's.
	// ---
	// precast checks it when it renders. A copy of PodSpec's schema in the CRD
	// would prune or refuse what was stored under tor-controller's older copy.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Spec corev1.PodSpec `json:"spec,omitzero"`
	// Resources replaces the tor container's default resources.
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`
}

// OnionServiceStatus is written by precast-status.
type OnionServiceStatus struct {
	// Hostname is the onion address.
	Hostname string `json:"hostname,omitempty"`
	// TargetClusterIP is the cluster IP of "<name>-tor-svc", or 0.0.0.0 without it.
	TargetClusterIP string `json:"targetClusterIP,omitempty"`
	api.Status      `json:",inline"`
}

// GroupVersion is the API group and version of this package's types.
var GroupVersion = schema.GroupVersion{Group: "tor.k8s.torproject.org", Version: "v1alpha2"}

// Kind is the kind of an [OnionService].
const Kind = "OnionService"
