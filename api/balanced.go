package api

import "strconv"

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
