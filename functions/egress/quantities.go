package egress

import (
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// readQuantitiesAsCRD reads the parent's resources as the API server does in a
// custom resource, where it takes fewer spellings than in a pod, and drops nulls.
func readQuantitiesAsCRD(parent *krm.Object, decoded *corev1.ResourceRequirements, report *krm.Report) {
	if decoded == nil {
		return
	}
	for list, amounts := range map[string]corev1.ResourceList{"requests": decoded.Requests, "limits": decoded.Limits} {
		for key, value := range yamltree.Pairs(yamltree.Get(parent.Tree(), "spec", "resources", list)) {
			path := resourcesPath.Child(list).Key(key.Value)
			switch written := yamltree.ToJSON(value).(type) {
			case nil:
				delete(amounts, corev1.ResourceName(key.Value))
			case float64:
				if written != math.Trunc(written) {
					report.Errorf(path, "a custom resource cannot hold a fraction here; write it in quotes, as %q", value.Value)
				}
			case string:
				if strings.TrimSpace(written) != written || strings.IndexAny(strings.TrimLeft(written, "+-."), "0123456789") != 0 {
					report.Errorf(path, "must be a quantity, such as 250m or 64Mi")
				}
			}
		}
	}
}
