package ssm

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/entries"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/yamltree"
)

// describingGroups hold objects that speak of references and use none: schemas,
// admission policies, and the Kptfile, where kpt keeps precast's own messages.
var describingGroups = []string{"apiextensions.k8s.io", "admissionregistration.k8s.io", "kpt.dev"}

// checkStrayReferences reports the references that lie where a value could only be plaintext.
func (r *run) checkStrayReferences(o *krm.Object) (none struct{}) {
	if r.mayHoldAnyText(o) || !o.MayContain(ref.Prefix) {
		return none
	}
	// The entries of such a Secret are checked when it is read.
	isRead := o.ID.GroupKind == entries.SecretKind && r.reader.Read(o).NamesParameters
	yamltree.Scalars(o.Tree(), nil, func(path *field.Path, value string) {
		if ref.NamesParameter(value) && !isBookkeeping(path) && (!isRead || !entries.IsSection(path.Root().String())) {
			r.Findings.On(o).Errorf(path, "a reference works only in a Secret's data or stringData, since its value "+
				"would be plaintext here; move it to an entry of a Secret, or if it is mere text, "+
				`set the annotation %s: "true"`, api.IgnoreReferencesAnnotation)
		}
	})
	return none
}

// mayHoldAnyText is true of local config, such as the values that a replacement
// copies into a Secret, unless precast makes children of it.
func (r *run) mayHoldAnyText(o *krm.Object) bool {
	return entries.IgnoresReferences(o) || slices.Contains(describingGroups, o.ID.Group) ||
		o.IsLocalConfig() && !r.IsParent(o)
}

// isBookkeeping is true of an annotation such as kubectl's copy of the object.
func isBookkeeping(path *field.Path) bool {
	key, isAnnotation := strings.CutPrefix(path.String(), annotationsPath.String()+"[")
	return isAnnotation && host.IsBookkeeping(strings.TrimSuffix(key, "]"))
}
