package v1alpha1

import corev1 "k8s.io/api/core/v1"

// Egress applies to every ExternalService.
type Egress struct {
	// Namespace is where gateways run, by default egress-operator-system.
	Namespace string `json:"namespace,omitempty"`
	// Image is the Envoy image.
	Image string `json:"image,omitempty"`
	// Tolerations are given to every gateway pod.
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// NodeSelector is given to every gateway pod.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// TopologySpread spreads each gateway's pods.
	TopologySpread TopologySpread `json:"topologySpread,omitzero"`
	// ListenIPv6 has gateways listen on IPv6 as well as IPv4, as a cluster whose first family is IPv6 needs.
	ListenIPv6 bool `json:"listenIPv6,omitempty"`
	// ServiceTopology turns on topology-aware routing for gateway Services.
	ServiceTopology bool `json:"serviceTopology,omitempty"`
	// PodDisruptionBudgets gives every gateway a PodDisruptionBudget.
	PodDisruptionBudgets bool `json:"podDisruptionBudgets,omitempty"`
}

// TopologySpread holds up to two spread constraints. Each applies if it is present.
type TopologySpread struct {
	// Zone spreads pods over zones.
	Zone *Spread `json:"zone,omitempty"`
	// Hostname spreads pods over nodes.
	Hostname *Spread `json:"hostname,omitempty"`
}

// Spread is one topology spread constraint.
type Spread struct {
	// MaxSkew is 1 by default.
	MaxSkew *int32 `json:"maxSkew,omitempty"`
	// TopologyKey is by default the well-known node label for a zone or a hostname.
	TopologyKey string `json:"topologyKey,omitempty"`
	// WhenUnsatisfiable is ScheduleAnyway, the default, or DoNotSchedule.
	WhenUnsatisfiable corev1.UnsatisfiableConstraintAction `json:"whenUnsatisfiable,omitempty"`
}
