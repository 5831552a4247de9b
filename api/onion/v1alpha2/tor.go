package v1alpha2

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/api"
)

// TorKind is the kind of a [Tor].
const TorKind = "Tor"

// Tor runs tor as a proxy for other pods.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=tor
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Tor struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec TorSpec `json:"spec,omitempty"`
	// +kubebuilder:default={"observedGeneration":-1}
	Status TorStatus `json:"status,omitempty"`
}

// TorSpec says which ports tor opens. An empty one is a SOCKS proxy.
type TorSpec struct {
	// Replicas is the number of pods, by default 1.
	// +kubebuilder:validation:Minimum=0
	Replicas *int32 `json:"replicas,omitempty"`
	// Client holds the ports through which other pods reach the Tor network.
	Client TorClient `json:"client,omitzero"`
	// Control is tor's control port, by default 9051.
	Control TorControl `json:"control,omitzero"`
	// Metrics is the port of tor's Prometheus metrics, by default 9035.
	Metrics TorListener `json:"metrics,omitzero"`
	// Server adds a port, by default 9999, to the Service. It needs an ORPort in Config.
	Server TorListener `json:"server,omitzero"`
	// ServiceMonitor adds a Prometheus ServiceMonitor. It needs Metrics.
	ServiceMonitor bool `json:"serviceMonitor,omitempty"`
	// Config is appended to the torrc as it is.
	Config string `json:"config,omitempty"`
	// ConfigMapKeyRef names further torrc files, which tor reads last, in this order.
	ConfigMapKeyRef []corev1.ConfigMapKeySelector `json:"configMapKeyRef,omitempty"`
	// ExtraArgs are appended to tor's command line.
	ExtraArgs []string `json:"extraArgs,omitempty"`
	// Template is the base of the tor pod.
	Template PodTemplate `json:"template,omitzero"`
}

// TorClient holds the ports through which other pods reach the Tor network.
type TorClient struct {
	// Socks is the SOCKS proxy, by default on port 9050. Unless its field enable is
	// set, it is on whenever no other client port and no server is.
	Socks TorListener `json:"socks,omitzero"`
	// HTTPTunnel is the HTTP CONNECT proxy, by default on port 8080.
	HTTPTunnel TorListener `json:"httptunnel,omitzero"`
	// DNS is the resolver, by default on UDP port 53.
	DNS TorListener `json:"dns,omitzero"`
	// Trans is the transparent proxy, by default on port 8081.
	Trans TorListener `json:"trans,omitzero"`
	// NATD is the proxy for natd, by default on port 8082.
	NATD TorListener `json:"natd,omitzero"`
	// TransProxyType can only be "default": tor's other types need privileges or BSD.
	TransProxyType string `json:"transproxytype,omitempty"`
}

// TorListener is one port of tor's.
type TorListener struct {
	// Enable opens the port.
	Enable *bool `json:"enable,omitempty"`
	// Port replaces the default number, unless it is 0.
	Port int32 `json:"port,omitempty"`
	// Address lists the IP addresses to listen on, by default 0.0.0.0 and "::".
	Address []string `json:"address,omitempty"`
	// Flags are tor's flags for a client port, such as IsolateDestAddr.
	Flags []string `json:"flags,omitempty"`
	// Policy says who may connect, in rules such as "accept 10.0.0.0/8". By default
	// anyone may. All client ports share one policy.
	Policy []string `json:"policy,omitempty"`
}

// TorControl is tor's control port.
type TorControl struct {
	TorListener `json:",inline"`

	// SecretRef names the Secrets' entries that hold the passwords, in clear text.
	// The default is the entry "control" of "<name>-tor-secret".
	SecretRef []corev1.SecretKeySelector `json:"secretRef,omitempty"`
	// Secret is in tor-controller's schema. precast refuses it, as it would publish the passwords.
	Secret []string `json:"secret,omitempty"`
}

// TorStatus is written by precast-status.
type TorStatus struct {
	// Config is in tor-controller's schema, where it has no meaning.
	Config     string `json:"config,omitempty"`
	api.Status `json:",inline"`
}
