// Package v1 holds the ExternalService type, which is compatible with
// egress-operator's.
//
// +kubebuilder:object:generate=true
// +groupName=egress.monzo.com
package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-krm/precast/api"
)

// GroupVersion is the API group and version of this package's types.
var GroupVersion = schema.GroupVersion{Group: "egress.monzo.com", Version: "v1"}

// Kind is the kind of an [ExternalService].
const Kind = "ExternalService"

// ExternalService is a host outside the cluster that pods reach through a gateway.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="DNS Name",type=string,JSONPath=`.spec.dnsName`
// +kubebuilder:printcolumn:name="Cluster IP",type=string,JSONPath=`.status.clusterIP`
// +kubebuilder:printcolumn:name="Pods",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="Hijack",type=string,JSONPath=`.status.hijackDns`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ExternalService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ExternalServiceSpec `json:"spec,omitempty"`
	// +kubebuilder:default={"observedGeneration":-1}
	Status ExternalServiceStatus `json:"status,omitempty"`
}

// ExternalServiceSpec describes the outside host and its gateway.
type ExternalServiceSpec struct {
	// DNSName is the outside host.
	DNSName string `json:"dnsName,omitempty"`
	// Ports are the host's ports that the gateway proxies.
	Ports []Port `json:"ports,omitempty"`
	// HijackDNS makes cluster DNS answer dnsName with the gateway's address.
	HijackDNS bool `json:"hijackDns,omitempty"`
	// IPOverride lists addresses that are preferred to those from DNS.
	IPOverride []string `json:"ipOverride,omitempty"`

	// MinReplicas is the least number of gateway pods, by default 3.
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	// MaxReplicas is the greatest number of gateway pods, by default 12.
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`
	// TargetCPUUtilizationPercentage is the autoscaler's target, by default 50.
	TargetCPUUtilizationPercentage *int32 `json:"targetCPUUtilizationPercentage,omitempty"`
	// Resources replaces all of the gateway's default resources.
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`
	// ServiceTopologyMode is the Service's topology mode, such as Auto or Disabled.
	// The default is Auto if the setting egress.serviceTopology is on, and else none.
	ServiceTopologyMode string `json:"serviceTopologyMode,omitempty"`

	// EnvoyClusterMaxConnections limits each pod's connections to each port of
	// the host. Envoy's default is 1024.
	// +kubebuilder:validation:Format=int64
	EnvoyClusterMaxConnections *uint32 `json:"envoyClusterMaxConnections,omitempty"`
	// EnvoyLogLevel is one of trace, debug, info, warning, warn, error, critical and off.
	EnvoyLogLevel string `json:"envoyLogLevel,omitempty"`
	// EnvoyDNSRefreshRateS is how often dnsName is resolved, in seconds. Envoy's default is 5.
	EnvoyDNSRefreshRateS int64 `json:"envoyDnsRefreshRateS,omitempty"`
	// EnvoyRespectDNSTTL resolves dnsName again when its record expires.
	EnvoyRespectDNSTTL bool `json:"envoyRespectDnsTTL,omitempty"`
	// EnvoyJSONAdminAccessLogs writes the admin port's access log as JSON.
	EnvoyJSONAdminAccessLogs bool `json:"envoyJsonAdminAccessLogs,omitempty"`
	// EnvoyJSONClusterAccessLogs writes the proxied ports' access logs as JSON.
	EnvoyJSONClusterAccessLogs bool `json:"envoyJsonClusterAccessLogs,omitempty"`
}

// Port is one port of the outside host.
type Port struct {
	Port int32 `json:"port,omitempty"`
	// Protocol is TCP, the default, or UDP.
	Protocol corev1.Protocol `json:"protocol,omitempty"`
}

// ExternalServiceStatus is written by precast-status.
type ExternalServiceStatus struct {
	// ClusterIP is the address of the gateway's Service.
	ClusterIP string `json:"clusterIP,omitempty"`
	// ReadyReplicas is the number of gateway pods that are ready.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`
	// HijackDNS is the value of the Service's egress.monzo.com/hijack-dns label.
	HijackDNS  string `json:"hijackDns,omitempty"`
	api.Status `json:",inline"`
}
