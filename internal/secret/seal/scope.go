package seal

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
)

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
func DefaultScope(cfg *config.Config, findings *krm.Findings) Scope {
	scope := cmp.Or(Scope(cfg.Sealing.Scope), Strict)
	if scope == Strict || slices.Contains(wideScopes, scope) {
		return scope
	}
	path := settingsPath.Child("scope")
	findings.On(cfg.Source(path)).Errorf(path, "unknown scope %q; use strict, namespace-wide or cluster-wide", scope)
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

// label returns the OAEP label, which is what binds ciphertext to its target.
func (s Scope) label(namespace, name string) string {
	switch s {
	case ClusterWide:
		return ""
	case NamespaceWide:
		return namespace
	}
	return namespace + "/" + name
}
