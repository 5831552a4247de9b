package status

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// rolloutComplete is the reason of a Deployment's Progressing condition between rollouts.
const rolloutComplete = "NewReplicaSetAvailable"

// checkPods wants a ready pod, and no rollout: an old pod may be ready while
// its replacement, with another key or host, cannot start.
func checkPods(d *appsv1.Deployment) verdict {
	progress := progressOf(d)
	switch {
	case d.Status.ReadyReplicas == 0:
		return newVerdict(rolloutState(d), reasonPodsNotReady,
			"no pod of Deployment %s is ready; see their events and logs%s", d.Name, secretsHint(d))
	case isUnseen(d), progress != nil && progress.Reason != rolloutComplete && progress.Status != corev1.ConditionUnknown:
		return newVerdict(rolloutState(d), reasonRollingOut,
			"not all new pods of Deployment %s are ready; see their events and logs%s", d.Name, secretsHint(d))
	}
	return verdict{}
}

// isUnseen reports whether a Deployment's status still describes an earlier spec.
func isUnseen(d *appsv1.Deployment) bool { return d.Status.ObservedGeneration < d.Generation }

// rolloutState is stalled once the current rollout has passed its progress deadline.
func rolloutState(d *appsv1.Deployment) health {
	if progress := progressOf(d); !isUnseen(d) && progress != nil && progress.Status == corev1.ConditionFalse {
		return stalled
	}
	return progressing
}

func progressOf(d *appsv1.Deployment) *appsv1.DeploymentCondition {
	for _, condition := range d.Status.Conditions {
		if condition.Type == appsv1.DeploymentProgressing {
			return &condition
		}
	}
	return nil
}

// secretsHint names the Secrets that the pods use. The writer may not look whether they exist.
func secretsHint(d *appsv1.Deployment) string {
	if names := d.Annotations[secretsAnnotation]; names != "" {
		return ", and check that these Secrets exist: " + names
	}
	return ""
}
