//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/testing/operatortest"
)

func fieldOf(o *unstructured.Unstructured, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
	return value
}

func gatewayNamespace() *unstructured.Unstructured {
	return operatortest.Stub("v1", "Namespace", "", api.DefaultGatewayNamespace)
}

// watchHijackLabels returns a function that lists every change of a hijack label so far, however brief.
func (m *migration) watchHijackLabels(tb testing.TB) func() []string {
	tb.Helper()
	services := kubernetes.NewForConfigOrDie(m.Config).CoreV1().Services(api.DefaultGatewayNamespace)
	list, err := services.List(tb.Context(), metav1.ListOptions{})
	require.NoError(tb, err)
	first := map[string]string{}
	for _, service := range list.Items {
		first[service.Name] = service.Labels[api.HijackLabel]
	}
	events, err := services.Watch(tb.Context(), metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	require.NoError(tb, err)

	var mu sync.Mutex
	var changes []string
	note := func(change string) {
		mu.Lock()
		defer mu.Unlock()
		changes = append(changes, change)
	}
	go func() {
		for event := range events.ResultChan() {
			if service, ok := event.Object.(*corev1.Service); ok {
				if label := service.Labels[api.HijackLabel]; label != first[service.Name] || event.Type == watch.Deleted {
					note(fmt.Sprintf("%s %s: %q", event.Type, service.Name, label))
				}
			}
		}
		note("the watch ended")
	}()
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(changes)
	}
}

// belongsToTheApp leaves out the operators themselves, and tor-controller's copies of the clients' keys.
func (m *migration) belongsToTheApp(o *unstructured.Unstructured) bool {
	return (metav1.GetControllerOf(o) != nil || sameAmong(m.inputs, o) != nil) &&
		!strings.HasSuffix(o.GetName(), "-tor-auth")
}

// checkNothingWasLost requires the keys, values, addresses, IPs and hijack labels of the start.
func (m *migration) checkNothingWasLost(tb testing.TB) {
	tb.Helper()
	checked := 0
	for _, old := range m.before {
		if !m.belongsToTheApp(old) {
			continue
		}
		now := m.current(tb, old)
		checked++
		assert.Equal(tb, fieldOf(old, "spec", "clusterIP"), fieldOf(now, "spec", "clusterIP"), labelOf(old))
		assert.Equal(tb, fieldOf(old, "status", "hostname"), fieldOf(now, "status", "hostname"), labelOf(old))
		assert.Equal(tb, old.GetLabels()[api.HijackLabel], now.GetLabels()[api.HijackLabel], labelOf(old))
		if old.GetKind() == "Secret" {
			assert.Equal(tb, old.Object["data"], now.Object["data"], labelOf(old))
		}
	}
	assert.Greater(tb, checked, len(m.inputs))
	assert.Empty(tb, m.hijackChanges())
}

// checkEachRolledOnce requires the very objects of the start, and Deployments of the same size.
func (m *migration) checkEachRolledOnce(tb testing.TB) {
	tb.Helper()
	for _, old := range m.before {
		if !m.belongsToTheApp(old) {
			continue
		}
		now := m.current(tb, old)
		assert.Equal(tb, old.GetUID(), now.GetUID(), labelOf(old))
		if old.GetKind() == "Deployment" {
			assert.Equal(tb, fieldOf(old, "spec", "replicas"), fieldOf(now, "spec", "replicas"), labelOf(old))
			assert.Equal(tb, "2", now.GetAnnotations()["deployment.kubernetes.io/revision"], labelOf(old))
		}
	}
}

// checkChildrenAreAsIfNew compares each child, whole, with what the API server makes of a new one.
func (m *migration) checkChildrenAreAsIfNew(tb testing.TB, rendered manifestList) {
	tb.Helper()
	require.NotEmpty(tb, ofKind(rendered, "Deployment"))
	for _, child := range rendered {
		if child.GetAnnotations()[api.OwnerAnnotation] == "" || child.GetKind() == "SealedSecret" {
			continue
		}
		fresh := child.DeepCopy()
		fresh.SetName("fresh")
		require.NoError(tb, m.Client.Create(tb.Context(), fresh, client.DryRunAll))
		assert.Equal(tb, withoutHistory(fresh), withoutHistory(m.current(tb, child)), labelOf(child))
	}
}

// withoutHistory drops what the cluster and the deploy tools give to one object alone.
func withoutHistory(o *unstructured.Unstructured) map[string]any {
	for _, path := range []string{
		"status", "spec replicas", "spec clusterIP", "spec clusterIPs", "metadata name", "metadata uid",
		"metadata resourceVersion", "metadata generation", "metadata creationTimestamp", "metadata managedFields",
		"metadata annotations deployment.kubernetes.io/revision",
		"metadata annotations " + corev1.LastAppliedConfigAnnotation,
		"metadata labels kustomize.toolkit.fluxcd.io/name", "metadata labels kustomize.toolkit.fluxcd.io/namespace",
		"metadata labels " + api.HijackLabel,
	} {
		unstructured.RemoveNestedField(o.Object, strings.Fields(path)...)
	}
	return o.Object
}

// checkThatKeysOutliveTheirParents deletes each parent, and lets the garbage collector finish.
func (m *migration) checkThatKeysOutliveTheirParents(tb testing.TB) {
	tb.Helper()
	for _, parent := range ofKind(m.before, "OnionService", "OnionBalancedService", "Tor") {
		canary := operatortest.Stub("v1", "Secret", parent.GetNamespace(), "canary")
		canary.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(parent, parent.GroupVersionKind())})
		m.Ensure(tb, canary)
		// In the foreground, an owner goes only after all its dependents.
		require.NoError(tb,
			m.Client.Delete(tb.Context(), parent, client.PropagationPolicy(metav1.DeletePropagationForeground)))
		harness.WaitFor(tb, "the garbage collector", func() bool {
			return m.operators.Get(tb, parent) == nil && m.operators.Get(tb, canary) == nil
		})
	}
	for _, old := range ofKind(m.before, "Secret") {
		if m.belongsToTheApp(old) {
			assert.Equal(tb, old.Object["data"], m.current(tb, old).Object["data"], labelOf(old))
		}
	}
}

// checkTheWayBack requires the state of the start.
func (m *migration) checkTheWayBack(tb testing.TB) {
	tb.Helper()
	m.checkNothingWasLost(tb)
	for _, old := range m.before {
		now := m.current(tb, old)
		assert.Empty(tb, now.GetAnnotations()[api.OwnerAnnotation], labelOf(old))
		switch {
		case old.GetKind() == "Secret":
			assert.Equal(tb, old.Object["data"], now.Object["data"], labelOf(old))
			assert.Equal(tb, old.GetAnnotations()["aws-ssm/aws-param-name"], now.GetAnnotations()["aws-ssm/aws-param-name"])
		case old.GetKind() == "Deployment":
			assert.Equal(tb, fieldOf(old, "spec", "replicas"), fieldOf(now, "spec", "replicas"), labelOf(old))
			fallthrough
		default:
			assert.Equal(tb, old.GetOwnerReferences(), now.GetOwnerReferences(), labelOf(old))
		}
	}
	assert.Empty(tb, m.Kubectl(tb, "get", "sealedsecrets", "-A", "-o=name"))
	assert.NotContains(tb, m.Kubectl(tb, "get", "crds", "-l", "app.kubernetes.io/part-of=precast", "-o=name"), "/")
	assert.Equal(tb, "0",
		m.Kubectl(tb, "get", "-n", "precast-system", "deploy/precast-status", "-o=jsonpath={.spec.replicas}"))
}
