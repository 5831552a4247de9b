package ssm

import (
	"cmp"
	"iter"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/secret/store"
	"github.com/precast-krm/precast/internal/yamltree"
)

// source is a Secret that names parameters.
type source struct {
	object *krm.Object
	report *krm.Report
	// entries are those of data and stringData, in the input's order.
	entries []entry
	// lookup is what aws-ssm's annotations ask for, or nil.
	lookup *lookup
	// sealed is the child, whose entries come last.
	sealed *seal.SealedSecret
	// abandoned says that an error elsewhere keeps the child from being finished.
	abandoned bool
}

// manifest is a Secret whose data may hold references in place of base64.
type manifest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Type       corev1.SecretType `json:"type"`
	Immutable  *bool             `json:"immutable"`
	Data       map[string]string `json:"data"`
	StringData map[string]string `json:"stringData"`
}

// readSource returns nil for a Secret that is not precast's to expand.
func (r *run) readSource(o *krm.Object) *source {
	report := r.Findings.On(o)
	selected := r.settings.selector.Matches(labels.Set(o.Labels))
	annotated := selected && ref.HasAnnotations(o.Annotations)
	if selected && !annotated {
		warnOfIdleAnnotations(o.Annotations, report)
	}
	if !annotated && !hasReferences(o) {
		return nil
	}
	if isSOPSEncrypted(o) {
		report.Warnf(nil, "this names parameters but is encrypted with SOPS, so it is left as it is; move those entries to a Secret of their own")
		return nil
	}
	s := &source{object: o, report: report}
	s.read(annotated, r.settings.scope)
	if r.settings.limits != nil {
		r.settings.limits.check(s)
	}
	return s
}

func isSOPSEncrypted(o *krm.Object) bool { return yamltree.IsMapping(yamltree.Get(o.Tree(), "sops")) }

func (s *source) read(annotated bool, defaultScope seal.Scope) {
	var m manifest
	s.report.RequireVersion(corev1.SchemeGroupVersion)
	s.report.Decode(&m)
	s.entries = readEntries(s.object, s.report)
	if annotated {
		s.lookup = readLookup(m.Annotations, s.report)
	}
	s.assume(readRole(m.Annotations, s.report))
	scope := seal.ScopeOf(m.Annotations, defaultScope)
	s.checkMetadata(scope)
	maps.DeleteFunc(m.Annotations, func(key, _ string) bool { return isOperatorAnnotation(key) })
	s.sealed = seal.New(&corev1.Secret{ObjectMeta: m.ObjectMeta, Type: m.Type, Immutable: m.Immutable}, scope)
}

// assume gives the Secret's role to each request that has none of its own.
func (s *source) assume(role string) {
	if s.lookup != nil {
		s.lookup.request.Role = role
	}
	for _, e := range s.entries {
		for reference := range e.references() {
			reference.Request.Role = cmp.Or(reference.Request.Role, role)
		}
	}
}

func (s *source) failed() bool { return s.abandoned || s.report.Failed() }

func abandon(sources []*source) {
	for _, s := range sources {
		s.abandoned = true
	}
}

func (s *source) childID() krm.ID {
	return krm.ID{GroupKind: seal.Kind.GroupKind(), Namespace: s.object.ID.Namespace, Name: s.object.ID.Name}
}

// requests yields all that the Secret asks for, with the field that does.
func (s *source) requests() iter.Seq2[*field.Path, store.Request] {
	return func(yield func(*field.Path, store.Request) bool) {
		if s.lookup != nil && !yield(s.lookup.path, s.lookup.request) {
			return
		}
		for _, e := range s.entries {
			for reference := range e.references() {
				if !yield(e.path, reference.Request) {
					return
				}
			}
		}
	}
}
