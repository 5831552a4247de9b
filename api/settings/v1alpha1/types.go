package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
