// Package v1alpha1 holds the Precast type: the contents of precast.yaml, and
// the config of precast's KRM functions. It is never sent to a cluster.
//
// +groupName=precast.dev
package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of this package's types.
var GroupVersion = schema.GroupVersion{Group: "precast.dev", Version: "v1alpha1"}

// Kind is the kind of a [Precast].
const Kind = "Precast"

// Precast holds precast's settings. Every field is optional, and paths are
// relative to the file that holds them.
type Precast struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec PrecastSpec `json:"spec,omitzero"`
}

// PrecastSpec holds the settings themselves.
type PrecastSpec struct {
	// Extends names a settings file to build on. This file's fields win one by
	// one, variables merge by key, and patches add up.
	Extends string `json:"extends,omitempty"`
	// Environments are the folders that --all takes, as paths or globs. A file that
	// extends this one does not inherit them.
	Environments []string `json:"environments,omitempty"`
	// Output is the folder that `render --all` writes an environment into, as in rendered/{env}.
	Output string `json:"output,omitempty"`
	// Kustomize says how kustomizations are built.
	Kustomize Kustomize `json:"kustomize,omitzero"`
	// Variables are what {name} stands for in references and in some settings.
	Variables map[string]string `json:"variables,omitempty"`
	// Namespace is the namespace of objects that have none.
	Namespace string `json:"namespace,omitempty"`
	// Strict makes every warning an error.
	Strict bool `json:"strict,omitempty"`
	// StatusWriter describes the cluster's precast-status.
	StatusWriter StatusWriter `json:"statusWriter,omitzero"`
	// Onion applies to every OnionService.
	Onion Onion `json:"onion,omitzero"`
	// Egress applies to every ExternalService.
	Egress Egress `json:"egress,omitzero"`
	// SSM says where parameters come from.
	SSM SSM `json:"ssm,omitzero"`
	// SecretsManager says what may be read from AWS Secrets Manager.
	SecretsManager SecretsManager `json:"secretsManager,omitzero"`
	// Sealing says how Secrets are sealed.
	Sealing Sealing `json:"sealing,omitzero"`
	// Patches change children, in order.
	Patches []Patch `json:"patches,omitempty"`
	// Limits confine the users of a shared renderer. Only the file that
	// PRECAST_CONFIG names may hold them.
	Limits *Limits `json:"limits,omitempty"`
}

// Kustomize holds the flags of `kustomize build` that precast has too.
type Kustomize struct {
	// EnableHelm inflates a kustomization's helmCharts with the helm on PATH.
	EnableHelm bool `json:"enableHelm,omitempty"`
	// LoadRestrictor is LoadRestrictionsRootOnly, the default, or LoadRestrictionsNone,
	// which lets a kustomization read files outside its folder.
	LoadRestrictor string `json:"loadRestrictor,omitempty"`
}

// StatusWriter describes the cluster's precast-status.
type StatusWriter struct {
	// Enabled says whether precast-status runs, by default true. If it does not,
	// OnionServices and ExternalServices are not sent to the cluster.
	Enabled *bool `json:"enabled,omitempty"`
	// Namespace is where precast-status runs, by default precast-system.
	Namespace string `json:"namespace,omitempty"`
}

// Onion applies to every OnionService.
type Onion struct {
	// BalancerImage is the Onionbalance image, which an OnionBalancedService needs. It has no default.
	BalancerImage string `json:"balancerImage,omitempty"`
	// Image is the tor image. It needs tor, a POSIX shell and coreutils.
	Image string `json:"image,omitempty"`
}

// Patch changes children. It is written like an entry of a kustomization's patches.
type Patch struct {
	// Patch is the text of a strategic-merge patch or a JSON patch.
	Patch string `json:"patch,omitempty"`
	// Path names a file that holds the patch instead.
	Path string `json:"path,omitempty"`
	// Target selects the children to change. Without it, a strategic-merge
	// patch changes the child that it names.
	Target *Target `json:"target,omitempty"`
}

// Target selects children. The fields that are not selectors are regular
// expressions that must match the whole value.
type Target struct {
	Group              string `json:"group,omitempty"`
	Version            string `json:"version,omitempty"`
	Kind               string `json:"kind,omitempty"`
	Name               string `json:"name,omitempty"`
	Namespace          string `json:"namespace,omitempty"`
	LabelSelector      string `json:"labelSelector,omitempty"`
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}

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

// SSM says where parameters come from.
type SSM struct {
	// Region is the AWS region, by default that of the AWS environment.
	Region string `json:"region,omitempty"`
	// Allow, if it is set, lists the only prefixes under which parameters may be read, by
	// whole segments. A prefix may hold variables, and {namespace} is the Secret's.
	Allow []string `json:"allow,omitempty"`
	// Plain lists the prefixes under which a ConfigMap's data may refer to parameters, and get
	// their values in the clear. Only the types String and StringList qualify.
	Plain []string `json:"plain,omitempty"`
	// LabelSelector limits the Secrets whose aws-ssm annotations are read.
	LabelSelector string `json:"labelSelector,omitempty"`
	// ParametersFile is read in place of AWS.
	ParametersFile string `json:"parametersFile,omitempty"`
	// LockFile records the version of each parameter and secret, and a render reads exactly
	// those. `precast lock` writes it.
	LockFile string `json:"lockFile,omitempty"`
	// Offline keeps the SealedSecrets that are already in the input if their
	// sources are unchanged, and fails otherwise.
	Offline bool `json:"offline,omitempty"`
	// Timeout bounds the time spent on AWS in one run, as in 2m. It is 45s by default.
	Timeout string `json:"timeout,omitempty"`
}

// SecretsManager says what may be read from AWS Secrets Manager.
// The region, the timeout and the files under ssm apply to it too.
type SecretsManager struct {
	// Allow is to secrets what ssm.allow is to parameters.
	Allow []string `json:"allow,omitempty"`
}

// Sealing says how Secrets are sealed.
type Sealing struct {
	// CertificateFile holds the Sealed Secrets controller's public certificate.
	CertificateFile string `json:"certificateFile,omitempty"`
	// Certificate is that certificate as PEM text, for functions in containers.
	Certificate string `json:"certificate,omitempty"`
	// Scope is strict, the default, namespace-wide or cluster-wide. A Secret's
	// own scope annotations come first.
	Scope string `json:"scope,omitempty"`
	// Seed names the parameter whose value makes ciphertext stable. The value
	// is a secret of at least 32 bytes.
	Seed string `json:"seed,omitempty"`
	// PlainSecrets says what becomes of a Secret that has values and names no parameter:
	// allow, seal or refuse. By default it is printed, but refused in a rendered folder.
	PlainSecrets string `json:"plainSecrets,omitempty"`
}

// Limits confine the users of a shared renderer.
type Limits struct {
	// Parameters are the prefixes under which Secrets may read, by whole
	// segments. {namespace} stands for the app's namespace.
	Parameters []string `json:"parameters,omitempty"`
	// Secrets are the same for Secrets Manager, where a name need not start with a slash.
	Secrets []string `json:"secrets,omitempty"`
	// Roles are the IAM roles that a Secret may assume.
	Roles []string `json:"roles,omitempty"`
	// AnyNamespace lets an app seal for every namespace and in every scope. It is for an
	// installation with one team.
	AnyNamespace bool `json:"anyNamespace,omitempty"`
}
