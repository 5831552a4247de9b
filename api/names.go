// Package api holds the names, labels and annotations that precast and
// precast-status share. The resource and settings types are in its
// subpackages, one per API group.
package api

import (
	"strconv"
	"strings"
)

// The mark that every child carries.
const (
	// OwnerAnnotation names a child's parent, in the form that [Owner] gives.
	OwnerAnnotation = "precast.dev/owner"
	// ManagedByLabel has the value [ManagedBy] on every child.
	ManagedByLabel = "app.kubernetes.io/managed-by"
	// ManagedBy is the value of [ManagedByLabel].
	ManagedBy = "precast"
)

// Owner returns the value of [OwnerAnnotation] for the children of a parent.
// It has no namespace, so that it stays true when an overlay moves a parent
// and its children together.
func Owner(kind, name string) string { return kind + "/" + name }

// PatchedConfigAnnotation is on the pods of a family whose ConfigMap a patch changes, and holds a hash of the result.
const PatchedConfigAnnotation = "precast.dev/patched-config-hash"

// StatusWriterServiceAccount is what an OnionService's RoleBinding names.
const StatusWriterServiceAccount = "precast-status"

// The defaults of the status writer's flags.
const (
	DefaultStatusWriterNamespace = "precast-system"
	DefaultClusterDomain         = "cluster.local"
	DefaultRulesConfigMap        = "kube-system/coredns-custom"
	DefaultRulesKey              = "precast.override"
)

// Labels and annotations of egress gateways, as egress-operator spelled them.
const (
	// GatewayLabel holds the ExternalService's name, and selects its pods.
	GatewayLabel = "egress.monzo.com/gateway"
	// DNSNameAnnotation holds the outside host that a gateway leads to.
	DNSNameAnnotation = "egress.monzo.com/dns-name"
	// HijackLabel, on a gateway's Service, says whether cluster DNS answers the
	// outside host with that Service.
	HijackLabel = "egress.monzo.com/hijack-dns"
	// AllowedLabelPrefix, followed by an ExternalService's name, is the label
	// that lets a pod use that gateway. Its value must be "true".
	AllowedLabelPrefix = "egress.monzo.com/allowed-"
	// AllowedNamespacesAnnotation, on an ExternalService, lists the namespaces
	// whose labelled pods its gateway admits, with commas. Without it, all are.
	AllowedNamespacesAnnotation = "precast.dev/allowed-namespaces"
	// AdminPortAnnotation, on a gateway pod, holds the port that serves its stats.
	AdminPortAnnotation = "egress.monzo.com/admin-port"
	// ConfigHashAnnotation, on a gateway pod, changes with Envoy's config, and
	// so replaces the pod.
	ConfigHashAnnotation = "egress.monzo.com/config-hash"
)

// The values of [HijackLabel].
const (
	HijackOff     = "false"
	HijackWaiting = "waiting-for-pods"
	HijackOn      = "true"
)

// DefaultGatewayNamespace is where gateways live unless the settings say otherwise.
const DefaultGatewayNamespace = "egress-operator-system"

// CanonicalHost returns the one spelling of the names that DNS takes for the same.
func CanonicalHost(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

// RewriteRule returns the line by which CoreDNS answers a host with a gateway's Service.
func RewriteRule(host, service, namespace, clusterDomain string) string {
	target := service + "." + namespace + ".svc." + clusterDomain
	return "rewrite stop name exact " + CanonicalHost(host) + " " + target + "\n"
}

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

// Annotations that precast writes on a SealedSecret. They are stored in
// repositories and clusters, so their names and forms never change.
const (
	// SealedForAnnotation says where the ciphertext opens: "namespace/name",
	// with * for what the scope leaves free.
	SealedForAnnotation = "precast.dev/sealed-for"
	// SourceHashAnnotation is a version, a colon and a hash of what the
	// SealedSecret was made from. The hash covers no value.
	SourceHashAnnotation = "precast.dev/source-hash"
	// KeyFingerprintAnnotation names the key that opens it, by the fingerprint that the controller computes.
	KeyFingerprintAnnotation = "precast.dev/key-fingerprint"
	// RegionAnnotation is the setting ssm.region, if a value was read there.
	RegionAnnotation = "precast.dev/region"
)

// LiteralHashAnnotation lets an offline render check the literal text of a Secret in a kpt
// package. Unlike the source hash, it never reaches a cluster.
const LiteralHashAnnotation = "precast.dev/literal-hash"

// PreviewLabel is "true" on an object that has placeholders for its values.
const PreviewLabel = "precast.dev/preview"

// RolledLabel is "true" on the copy that pods get of a Secret or ConfigMap that rolls.
const RolledLabel = "precast.dev/rolled"

// Annotations by which users steer the reading of parameters.
const (
	// DirectoryKeysAnnotation, on a Secret of aws-ssm's type Directory, is
	// "basename", the default, "path" or "env". The last works with [EntriesFromAnnotation] too.
	DirectoryKeysAnnotation = "precast.dev/directory-keys"
	// EntriesFromAnnotation holds a reference to a JSON or YAML mapping on
	// each line. The Secret gets an entry for each of their keys.
	EntriesFromAnnotation = "precast.dev/entries-from"
	// SealAnnotation, when "true", has a Secret sealed even if it names no parameter.
	// When "false", it lets the Secret into a rendered folder as it is.
	SealAnnotation = "precast.dev/seal"
	// RollAnnotation, when "true", gives the pods that use a sealed Secret a copy
	// whose name changes with its values, and so replaces them.
	RollAnnotation = "precast.dev/roll"
	// IgnoreReferencesAnnotation, when "true", makes the references in an
	// object mere text.
	IgnoreReferencesAnnotation = "precast.dev/ignore-references"
)
