//go:build e2e

package e2e

import (
	"slices"
	"testing"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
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

// argoHealth is Argo CD's verdict on one object.
type argoHealth struct{ Status, Message string }

var theArgoSettings harness.Shared[map[string]string]

// askArgoHealth has Argo CD judge an object, under its own argocd-cm with deploy/argocd/health added.
func askArgoHealth(tb testing.TB, object *unstructured.Unstructured) argoHealth {
	tb.Helper()
	settings := theArgoSettings.Get(tb, func(tb testing.TB) map[string]string {
		tb.Helper()
		installed := installArgo(tb, folder(tb.TempDir()), "components: [deploy/health]")
		configMaps := harness.ObjectsOfKind[corev1.ConfigMap](tb, installed, "ConfigMap")
		i := slices.IndexFunc(configMaps, func(c corev1.ConfigMap) bool { return c.Name == "argocd-cm" })
		require.Contains(tb, configMaps[i].Data, "resource.exclusions", "Argo CD's own settings are lost")
		return configMaps[i].Data
	})
	health, err := askArgo[argoHealth](tb, "argocd-health", map[string]any{"settings": settings, "object": object})
	require.NoError(tb, err)
	return health
}

func judgeHealth(tb testing.TB, object *unstructured.Unstructured) (health parentHealth, argoMessage string) {
	tb.Helper()
	flux, err := kstatus.Compute(object)
	require.NoError(tb, err)
	argo := askArgoHealth(tb, object)
	return parentHealth{flux.Status, argo.Status}, argo.Message
}
