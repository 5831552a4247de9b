package egress

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// mistakenLabel is in egress-operator's README, with a gateway's name as its
// value. No policy has ever matched that.
const mistakenLabel = api.AllowedLabelPrefix + "gateway"

// podTemplatePaths are where workloads, built in or custom, keep their pod template.
var podTemplatePaths = [][]string{
	{"spec", "template"},
	{"spec", "jobTemplate", "spec", "template"},
}

// checkClients warns of workloads whose label does not let them use a gateway.
func checkClients(index *krm.Index, findings *krm.Findings) {
	for _, o := range index.Objects() {
		if o.IsChild() || !o.MayContain("allowed-gateway") {
			continue
		}
		// "true" is the right label for a gateway that is named "gateway".
		if name, path := findMistakenLabel(o); name != "" && name != "true" && name != "false" {
			findings.On(o).Warnf(path, `no gateway admits this label; label the pods %s%s: "true"`, api.AllowedLabelPrefix, name)
		}
	}
}

// findMistakenLabel looks in a workload's pod template, then in its own labels.
func findMistakenLabel(o *krm.Object) (value string, path *field.Path) {
	isWorkload := o.ID.GroupKind == schema.GroupKind{Kind: "Pod"}
	for _, keys := range podTemplatePaths {
		template := yamltree.Get(o.Tree(), keys...)
		isWorkload = isWorkload || template != nil
		if value := yamltree.Text(template, "metadata", "labels", mistakenLabel); value != "" {
			return value, field.NewPath(keys[0], keys[1:]...).Child("metadata", "labels").Key(mistakenLabel)
		}
	}
	if !isWorkload {
		return "", nil
	}
	return o.Labels[mistakenLabel], field.NewPath("metadata", "labels").Key(mistakenLabel)
}
