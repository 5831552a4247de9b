// Package api holds the names, labels and annotations that precast and
// precast-status share. The resource and settings types are in its
// subpackages, one per API group.
package api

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

// StatusWriterServiceAccount is what an OnionService's RoleBinding names.
const StatusWriterServiceAccount = "precast-status"

// The defaults of the status writer's flags.
const (
	DefaultStatusWriterNamespace = "precast-system"
	DefaultClusterDomain         = "cluster.local"
	DefaultRulesConfigMap        = "kube-system/coredns-custom"
	DefaultRulesKey              = "precast.override"
)
