//go:build e2e

package e2e

import (
	"testing"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/e2e/harness"
)

// parentHealth is one state in the words of Flux and of Argo CD.
type parentHealth struct {
	flux kstatus.Status
	argo string
}

var (
	parentHealthy     = parentHealth{kstatus.CurrentStatus, "Healthy"}
	parentProgressing = parentHealth{kstatus.InProgressStatus, "Progressing"}
	parentStalled     = parentHealth{kstatus.FailedStatus, "Degraded"}
)

// awaitReason waits until a parent's Ready condition is current and has a
// reason, has Flux and Argo CD judge that state, and returns the message.
func (c writerCluster) awaitReason(tb testing.TB, parent client.Object, reason string, want parentHealth) string {
	tb.Helper()
	var live *unstructured.Unstructured
	var ready metav1.Condition
	harness.WaitFor(tb, parent.GetName()+" to have the reason "+reason, func() bool {
		live = c.liveParent(tb, parent)
		ready = readyConditionOf(tb, live)
		return ready.Reason == reason && ready.ObservedGeneration == live.GetGeneration()
	})
	got, argoMessage := judgeHealth(tb, live)
	assert.Equal(tb, want, got, reason)
	assert.Equal(tb, ready.Message, argoMessage)
	return ready.Message
}

func (c writerCluster) liveParent(tb testing.TB, parent client.Object) *unstructured.Unstructured {
	tb.Helper()
	kind, err := c.Client.GroupVersionKindFor(parent)
	require.NoError(tb, err)
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(kind)
	require.NoError(tb, c.Client.Get(tb.Context(), client.ObjectKeyFromObject(parent), live))
	return live
}

func readyConditionOf(tb testing.TB, object *unstructured.Unstructured) metav1.Condition {
	tb.Helper()
	var typed struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	require.NoError(tb, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed))
	if ready := meta.FindStatusCondition(typed.Status.Conditions, "Ready"); ready != nil {
		return *ready
	}
	return metav1.Condition{}
}

func judgeHealth(tb testing.TB, object *unstructured.Unstructured) (health parentHealth, argoMessage string) {
	tb.Helper()
	flux, err := kstatus.Compute(object)
	require.NoError(tb, err)
	argo := askArgoHealth(tb, object)
	return parentHealth{flux.Status, argo.Status}, argo.Message
}
