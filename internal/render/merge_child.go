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
