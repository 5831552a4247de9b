package api

// Annotations of onion services.
const (
	// OnionAddressAnnotation pins an onion address. Users set it on an
	// OnionService or on its key Secret. precast repeats the pin on the tor
	// Deployment, where precast-status reads it.
	OnionAddressAnnotation = "precast.dev/onion-address"
	// PrivateAnnotation, when "true", makes it an error for an OnionService to
	// have no authorized clients. A pinned service without clients must say
	// "false", which precast repeats on the tor Deployment.
	PrivateAnnotation = "precast.dev/private"
	// BackendsAnnotation, on the tor Deployment, lists the Services that tor
	// forwards to under their final names, for precast-status: comma-separated
	// "name:port", or "name.namespace:port" for another namespace.
	BackendsAnnotation = "precast.dev/backends"
)

// What follows an OnionService's name in the names of the objects that both
// programs know.
const (
	OnionDeploymentSuffix = "-tor-daemon"
	OnionServiceSuffix    = "-tor-svc"
	OnionKeySecretSuffix  = "-tor-secret"
	OnionMetricsSuffix    = "-tor-metrics-svc"
)

// MaxOnionNameLength leaves room for the longest suffix in a Service's name.
const MaxOnionNameLength = 63 - len(OnionMetricsSuffix)
