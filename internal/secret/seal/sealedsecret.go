// Package seal reads what a Secret will hold, so that all functions agree on it,
// and makes SealedSecrets, with ciphertext that can be made stable.
package seal

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host"
)

// Kind is the kind of a [SealedSecret].
var Kind = schema.GroupVersionKind{Group: "bitnami.com", Version: "v1alpha1", Kind: "SealedSecret"}

// SealedSecret has the fields that precast writes. The project's own type
// would bring a template library into the binary.
type SealedSecret struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec Spec `json:"spec"`
}

// Spec holds the ciphertext, and what else the Secret needs.
type Spec struct {
	EncryptedData map[string]string `json:"encryptedData"`
	Template      Template          `json:"template,omitzero"`
}

// Template is the Secret without its identity and its entries.
type Template struct {
	Metadata  Metadata          `json:"metadata,omitzero"`
	Type      corev1.SecretType `json:"type,omitempty"`
	Immutable *bool             `json:"immutable,omitempty"`
	// Data holds Go templates over the entries. Only a patch sets it.
	Data map[string]string `json:"data,omitempty"`
}

// Metadata is what the controller copies to the Secret.
type Metadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// New returns a SealedSecret without entries, for [Sealer.Seal] to fill. It
// takes the identity, labels, annotations, type and immutability of plain, and
// never looks at its data.
func New(plain *corev1.Secret, scope Scope) *SealedSecret {
	own := map[string]string{api.SealedForAnnotation: scope.Target(plain.Namespace, plain.Name)}
	if address := plain.Annotations[api.OnionAddressAnnotation]; address != "" {
		own[api.OnionAddressAnnotation] = address
	}
	labels, inherited := host.ForTemplate(plain)
	annotations := map[string]string{}
	maps.Copy(annotations, inherited)
	for _, wide := range wideScopes {
		delete(annotations, wide.Annotation())
	}
	if scope != Strict {
		own[scope.Annotation()], annotations[scope.Annotation()] = "true", "true"
	}
	template := Template{Type: plain.Type, Immutable: plain.Immutable}
	if len(labels)+len(annotations) > 0 {
		template.Metadata = Metadata{labels, annotations}
	}
	return &SealedSecret{
		TypeMeta:   metav1.TypeMeta{APIVersion: Kind.GroupVersion().String(), Kind: Kind.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: plain.Name, Namespace: plain.Namespace, Annotations: own},
		Spec:       Spec{EncryptedData: map[string]string{}, Template: template},
	}
}

// Rename gives s another name. Call it before [Sealer.Seal].
func (s *SealedSecret) Rename(name string) {
	s.Name, s.Annotations[api.SealedForAnnotation] = name, s.Scope().Target(s.Namespace, name)
}

// Scope returns the scope in which the controller will try to open s.
func (s *SealedSecret) Scope() Scope { return ScopeOf(s.Annotations, Strict) }

// Scope says under which names a SealedSecret opens.
type Scope string

// The scopes of Sealed Secrets.
const (
	Strict        Scope = "strict"
	NamespaceWide Scope = "namespace-wide"
	ClusterWide   Scope = "cluster-wide"
)

// wideScopes have an annotation each. The controller prefers the first.
var wideScopes = []Scope{ClusterWide, NamespaceWide}

var settingsPath = field.NewPath("spec", "sealing")

// DefaultScope returns the scope that the settings give. If they give an
// unknown one, it reports that and returns Strict.
func DefaultScope(cfg *config.Config) Scope {
	scope := cmp.Or(Scope(cfg.Sealing.Scope), Strict)
	if scope == Strict || slices.Contains(wideScopes, scope) {
		return scope
	}
	cfg.Errorf(settingsPath.Child("scope"), "unknown scope %q; use strict, namespace-wide or cluster-wide", scope)
	return Strict
}

// ScopeOf returns the scope that annotations ask for, or else fallback. Setting
// the fallback's annotation to "false" asks for Strict.
func ScopeOf(annotations map[string]string, fallback Scope) Scope {
	for _, scope := range wideScopes {
		if annotations[scope.Annotation()] == "true" {
			return scope
		}
	}
	if annotations[fallback.Annotation()] == "false" {
		return Strict
	}
	return fallback
}

// Annotation returns the annotation that asks for a scope other than Strict.
func (s Scope) Annotation() string { return "sealedsecrets.bitnami.com/" + string(s) }

// Target returns the value of api.SealedForAnnotation.
func (s Scope) Target(namespace, name string) string {
	switch s {
	case ClusterWide:
		return "*/*"
	case NamespaceWide:
		return namespace + "/*"
	}
	return namespace + "/" + name
}
