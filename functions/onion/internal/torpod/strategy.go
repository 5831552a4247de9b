package torpod

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// OldPodFirst stops a pod without waiting for its replacement.
func OldPodFirst() appsv1.DeploymentStrategy { return rolling(0, intstr.FromString("100%")) }

// NewPodFirst keeps a pod until its replacement is available.
func NewPodFirst() appsv1.DeploymentStrategy { return rolling(1, intstr.FromInt32(0)) }

func rolling(surge int32, unavailable intstr.IntOrString) appsv1.DeploymentStrategy {
	return appsv1.DeploymentStrategy{
		Type:          appsv1.RollingUpdateDeploymentStrategyType,
		RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(surge)), MaxUnavailable: &unavailable},
	}
}
