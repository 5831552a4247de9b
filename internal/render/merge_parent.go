package render

import (
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
)

// appendFamily appends an object, and after it all that descends from it.
func (m *merger) appendFamily(output []*krm.Object, o *krm.Object) []*krm.Object {
	switch {
	case !m.Expanding.Has(o.ID.GroupKind):
		output = append(output, o)
	case m.Host == nil && m.localConfig[o]: // only a host that keeps the input needs it
	default:
		output = append(output, m.markLocalConfig(o))
	}
	for _, child := range m.children[o] {
		output = m.appendFamily(output, child)
	}
	return output
}

// markLocalConfig adds the mark if the parent needs it, and takes back one that precast added if not.
func (m *merger) markLocalConfig(o *krm.Object) *krm.Object {
	switch {
	case m.localConfig[o] && !o.IsLocalConfig():
		return o.WithAnnotation(host.LocalConfigAnnotation, "true").WithAnnotation(krm.AddedLocalConfig, "true")
	case !m.localConfig[o] && o.Annotations[krm.AddedLocalConfig] != "":
		return o.WithAnnotation(host.LocalConfigAnnotation, "").WithAnnotation(krm.AddedLocalConfig, "")
	}
	return o
}
