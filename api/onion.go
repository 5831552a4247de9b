package api

import "strconv"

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

// Annotations of an OnionBalancedService.
const (
	// BackendAddressesAnnotation pins the backends' onion addresses, in order and
	// separated by commas. It is for keys that are only in the cluster.
	BackendAddressesAnnotation = "precast.dev/backend-addresses"
	// OverlapAnnotation gives the seconds for which the first backend's old pod
	// goes on serving beside its ready replacement. The second waits twice as
	// long, and so on. On each backend's OnionService it holds that backend's time.
	OverlapAnnotation = "precast.dev/overlap-seconds"
)

// MaxBackends is tor-controller's limit on an OnionBalancedService's backends.
const MaxBackends = 8

// MaxBalancedNameLength leaves room for a backend's name to be an OnionService's.
const MaxBalancedNameLength = MaxOnionNameLength - len("-tor-obb-8")

// BackendName returns the name of an OnionBalancedService's backend. Their numbers start at 1.
func BackendName(parent string, number int) string {
	return parent + "-tor-obb-" + strconv.Itoa(number)
}
