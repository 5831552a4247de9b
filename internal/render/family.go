package render

import (
	"maps"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
)

// adopt gives a child its mark, and what it inherits from its parent.
func adopt(child krm.Child, parent *krm.Object, kind krm.Kind) {
	labels := host.Inheritable(parent.Labels)
	for _, label := range kind.NotInherited {
		delete(labels, label)
	}
	child.SetLabels(layered(labels, child.GetLabels(), map[string]string{api.ManagedByLabel: api.ManagedBy}))
	child.SetAnnotations(layered(host.Inheritable(parent.Annotations), child.GetAnnotations(),
		map[string]string{api.OwnerAnnotation: api.Owner(parent.ID.Kind, parent.ID.Name)}))
}

// layered returns a new map, since a child's own may also be its selector.
func layered(weakestFirst ...map[string]string) map[string]string {
	result := map[string]string{}
	for _, layer := range weakestFirst {
		maps.Copy(result, layer)
	}
	return result
}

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
