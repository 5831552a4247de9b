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

// record sets Ready, and Reconciling or Stalled while it is true.
func (v verdict) record(conditions *[]metav1.Condition, generation int64) {
	v.set(conditions, conditionReady, v.health == healthy, generation)
	v.setWhile(conditions, conditionReconciling, v.health == progressing, generation)
	v.setWhile(conditions, conditionStalled, v.health == stalled, generation)
}

func (v verdict) setWhile(conditions *[]metav1.Condition, conditionType string, holds bool, generation int64) {
	if holds {
		v.set(conditions, conditionType, true, generation)
	} else {
		meta.RemoveStatusCondition(conditions, conditionType)
	}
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
