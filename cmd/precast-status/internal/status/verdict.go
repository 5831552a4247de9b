package status

import (
	"fmt"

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
