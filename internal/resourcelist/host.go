package resourcelist

import (
	"slices"

	"github.com/precast-krm/precast/internal/krm"
)

// kustomizeID is on every item that kustomize gives to a transformer.
const kustomizeID = "kustomize.config.k8s.io/id"

// IsForTransformer reports whether kustomize sent the list to a transformer.
func (l *List) IsForTransformer() bool {
	return slices.ContainsFunc(l.Items, func(o *krm.Object) bool { return o.Annotations[kustomizeID] != "" })
}

// IsForGenerator reports whether kustomize sent the list to a generator, whose
// only item is its own config. kpt would say which file that item is in.
func (l *List) IsForGenerator() bool {
	return l.Config != nil && l.Config.Annotations[krm.FunctionAnnotation] != "" &&
		len(l.Items) == 1 && l.Items[0].ID == l.Config.ID && l.Items[0].Path() == ""
}
