package ssm

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/yamltree"
)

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
