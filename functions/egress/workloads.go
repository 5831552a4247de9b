package egress

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

var (
	labelsPath = field.NewPath("metadata", "labels")

	// podTemplatePaths are where workloads, built in or custom, keep their pod template.
	podTemplatePaths = [][]string{
		{"spec", "template"},
		{"spec", "jobTemplate", "spec", "template"},
	}
)

// workload is a Pod, or an object that makes pods.
type workload struct {
	*krm.Object

	podLabels map[string]string
	path      *field.Path // of podLabels
}

// findWorkloads returns the workloads in the input that may have a gateway's label.
func findWorkloads(index *krm.Index) (workloads []workload) {
	for _, o := range index.Objects() {
		if o.IsLocalConfig() || !o.MayContain(api.AllowedLabelPrefix) {
			continue
		}
		if w, ok := asWorkload(o); ok {
			workloads = append(workloads, w)
		}
	}
	return workloads
}

func asWorkload(o *krm.Object) (w workload, ok bool) {
	for _, keys := range podTemplatePaths {
		if template := yamltree.Get(o.Tree(), keys...); template != nil {
			path := field.NewPath(keys[0], keys[1:]...).Child("metadata", "labels")
			return workload{o, yamltree.TextMap(template, "metadata", "labels"), path}, true
		}
	}
	return workload{o, o.Labels, labelsPath}, o.ID.GroupKind == schema.GroupKind{Kind: "Pod"}
}
