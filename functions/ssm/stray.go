package ssm

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/secret/ref"
)

// describingGroups hold objects that speak of references and use none: schemas,
// admission policies, and the Kptfile, where kpt keeps precast's own messages.
var describingGroups = []string{"apiextensions.k8s.io", "admissionregistration.k8s.io", "kpt.dev"}

// checkStrayReferences reports the references that lie where a value could only
// be plaintext.
func (r *run) checkStrayReferences() {
	parallel.Map(r.Index.Objects(), func(o *krm.Object) (none struct{}) {
		if !r.mayHoldAnyText(o) {
			reportStrayReferences(o, r.Findings)
		}
		return none
	})
}

func reportStrayReferences(o *krm.Object, findings *krm.Findings) {
	// The entries of such a Secret are checked when it is read.
	isRead := sync.OnceValue(func() bool { return o.ID.GroupKind == secretKind && hasReferences(o) })
	o.EachValueWith(ref.Prefix, func(path *field.Path, value string) {
		if ref.NamesParameter(value) && !isBookkeeping(path) && (!isInEntries(path) || !isRead()) {
			findings.On(o).Errorf(path, "a reference works only in a Secret's data or stringData, since its value would be plaintext here; "+
				`move it to an entry of a Secret, or if it is mere text, set the annotation %s: "true"`, api.IgnoreReferencesAnnotation)
		}
	})
}

// mayHoldAnyText is true of local config, such as the values that a replacement
// copies into a Secret, unless precast makes children of it.
func (r *run) mayHoldAnyText(o *krm.Object) bool {
	return ignoresReferences(o) || slices.Contains(describingGroups, o.ID.Group) || o.IsLocalConfig() && !r.IsParent(o)
}

func isInEntries(path *field.Path) bool {
	root := path.Root().String()
	return root == dataField || root == stringDataField
}

// isBookkeeping is true of an annotation such as kubectl's copy of the object.
func isBookkeeping(path *field.Path) bool {
	key, isAnnotation := strings.CutPrefix(path.String(), annotationsPath.String()+"[")
	return isAnnotation && host.IsBookkeeping(strings.TrimSuffix(key, "]"))
}
