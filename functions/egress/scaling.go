package egress

import (
	"strconv"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/precast-krm/precast/functions/internal/kubecheck"
	"github.com/precast-krm/precast/internal/krm"
)

func (g *gateway) minReplicas() int32 { return ptr.Deref(g.MinReplicas, 3) }
func (g *gateway) maxReplicas() int32 { return ptr.Deref(g.MaxReplicas, 12) }
func (g *gateway) targetCPU() int32   { return ptr.Deref(g.TargetCPUUtilizationPercentage, 50) }

func (g *gateway) autoscaler() *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{
		TypeMeta:   metav1.TypeMeta{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler"},
		ObjectMeta: g.metadata(),
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{
				APIVersion: "apps/v1", Kind: "Deployment", Name: g.name,
			},
			MinReplicas: new(g.minReplicas()),
			MaxReplicas: g.maxReplicas(),
			Metrics: []autoscalingv2.MetricSpec{{
				Type: autoscalingv2.ResourceMetricSourceType,
				Resource: &autoscalingv2.ResourceMetricSource{
					Name: corev1.ResourceCPU,
					Target: autoscalingv2.MetricTarget{
						Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(g.targetCPU()),
					},
				},
			}},
		},
	}
}

func (g *gateway) checkScaling(report *krm.Report) {
	minPath, maxPath := specPath.Child("minReplicas"), specPath.Child("maxReplicas")
	if g.targetCPU() < 1 {
		report.Errorf(specPath.Child("targetCPUUtilizationPercentage"), "is %d; use 1 or more", g.targetCPU())
	}
	if g.minReplicas() < 1 {
		report.Errorf(minPath, "is %d, but an autoscaler on CPU needs a pod to measure; use 1 or more", g.minReplicas())
	}
	switch {
	case g.maxReplicas() < 1:
		report.Errorf(maxPath, "is %d; use 1 or more", g.maxReplicas())
	case g.minReplicas() <= g.maxReplicas():
	case g.MinReplicas == nil:
		report.Errorf(maxPath, "%d is below minReplicas (%d by default); raise it, or lower minReplicas",
			g.maxReplicas(), g.minReplicas())
	default:
		limit := strconv.Itoa(int(g.maxReplicas()))
		if g.MaxReplicas == nil {
			limit += " by default"
		}
		report.Errorf(minPath, "%d is above maxReplicas (%s); lower it, or raise maxReplicas", g.minReplicas(), limit)
	}
}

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

func (g *gateway) disruptionBudget() *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
		ObjectMeta: g.metadata(),
		Spec: policyv1.PodDisruptionBudgetSpec{
			MaxUnavailable: new(intstr.FromString("25%")),
			Selector:       &metav1.LabelSelector{MatchLabels: g.labels()},
		},
	}
}
