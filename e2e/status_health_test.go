//go:build e2e

package e2e

import (
	"testing"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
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

func judgeHealth(tb testing.TB, object *unstructured.Unstructured) (health parentHealth, argoMessage string) {
	tb.Helper()
	flux, err := kstatus.Compute(object)
	require.NoError(tb, err)

	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", luaValue(state, object.Object))
	require.NoError(tb, state.DoString(argoHealthScript(tb, object)))
	argo := state.CheckTable(-1)
	return parentHealth{flux.Status, argo.RawGetString("status").String()}, argo.RawGetString("message").String()
}

var argoSettings harness.Shared[map[string]string]

// argoHealthScript looks a kind up, as Argo CD does, in an argocd-cm that has the shipped component.
func argoHealthScript(tb testing.TB, object *unstructured.Unstructured) string {
	tb.Helper()
	settings := argoSettings.Get(tb, func(tb testing.TB) map[string]string {
		tb.Helper()
		built := harness.MustRun(tb, "kustomize", "build", harness.RepoPath("e2e/testdata/argocd-health"))
		configMap := harness.ObjectsOfKind[corev1.ConfigMap](tb, built, "ConfigMap")[0]
		require.Equal(tb, "argocd-cm", configMap.Name)
		require.Contains(tb, configMap.Data, "url")
		return configMap.Data
	})
	kind := object.GroupVersionKind()
	key := "resource.customizations.health." + kind.Group + "_" + kind.Kind
	require.Contains(tb, settings, key)
	return settings[key]
}

func luaValue(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, luaValue(state, item))
		}
	case []any:
		for _, item := range value {
			table.Append(luaValue(state, item))
		}
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case bool:
		return lua.LBool(value)
	default:
		return lua.LNil
	}
	return table
}
