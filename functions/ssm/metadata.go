package ssm

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/secret/seal"
)

var (
	namePath        = field.NewPath("metadata", "name")
	namespacePath   = field.NewPath("metadata", "namespace")
	annotationsPath = field.NewPath("metadata", "annotations")
)

// checkMetadata checks that the ciphertext can be bound to a final identity.
func (s *source) checkMetadata(scope seal.Scope) {
	id := s.object.ID
	switch {
	case len(validation.IsDNS1123Subdomain(id.Name)) > 0:
		s.report.Errorf(namePath, "%q cannot name a Secret; use at most 253 lower-case letters, digits, - and .", id.Name)
	case s.object.PendingHash:
		s.report.Errorf(namePath, "kustomize will add a hash to this name after it is sealed, and workloads would not "+
			"find it; build with `precast render`, or set disableNameSuffixHash: true")
	}
	if id.Namespace == "" && scope != seal.ClusterWide {
		s.report.Errorf(namespacePath, "sealing in the scope %s needs a namespace; "+
			"set one here, in the kustomization or the settings, or with --namespace", scope)
	}
	s.readChoice(seal.ClusterWide.Annotation(), "true", "false")
	s.readChoice(seal.NamespaceWide.Annotation(), "true", "false")
	s.readChoice(api.IgnoreReferencesAnnotation, "true", "false")
	s.readChoice(api.SealAnnotation, "true", "false")
}

// readChoice returns an annotation's value, or "" if it is absent or none of the choices.
func (s *source) readChoice(key string, choices ...string) string {
	value, set := s.object.Annotations[key]
	if set && !slices.Contains(choices, value) {
		s.report.Errorf(annotationsPath.Key(key), `unknown value %q; use "%s"`, value, strings.Join(choices, `" or "`))
		return ""
	}
	return value
}
