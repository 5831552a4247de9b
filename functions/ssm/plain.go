package ssm

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/yamltree"
)

// substitutedPattern matches what Flux's substitution changes: a variable, or the escape for a dollar sign.
var substitutedPattern = regexp.MustCompile(`\$[{$]`)

// readConfigMap returns nil for a ConfigMap that is not precast's to fill.
func (r *run) readConfigMap(o *krm.Object) *source {
	if r.plain == nil || r.mayHoldAnyText(o) || !o.MayContain("ref+") {
		return nil
	}
	s := r.newSource(o)
	for key, value := range yamltree.Pairs(yamltree.Get(o.Tree(), "data")) {
		s.addPlainEntry(key.Value, value)
	}
	switch {
	case len(s.entries) == 0:
		return nil
	case r.InPlace:
		s.report.Errorf(s.entries[0].path, "ssm.plain does not work in a function, since kpt would write the value "+
			"over its reference; use `precast render`, or move this to a Secret")
	case r.cfg.SSM.Offline:
		s.report.Errorf(s.entries[0].path, "ssm.offline is set, so this cannot be read; move it to a Secret")
	}
	for _, read := range s.reads {
		if err := r.allowInTheClear(read.Request, o.ID.Namespace); err != nil {
			s.report.Errorf(read.path, "%v, or move the reference to a Secret", err)
		}
	}
	r.readRoll(s)
	r.checkReads(s)
	return s
}

func (s *source) addPlainEntry(key string, value *yamltree.Node) {
	path := field.NewPath("data").Key(key)
	yamltree.Scalars(value, path, func(at *field.Path, written string) {
		if !ref.NamesParameter(written) {
			return
		}
		text, err := s.parseEntry(key, written)
		if at != path {
			err = errors.New("a ConfigMap's entry is text, not a list or a mapping; put it in a | block")
		}
		s.report.Check(path, err)
		s.entries = append(s.entries, entry{key, path, text})
		s.addReads(path, text.References())
	})
}

func (r *run) allowInTheClear(request store.Request, namespace string) error {
	switch {
	case request.Name.IsSecret():
		return errors.New("a secret of Secrets Manager is never written in the clear; use a parameter")
	case r.reachesSeed(request):
		return errors.New("the sealing seed is never written in the clear; name something else")
	}
	return r.plain.check(request, namespace)
}

// fillConfigMap looks at the types first, so that not even an error's cause tells of a SecureString's value.
func (s *source) fillConfigMap() {
	isSecret := func(p store.Parameter) bool { return p.Type != store.String && p.Type != store.StringList }
	for _, read := range s.reads {
		if slices.ContainsFunc(s.results[read.Request].Parameters, isSecret) {
			s.report.Errorf(read.path, "%s is not of the type String or StringList, and no other is written in the clear; "+
				"move the reference to a Secret, or in a parameters file give the item its Type", read.Name.Describe())
		}
	}
	if s.failed() {
		return
	}
	all := s.values()
	s.checkSize(all)
	for _, e := range s.entries {
		if text := all[e.key].Reveal(); !utf8.ValidString(text) || ref.NamesParameter(text) {
			s.report.Errorf(e.path, "the value is not UTF-8 text, or holds a reference itself; move this to a Secret")
		}
	}
	if !s.failed() {
		s.fill(s.keptFromFlux(), all)
	}
}

// keptFromFlux switches Flux's substitution off if it would change a value, unless the ConfigMap itself needs it.
func (s *source) keptFromFlux() *krm.Object {
	i := slices.IndexFunc(s.reads, func(r read) bool {
		value, _ := r.reference.Value(s.results[r.Request])
		return value != nil && substitutedPattern.MatchString(value.Reveal())
	})
	if i < 0 || host.SkipsSubstitution(s.object.Labels, s.object.Annotations) {
		return s.object
	}
	yamltree.Scalars(s.object.Tree(), nil, func(at *field.Path, text string) {
		if substitutedPattern.MatchString(text) {
			s.report.Errorf(s.reads[i].path, "Flux would take part of this value for a ${variable}, as it does in %s; move "+
				"it to a ConfigMap of its own, or set the annotation %s: %s", at, host.FluxSubstitution, host.Disabled)
		}
	})
	return s.object.WithAnnotation(host.FluxSubstitution, host.Disabled)
}

// fill puts values in place of a ConfigMap's references, and makes the copy for its pods.
func (s *source) fill(o *krm.Object, all values) {
	tree := o.Tree()
	for _, e := range s.entries {
		var node *yamltree.Node
		if value, present := all[e.key]; present {
			node = yamltree.NewString(value.Reveal())
		}
		tree = yamltree.With(tree, node, "data", e.key)
	}
	if len(s.readers) > 0 {
		s.copyConfigMap(o.WithTree(tree))
		tree = yamltree.With(tree, nil, "immutable") // under its own name it has to take each new value
	}
	s.filled = o.WithTree(tree)
}

// checkUnsealed is for a Secret that passes through as it is.
func (r *run) checkUnsealed(s *source) {
	isUndecided := r.cfg.Sealing.PlainSecrets == "" && s.object.Annotations[api.SealAnnotation] != "false"
	switch {
	case s.written.NamesParameters:
		s.report.Errorf(nil, "this names parameters but is encrypted with SOPS, so nothing would resolve them; "+
			"move them to a Secret of their own, %s", mereTextCure)
	case s.written.Exposed && r.cfg.Sealing.PlainSecrets == seal.RefusePlain:
		s.report.Errorf(nil, "sealing.plainSecrets refuses a Secret whose values would be printed; "+
			`replace them with references, or set the annotation %s: "true"`, api.SealAnnotation)
	case s.written.Exposed && r.cfg.ToFolder && isUndecided:
		r.RenderFindings.On(s.object).Errorf(nil, "this Secret's values would be written in the clear, into a folder "+
			`that is made to be committed; set sealing.plainSecrets: seal, or the annotation %s: "true", `+
			`or "false" if they are no secret`, api.SealAnnotation)
	case s.object.Annotations[api.RollAnnotation] == "true":
		s.report.Errorf(rollPath, "this has no effect unless precast seals the Secret; "+
			`set the annotation %s: "true", or remove this`, api.SealAnnotation)
	}
}

const onlyInSecrets = "a reference works only in a Secret's data or stringData, since its value would be plaintext here"

// describingGroups hold objects that speak of references and use none: schemas,
// admission policies, and the Kptfile, where kpt keeps precast's own messages.
var describingGroups = []string{"apiextensions.k8s.io", "admissionregistration.k8s.io", "kpt.dev"}

// checkStrayReferences reports the references that lie where nothing resolves them.
func (r *run) checkStrayReferences(_ int, o *krm.Object) {
	if r.mayHoldAnyText(o) || !slices.ContainsFunc(ref.Words, o.MayContain) {
		return
	}
	report, isSecret := r.Findings.On(o), o.ID.GroupKind == krm.SecretKind
	// The entries of such a Secret, or of such a ConfigMap, are checked when it is read.
	isRead := isSecret && r.reader.Read(o).NamesParameters
	mayBePlain := r.plain != nil && o.ID.GroupKind == krm.ConfigMapKind &&
		yamltree.IsMapping(yamltree.Get(o.Tree(), "data"))
	yamltree.Scalars(o.Tree(), nil, func(path *field.Path, value string) {
		at, names := path.String(), ref.NamesParameter(value)
		switch {
		case isSecret && names && seal.IsSection(at):
			report.Errorf(path, "this must be a mapping of keys to values; for an entry for each key of a JSON or "+
				"YAML value, move the reference to the annotation %s", api.EntriesFromAnnotation)
		case isBookkeeping(at), isRead && seal.IsSection(path.Root().String()):
		case names && mayBePlain && path.Root().String() == "data":
		case names:
			report.Errorf(path, "%s; move it to an entry of a Secret, %s", onlyInSecrets, mereTextCure)
		case ref.CheckNotEncoded(value) != nil:
			report.Errorf(path, "a reference here is percent-encoded or nested in base64, so it would go through "+
				"unresolved; move it to an entry of a Secret, %s", mereTextCure)
		}
	})
}

// mayHoldAnyText is true of local config, such as the values that a replacement
// copies into a Secret, unless precast makes children of it.
func (r *run) mayHoldAnyText(o *krm.Object) bool {
	return seal.IgnoresReferences(o) || slices.Contains(describingGroups, o.ID.Group) ||
		o.IsLocalConfig() && !r.IsParent(o)
}

// isBookkeeping is true of an annotation such as kubectl's copy of the object.
func isBookkeeping(path string) bool {
	key, isAnnotation := strings.CutPrefix(path, annotationsPath.String()+"[")
	return isAnnotation && host.IsBookkeeping(strings.TrimSuffix(key, "]"))
}

// checkRenamed reports the SealedSecrets of an earlier render that have since
// been moved out of their scope. Those of this run's sources are replaced or
// pruned, so they do not count.
func (r *run) checkRenamed(sources []*source) {
	remade := sets.New(krm.Map(sources, func(s *source) krm.ID { return s.object.ID })...)
	for _, o := range r.Index.OfKind(seal.SealedKind) {
		kind, owner, _ := o.Owner()
		id := func(name string) krm.ID {
			return krm.ID{GroupKind: krm.SecretKind, Namespace: o.ID.Namespace, Name: name}
		}
		isRemade := kind == krm.SecretKind.Kind && remade.HasAny(id(owner), id(o.ID.Name))
		sealedFor := o.Annotations[api.SealedForAnnotation]
		sealedNamespace, _, _ := strings.Cut(sealedFor, "/")
		// An object without a namespace may yet be applied to the right one.
		opensAs := seal.ScopeOf(o.Annotations, seal.Strict).Target(cmp.Or(o.ID.Namespace, sealedNamespace), o.ID.Name)
		if sealedFor != "" && sealedFor != opensAs && !isRemade && !o.IsLocalConfig() {
			r.Findings.On(o).Errorf(annotationsPath.Key(api.SealedForAnnotation), "this was sealed for %s and would be "+
				"opened as %s, which no cluster can do; seal after the last renaming, as `precast render` does, "+
				"or undo the change", sealedFor, opensAs)
		}
	}
}
