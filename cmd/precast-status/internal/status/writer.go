package status

import (
	"context"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/precast-krm/precast/api"
)

var writes = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "precast_status_writes_total",
	Help: "Changes made to the cluster, by target: status, label or rules.",
}, []string{"target"})

// writer makes every change that precast-status makes.
//
// A status or a label follows from its old value, so each is written on
// condition that the object is still as it was cached.
type writer struct {
	client client.Client
	events events.EventRecorder
}

// writeStatus replaces a parent's status if it differs, and announces a new verdict.
func (w writer) writeStatus(ctx context.Context, object *unstructured.Unstructured, before *parent, status any) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(status)
	if err != nil || equality.Semantic.DeepEqual(fields, object.Object["status"]) {
		return err
	}
	patch := client.MergeFromWithOptions(object.DeepCopy(), client.MergeFromWithOptimisticLock{})
	object.Object["status"] = fields
	if err := w.client.Status().Patch(ctx, object, patch); err != nil {
		return unlessStale("write the status", err)
	}
	writes.WithLabelValues("status").Inc()
	after, err := parentFrom(object)
	if err == nil && headline(before.Status.Conditions) != headline(after.Status.Conditions) {
		w.announce(ctx, object, after.Status.Conditions)
	}
	return err
}

// writeHijack sets a Service's hijack label, and becomes one of its managers.
func (w writer) writeHijack(ctx context.Context, service *corev1.Service, value string) error {
	label := corev1apply.Service(service.Name, service.Namespace).
		WithUID(service.UID).
		WithResourceVersion(service.ResourceVersion).
		WithLabels(map[string]string{api.HijackLabel: value})
	if err := w.client.Apply(ctx, label, client.ForceOwnership); err != nil {
		return unlessStale("label the Service", err)
	}
	writes.WithLabelValues("label").Inc()
	log.FromContext(ctx).Info("set the hijack label", "from", service.Labels[api.HijackLabel], "to", value)
	return nil
}

// writeEntry sets one entry of a ConfigMap, which it makes if need be.
func (w writer) writeEntry(ctx context.Context, configMap types.NamespacedName, key, value string) error {
	entry := corev1apply.ConfigMap(configMap.Name, configMap.Namespace).WithData(map[string]string{key: value})
	if err := w.client.Apply(ctx, entry, client.ForceOwnership); err != nil {
		return fmt.Errorf("write the rules: %w", err)
	}
	writes.WithLabelValues("rules").Inc()
	log.FromContext(ctx).Info("wrote the rules")
	return nil
}

// unlessStale drops the error of a write from a stale cache: the event that
// brings the cache up to date also brings another attempt.
func unlessStale(action string, err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%s: %w; apply the RBAC in deploy/ of this version", action, err)
	}
	return fmt.Errorf("%s: %w", action, err)
}

// headline is the part of a verdict whose change deserves an Event.
func headline(conditions []metav1.Condition) string {
	ready := meta.FindStatusCondition(conditions, conditionReady)
	if ready == nil {
		return ""
	}
	return fmt.Sprint(ready.Reason, meta.IsStatusConditionTrue(conditions, conditionStalled))
}

func (w writer) announce(ctx context.Context, parent client.Object, conditions []metav1.Condition) {
	ready := meta.FindStatusCondition(conditions, conditionReady)
	log.FromContext(ctx).Info(ready.Message, "ready", ready.Status, "reason", ready.Reason)

	eventType := corev1.EventTypeWarning
	if !meta.IsStatusConditionTrue(conditions, conditionStalled) {
		switch ready.Reason {
		case reasonHijackPending, reasonHijackNotServed:
			return // These lie on every way to Ready.
		case reasonReady, reasonRollingOut:
			eventType = corev1.EventTypeNormal
		}
	}
	// An Event's note holds at most 1,024 bytes.
	w.events.Eventf(parent, nil, eventType, ready.Reason, "WriteStatus", "%.1000s", ready.Message)
}
