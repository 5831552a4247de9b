package egress

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/precast-krm/precast/functions/internal/kubecheck"
	"github.com/precast-krm/precast/internal/krm"
)

var resourcesPath = specPath.Child("resources")

func (g *gateway) resources() corev1.ResourceRequirements {
	if g.Resources != nil {
		return *g.Resources
	}
	return corev1.ResourceRequirements{
		Requests: corev1.ResourceList{"cpu": resource.MustParse("100m"), "memory": resource.MustParse("50Mi")},
		Limits:   corev1.ResourceList{"cpu": resource.MustParse("2"), "memory": resource.MustParse("1Gi")},
	}
}

func (g *gateway) checkResources(report *krm.Report) {
	r := g.Resources
	if r == nil {
		return
	}
	if len(r.Claims) > 0 {
		report.Errorf(resourcesPath.Child("claims"), "gateway pods have no resource claims; remove this, "+
			"or add both with a patch")
	}
	kubecheck.Resources(report, resourcesPath, r)
	if !requestsCPU(r) && g.minReplicas() < g.maxReplicas() {
		report.Warnf(resourcesPath, "there is no CPU request, so the autoscaler cannot scale on CPU use; "+
			"set requests.cpu (resources replaces all the defaults)")
	}
}

// requestsCPU knows that a limit stands in for a request that is left out.
func requestsCPU(r *corev1.ResourceRequirements) bool {
	amount, requested := r.Requests[corev1.ResourceCPU]
	if !requested {
		amount = r.Limits[corev1.ResourceCPU]
	}
	return !amount.IsZero()
}
