package merge

import (
	"slices"

	"github.com/precast-krm/precast/internal/krm"
)

// settle returns an object of the input as it goes into the output.
func (m *Merger) settle(o *krm.Object, localConfig, hasChildren bool) *krm.Object {
	if !slices.ContainsFunc(m.Functions, func(f krm.Function) bool { return f.Parent == o.ID.GroupKind }) {
		return o
	}
	if hasChildren && !m.InPlace {
		o = o.WithNamespace() // or it might be applied apart from its children
	}
	switch noted := o.Annotations[krm.LocalConfigNote] != ""; {
	case localConfig && !o.IsLocalConfig():
		return o.WithAnnotation(krm.LocalConfigAnnotation, "true").WithAnnotation(krm.LocalConfigNote, "true")
	case !localConfig && noted:
		return o.WithAnnotation(krm.LocalConfigAnnotation, "").WithAnnotation(krm.LocalConfigNote, "")
	}
	return o
}
