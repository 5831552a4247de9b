package egress

import (
	"strconv"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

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
