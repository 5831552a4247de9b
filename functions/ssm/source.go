package ssm

import (
	"iter"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/entries"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/secret/store"
)

// source is a Secret that names parameters.
type source struct {
	object  *krm.Object
	report  *krm.Report
	written *entries.Secret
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
	written := r.reader.Read(o)
	s := &source{object: o, report: r.Findings.On(o), written: written}
	if written.Selected && !written.Annotated {
		s.warnOfIdleAnnotations()
	}
	if !written.Sealed {
		if written.NamesParameters {
			s.report.Warnf(nil, "this names parameters but is encrypted with SOPS, so it is left as it is; "+
				"move those entries to a Secret of their own")
		}
		return nil
	}
	s.read(seal.ScopeOf(o.Annotations, r.settings.scope))
	r.checkReads(s)
	return s
}

func (s *source) read(scope seal.Scope) {
	var m manifest
	s.report.RequireVersion(corev1.SchemeGroupVersion)
	s.report.Decode(&m)
	s.checkMetadata(scope)
	role := s.readRole()
	for _, e := range s.written.Written {
		s.addEntry(e, role)
	}
	if s.written.Annotated {
		s.lookup = s.readLookup(role)
	}
	maps.DeleteFunc(m.Annotations, func(key, _ string) bool { return isOperatorAnnotation(key) })
	s.sealed = seal.New(&corev1.Secret{ObjectMeta: m.ObjectMeta, Type: m.Type, Immutable: m.Immutable}, scope)
}

func (s *source) failed() bool { return s.abandoned || s.report.Failed() }

func abandon(sources []*source) {
	for _, s := range sources {
		s.abandoned = true
	}
}

// requests yields all that the Secret asks for, with the field that does.
func (s *source) requests() iter.Seq2[*field.Path, store.Request] {
	return func(yield func(*field.Path, store.Request) bool) {
		if s.lookup != nil && !yield(s.lookup.path, s.lookup.request) {
			return
		}
		for _, e := range s.entries {
			for _, part := range e.parts {
				if part.Reference != nil && !yield(e.Path, part.Reference.Request) {
					return
				}
			}
		}
	}
}
