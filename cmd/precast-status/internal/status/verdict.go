package status

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Condition types. The first three are kstatus's.
const (
	conditionReady         = "Ready"
	conditionReconciling   = "Reconciling"
	conditionStalled       = "Stalled"
	conditionAddressPinned = "AddressPinned"
	conditionHijacked      = "Hijacked"
)

// Reasons of conditions and Events. docs/status.md lists them.
const (
	reasonReady              = "Ready"
	reasonChildMissing       = "ChildMissing"
	reasonPodsNotReady       = "PodsNotReady"
	reasonRollingOut         = "RollingOut"
	reasonBackendMissing     = "BackendMissing"
	reasonBackendPortMissing = "BackendPortMissing"
	reasonAddressPinned      = "AddressPinned"
	reasonAddressNotPinned   = "AddressNotPinned"
	reasonHijackPending      = "HijackPending"
	reasonHijackNotServed    = "HijackNotServed"
	reasonPortMissing        = "PortMissing"
	reasonDNSNameInvalid     = "DNSNameInvalid"
	reasonDNSNameTaken       = "DNSNameTaken"
)

type health int

const (
	healthy     health = iota + 1
	progressing        // may come right by itself
	stalled            // needs someone to act
)

// verdict is what a parent's conditions say. A check that finds no fault
// returns the zero verdict, so that cmp.Or picks the first fault of several.
type verdict struct {
	health  health
	reason  string
	message string
}

func newVerdict(h health, reason, format string, args ...any) verdict {
	return verdict{health: h, reason: reason, message: fmt.Sprintf(format, args...)}
}

func childMissing(kind, name string) verdict {
	return newVerdict(progressing, reasonChildMissing, "%s %s is missing; apply all of precast's output", kind, name)
}

func (v verdict) orWorse(other verdict) verdict {
	if other.health > v.health {
		return other
	}
	return v
}

func (v verdict) set(conditions *[]metav1.Condition, conditionType string, holds bool, generation int64) {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(conditions, metav1.Condition{
		Type: conditionType, Status: status, Reason: v.reason, Message: v.message, ObservedGeneration: generation,
	})
}

// checkPods wants a ready pod, and no rollout: an old pod may be ready while
// its replacement, with another key or host, cannot start.
func checkPods(d *appsv1.Deployment) verdict {
	const betweenRollouts = "NewReplicaSetAvailable"
	progress, hint := progressOf(d), ""
	if names := d.Annotations[secretsAnnotation]; names != "" { // The writer may not look whether they exist.
		hint = ", and check that these Secrets exist: " + names
	}
	switch {
	case d.Status.ReadyReplicas == 0:
		return newVerdict(rolloutState(d), reasonPodsNotReady,
			"no pod of Deployment %s is ready; see their events and logs%s", d.Name, hint)
	case progress.Reason != betweenRollouts && progress.Status != corev1.ConditionUnknown:
		return newVerdict(rolloutState(d), reasonRollingOut,
			"not all new pods of Deployment %s are ready; see their events and logs%s", d.Name, hint)
	}
	return verdict{}
}

// rolloutState is stalled once the current rollout has passed its progress deadline.
func rolloutState(d *appsv1.Deployment) health {
	if progressOf(d).Status == corev1.ConditionFalse {
		return stalled
	}
	return progressing
}

// progressOf takes a status that still describes an earlier spec for the start of a rollout.
func progressOf(d *appsv1.Deployment) appsv1.DeploymentCondition {
	if d.Status.ObservedGeneration < d.Generation {
		return appsv1.DeploymentCondition{Status: corev1.ConditionTrue}
	}
	for _, condition := range d.Status.Conditions {
		if condition.Type == appsv1.DeploymentProgressing {
			return condition
		}
	}
	return appsv1.DeploymentCondition{Status: corev1.ConditionUnknown}
}
