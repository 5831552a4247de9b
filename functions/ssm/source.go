package ssm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/secret/splice"
)

// source is a Secret that is to be sealed, or a ConfigMap that names parameters.
type source struct {
	asker

	// variables include {namespace}.
	variables ref.Variables
	// entries are those of data and stringData, in the input's order.
	entries []entry

	// rolls says that pods are to get a copy whose name changes with the values. readers are the
	// objects that have such pods, and rolled is the copy. It is nil without readers, or without values.
	rolls   bool
	readers []*krm.Object
	rolled  krm.Child

	// filled is a ConfigMap with its values, or nil. The other fields are a Secret's.
	filled  *krm.Object
	written *seal.Secret
	// role is for the reads that name none.
	role string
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
	// sealed is the child, whose entries come last. It is nil for a ConfigMap.
	sealed *seal.SealedSecret
}

// entry is one key of a Secret or ConfigMap, cut into literals and references.
type entry struct {
	key  string
	path *field.Path
	text splice.Text
}

// manifest is a Secret whose data may hold references in place of base64.
type manifest struct {
	corev1.Secret `json:",inline"`

	Data map[string]string `json:"data"`
}

func (r *run) newSource(o *krm.Object) *source {
	return &source{asker: r.newAsker(o), variables: ref.Variables(r.cfg.Variables).In(o.ID.Namespace)}
}

// readSecret returns nil for a Secret that is not precast's to expand.
func (r *run) readSecret(o *krm.Object) *source {
	s := r.newSource(o)
	s.written = r.reader.Read(o)
	s.checkOperatorAnnotations()
	if !s.written.Sealed {
		r.checkUnsealed(s)
		return nil
	}
	var m manifest
	s.report.RequireVersion(corev1.SchemeGroupVersion)
	s.report.Decode(&m)
	// On the unsealed Secret, aws-ssm's annotations would set a leftover operator against the controller.
	maps.DeleteFunc(m.Annotations, func(key, _ string) bool { return seal.IsOperatorAnnotation(key) })
	scope := seal.ScopeOf(o.Annotations, r.scope)
	s.sealed = seal.New(&m.Secret, scope)
	s.checkMetadata(scope)
	s.readRole()
	s.readLookup()
	s.readEntriesFrom()
	s.readKeyStyle()
	for _, e := range s.written.Listed {
		s.readEntry(e)
	}
	r.readRoll(s)
	r.checkReads(s)
	return s
}

func (s *source) isSecret() bool { return s.sealed != nil }

func (s *source) failed() bool { return s.report.Failed() }

func (s *source) addReads(path *field.Path, references []*ref.Reference) {
	for _, r := range references {
		r.Request.Role = cmp.Or(r.Request.Role, s.role)
		s.reads = append(s.reads, read{r.Request, path, r})
	}
}

const mereTextCure = "or if it is mere text, set the annotation " + api.IgnoreReferencesAnnotation + `: "true"`

var fluxVariablePattern = regexp.MustCompile(`\$\{[A-Za-z_]\w*[^{}\s]*\}`)

func isValidKey(key string) bool { return len(validation.IsConfigMapKey(key)) == 0 }

// readEntry checks an entry of a Secret, even one that stringData overrides.
func (s *source) readEntry(written seal.Entry) {
	switch {
	case ref.HasReference(written.Key):
		s.report.Errorf(written.Path, "a reference cannot be a key, since keys are not encrypted; make it the value")
	case !isValidKey(written.Key):
		s.report.Errorf(written.Path, "this cannot be a Secret's key; use at most 253 letters, digits and - _ .")
	}
	text, err := s.parse(written)
	if s.report.Check(written.Path, err) && !written.Overridden {
		s.entries = append(s.entries, entry{written.Key, written.Path, text})
		s.addReads(written.Path, text.References())
		s.checkNothingIsFrozen(written)
	}
}

func (s *source) parse(e seal.Entry) (text splice.Text, err error) {
	text = splice.Literal(e.Text)
	if !seal.IgnoresReferences(s.object) {
		text, err = s.parseEntry(e.Key, e.Text.Reveal())
	}
	if err != nil || !e.NotBase64 {
		return text, err
	}
	// A reference may stand in data in place of base64. It must say which is stored, as a password may be valid base64.
	r := text.Parts[0].Reference
	switch {
	case r == nil || len(text.Parts) > 1:
		err = errors.New("this is neither base64 nor one whole reference; move it to stringData")
	case r.Encoding == ref.EncodeBase64 && !r.Base64:
		r.Encoding = "" // data would only decode it again
	case r.Encoding != "" || !r.Base64:
		err = errors.New("data holds base64; if the value is stored as base64, give the reference the option " +
			"decode=base64 and no encode, or else move it to stringData")
	}
	return text, err
}

func (s *source) parseEntry(key, written string) (splice.Text, error) {
	text, err := splice.Parse(key, written, s.variables)
	shapesEntries := func(r *ref.Reference) bool { return r.Keys != nil || r.Prefix != "" }
	switch {
	case err != nil && !strings.Contains(written, ref.Prefix) && !strings.Contains(written, ref.SecretsPrefix):
		return text, fmt.Errorf("%w, %s", err, mereTextCure)
	case slices.ContainsFunc(text.References(), shapesEntries):
		return text, fmt.Errorf("the options keys and prefix work only in the annotation %s; remove them",
			api.EntriesFromAnnotation)
	}
	return text, err
}

// checkNothingIsFrozen looks for what Flux would have filled in or decrypted, and cannot once it is sealed.
func (s *source) checkNothingIsFrozen(e seal.Entry) {
	const cure = `or if it is meant as it stands, set the annotation ` + api.SealAnnotation + `: "true"`
	isSubstituted := !host.SkipsSubstitution(s.object.Labels, s.object.Annotations)
	switch {
	case seal.AsksToBeSealed(s.object):
	case e.Encrypted:
		s.report.Errorf(e.Path, "SOPS encrypted this, and Flux cannot decrypt it once it is sealed; "+
			"move it to a Secret of its own, %s", cure)
	case isSubstituted && fluxVariablePattern.MatchString(e.Text.Reveal()):
		s.report.Errorf(e.Path, "Flux cannot fill in a ${variable} once it is sealed; "+
			"move that text to a ConfigMap or a parameter, %s", cure)
	}
}
