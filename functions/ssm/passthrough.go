package ssm

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/yamltree"
)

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
func (r *run) checkStrayReferences(o *krm.Object) (none struct{}) {
	if r.mayHoldAnyText(o) || !slices.ContainsFunc(ref.Words, o.MayContain) {
		return none
	}
	report, isSecret := r.Findings.On(o), o.ID.GroupKind == krm.SecretKind
	// The entries of such an object are checked when it is read.
	isRead := isSecret && r.reader.Read(o).NamesParameters
	yamltree.Scalars(o.Tree(), nil, func(path *field.Path, value string) {
		at, names := path.String(), ref.NamesParameter(value)
		switch {
		case isSecret && names && seal.IsSection(at):
			report.Errorf(path, "this must be a mapping of keys to values; for an entry for each key of a JSON or "+
				"YAML value, move the reference to the annotation %s", api.EntriesFromAnnotation)
		case isBookkeeping(at), isRead && seal.IsSection(path.Root().String()), names && r.mayBePlain(o, path):
		case names:
			report.Errorf(path, "%s; move it to an entry of a Secret, %s", onlyInSecrets, mereTextCure)
		case ref.CheckNotEncoded(value) != nil:
			report.Errorf(path, "a reference here is percent-encoded or nested in base64, so it would go through "+
				"unresolved; move it to an entry of a Secret, %s", mereTextCure)
		}
	})
	return none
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
	remade := sets.New[krm.ID]()
	for _, s := range sources {
		remade.Insert(s.object.ID)
	}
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
