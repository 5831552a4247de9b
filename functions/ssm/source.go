package ssm

import (
	"cmp"
	"iter"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
)

// source is a Secret that is to be sealed, or a ConfigMap that names parameters.
type source struct {
	object *krm.Object
	report *krm.Report
	// variables include {namespace}.
	variables ref.Variables
	// entries are those of data and stringData, in the input's order.
	entries []entry
	// locked has the source hash's fields for each entry of the lock that it reads.
	locked [][]string
	// previewed says that placeholders stand for its values.
	previewed bool
	// abandoned says that an error elsewhere keeps it from being finished.
	abandoned bool

	// rolls says that pods are to get a copy whose name changes with the values. readers are the
	// objects that have such pods, and rolled is the copy. It is nil without readers, or without values.
	rolls   bool
	readers []*krm.Object
	rolled  krm.Child

	// filled holds a ConfigMap's entries, once they are fetched, and noSubstitution says that Flux would change one.
	// The other fields are a Secret's.
	filled         values
	noSubstitution bool

	written *seal.Secret
	// lookup is what aws-ssm's annotations ask for, or nil.
	lookup *lookup
	// from has the references in api.EntriesFromAnnotation.
	from []*ref.Reference
	// keyStyle is the value of api.DirectoryKeysAnnotation.
	keyStyle string
	// literalHash is the value of api.LiteralHashAnnotation, once it is sealed.
	literalHash string
	// immutable is for the copy.
	immutable *bool
	checks    []krm.ValueCheck
	// sealed is the child, whose entries come last. It is nil for a ConfigMap.
	sealed *seal.SealedSecret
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

func (r *run) newSource(o *krm.Object) *source {
	return &source{object: o, report: r.Findings.On(o), variables: ref.Variables(r.cfg.Variables).In(o.ID.Namespace)}
}

// readSource returns nil for a Secret that is not precast's to expand.
func (r *run) readSource(o *krm.Object) *source {
	s := r.newSource(o)
	s.written = r.reader.Read(o)
	s.checkIdleAnnotations()
	if !s.written.Sealed {
		r.checkUnsealed(s)
		return nil
	}
	s.read(seal.ScopeOf(o.Annotations, r.settings.scope))
	s.checks = append(r.ValueChecks.Of(o.ID), s.pinCheck()...)
	r.readRoll(s)
	r.checkReads(s)
	return s
}

func (s *source) read(scope seal.Scope) {
	var m manifest
	s.report.RequireVersion(corev1.SchemeGroupVersion)
	s.report.Decode(&m)
	s.checkMetadata(scope)
	for _, e := range s.written.Written {
		s.addEntry(e)
	}
	role := s.readRole()
	if s.written.Annotated {
		s.lookup = s.readLookup(role)
	}
	s.from = s.readEntriesFrom()
	s.keyStyle = s.readKeyStyle()
	for _, r := range s.references() {
		r.Request.Role = cmp.Or(r.Request.Role, role)
	}
	// On the unsealed Secret, aws-ssm's annotations would set a leftover operator against the controller.
	maps.DeleteFunc(m.Annotations, func(key, _ string) bool { return seal.IsOperatorAnnotation(key) })
	s.sealed = seal.New(&corev1.Secret{ObjectMeta: m.ObjectMeta, Type: m.Type, Immutable: m.Immutable}, scope)
}

func (s *source) isSecret() bool { return s.sealed != nil }

func (s *source) failed() bool { return s.abandoned || s.report.Failed() }

func abandon(sources []*source) {
	for _, s := range sources {
		s.abandoned = true
	}
}

// references yields each reference, with the field that holds it.
func (s *source) references() iter.Seq2[*field.Path, *ref.Reference] {
	return func(yield func(*field.Path, *ref.Reference) bool) {
		for _, r := range s.from {
			if !yield(entriesFromPath, r) {
				return
			}
		}
		for _, e := range s.entries {
			for _, r := range e.text.References() {
				if !yield(e.path, r) {
					return
				}
			}
		}
	}
}

// requests yields all that the source asks for, with the field that does.
func (s *source) requests() iter.Seq2[*field.Path, store.Request] {
	return func(yield func(*field.Path, store.Request) bool) {
		if s.lookup != nil && !yield(s.lookup.path, s.lookup.request) {
			return
		}
		for path, r := range s.references() {
			if !yield(path, r.Request) {
				return
			}
		}
	}
}
