//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/e2e/harness"
)

// operatorsReplicas is the size of a gateway that no autoscaler has touched.
const operatorsReplicas = 2

func fieldOf(object *unstructured.Unstructured, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	return value
}

func isClientsCopy(object *unstructured.Unstructured) bool {
	return strings.HasSuffix(object.GetName(), "-tor-auth")
}

// secretValues leaves out addresses, and values so short that they occur by chance.
func secretValues(tb testing.TB, objects []*unstructured.Unstructured) (values []string) {
	tb.Helper()
	for _, secret := range harness.ObjectsOfKind[corev1.Secret](tb, streamOf(tb, objects), "Secret") {
		for entry, value := range secret.Data {
			if len(value) > 8 && entry != "onionAddress" {
				values = append(values, string(value))
			}
		}
	}
	require.NotEmpty(tb, values)
	return values
}

// watchHijackLabels returns a function that lists every change of a hijack label so far, however brief.
func watchHijackLabels(tb testing.TB, c *harness.Cluster) func() []string {
	tb.Helper()
	services := kubernetes.NewForConfigOrDie(c.Config).CoreV1().Services(api.DefaultGatewayNamespace)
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

// checkNothingWasLost requires the very objects of the start, with their values and IPs.
func (m *migration) checkNothingWasLost(tb testing.TB) {
	tb.Helper()
	for _, old := range slices.DeleteFunc(slices.Clone(m.before), isClientsCopy) {
		m.checkUnchanged(tb, old)
	}
	assert.Empty(tb, m.hijackGaps())
}

func (m *migration) checkUnchanged(tb testing.TB, old *unstructured.Unstructured) {
	tb.Helper()
	now := current(tb, m.Cluster, old)
	assert.Equal(tb, old.GetUID(), now.GetUID(), labelOf(old))
	assert.Equal(tb, fieldOf(old, "spec", "clusterIP"), fieldOf(now, "spec", "clusterIP"), labelOf(old))
	assert.Equal(tb, old.GetLabels()[api.HijackLabel], now.GetLabels()[api.HijackLabel], labelOf(old))
	if old.GetKind() == "Secret" {
		assert.Equal(tb, old.Object["data"], now.Object["data"], labelOf(old))
	}
}

// checkChildrenAreAsIfNew compares each child, whole, with what the API server makes of a new one.
func (m *migration) checkChildrenAreAsIfNew(tb testing.TB) {
	tb.Helper()
	require.NotEmpty(tb, ofKind(m.rendered, "Deployment"))
	for _, child := range m.rendered {
		if child.GetAnnotations()[api.OwnerAnnotation] == "" || child.GetKind() == "SealedSecret" {
			continue
		}
		fresh := child.DeepCopy()
		fresh.SetName("fresh")
		require.NoError(tb, m.Client.Create(tb.Context(), fresh, client.DryRunAll))
		assert.Equal(tb, withoutHistory(fresh), withoutHistory(current(tb, m.Cluster, child)), labelOf(child))
	}
}

// withoutHistory drops what the cluster and the deploy tools give to one object alone.
func withoutHistory(object *unstructured.Unstructured) map[string]any {
	for _, path := range []string{
		"status", "spec replicas", "spec clusterIP", "spec clusterIPs",
		"metadata name", "metadata uid", "metadata resourceVersion", "metadata generation", "metadata creationTimestamp", "metadata managedFields",
		"metadata annotations deployment.kubernetes.io/revision", "metadata annotations " + corev1.LastAppliedConfigAnnotation,
		"metadata labels kustomize.toolkit.fluxcd.io/name", "metadata labels kustomize.toolkit.fluxcd.io/namespace", "metadata labels " + api.HijackLabel,
	} {
		unstructured.RemoveNestedField(object.Object, strings.Fields(path)...)
	}
	return object.Object
}

// checkRollouts requires that each Deployment rolled once, and kept its size.
func (m *migration) checkRollouts(tb testing.TB, scaled map[string]int32) {
	tb.Helper()
	for _, rendered := range ofKind(m.rendered, "Deployment") {
		var d appsv1.Deployment
		require.NoError(tb, m.Client.Get(tb.Context(), client.ObjectKeyFromObject(rendered), &d))
		want := int32(1)
		if d.Namespace == api.DefaultGatewayNamespace {
			want = cmp.Or(scaled[d.Name], operatorsReplicas)
		}
		assert.Equal(tb, want, *d.Spec.Replicas, d.Name)
		assert.Equal(tb, "2", d.Annotations["deployment.kubernetes.io/revision"], d.Name)
	}
}

// renderEdited renders the source with a change to one object's spec.
func (m *migration) renderEdited(tb testing.TB, name string, edit func(spec map[string]any)) {
	tb.Helper()
	edited := harness.ParseManifests(tb, streamOf(tb, m.inputs))
	for _, object := range edited {
		if object.GetName() == name {
			edit(object.Object["spec"].(map[string]any))
		}
	}
	m.writeSource(tb, edited)
	m.once(tb, "2. Render")
}

func (m *migration) checkThatAServiceIsNotPublished(tb testing.TB, name string) {
	tb.Helper()
	m.renderEdited(tb, name, func(spec map[string]any) { delete(spec, "authorizedClients") })
	check := m.try(tb, checkOnions)
	assert.Equal(tb, 1, check.ExitCode)
	assert.Contains(tb, check.Stdout, name+": would become public")
	m.renderEdited(tb, "", nil)
}

// checkThatARemovedPortGoes fails if the operator's manager still shares the port.
func (m *migration) checkThatARemovedPortGoes(tb testing.TB, name string) {
	tb.Helper()
	m.renderEdited(tb, name, func(spec map[string]any) { spec["ports"] = spec["ports"].([]any)[:1] })
	m.once(tb, "6. Deploy")
	assert.Len(tb, fieldOf(current(tb, m.Cluster, stubOf("v1", "Service", api.DefaultGatewayNamespace, name)), "spec", "ports"), 1)
}

func (m *migration) checkThatALostEntryIsNamed(tb testing.TB) {
	tb.Helper()
	m.home.write(tb, "precast-migration/secrets/shop_stale.yaml", secretManifest("namespace: shop, name: stale", "data: {left-behind: eA==}"))
	assert.Equal(tb, "shop/stale: would lose the entry left-behind\n", m.follow(tb, "2. Render/aws-ssm"))
}

// awaitCollection deletes an owner, and waits until the garbage collector has deleted a dependent of it.
func (m *migration) awaitCollection(tb testing.TB, owner *unstructured.Unstructured) {
	tb.Helper()
	owner = current(tb, m.Cluster, owner)
	canary := stubOf("v1", "Secret", cmp.Or(owner.GetNamespace(), metav1.NamespaceDefault), "canary")
	canary.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
	m.Ensure(tb, canary)
	// In the foreground, the owner goes only after all its dependents.
	require.NoError(tb, m.Client.Delete(tb.Context(), owner, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	harness.WaitFor(tb, "the garbage collector", func() bool { return lookUp(tb, m.Cluster, owner) == nil && lookUp(tb, m.Cluster, canary) == nil })
}

func (m *migration) checkThatKeysOutliveTheirServices(tb testing.TB) {
	tb.Helper()
	for _, parent := range ofKind(m.inputs, "OnionService") {
		address := onionAddress(tb, m.Cluster, parent)
		m.awaitCollection(tb, parent)
		assert.Equal(tb, address, onionAddress(tb, m.Cluster, parent))
	}
}

// checkThatUninstallingSparesOnlyTheKey does what the guide warns against.
func (m *migration) checkThatUninstallingSparesOnlyTheKey(tb testing.TB) {
	tb.Helper()
	const crd = "crd/onionservices.tor.k8s.torproject.org"
	parent := ofKind(m.inputs, "OnionService")[0]
	address := onionAddress(tb, m.Cluster, parent)
	m.Kubectl(tb, "annotate", crd, "helm.sh/resource-policy=keep")
	helm(tb, m.Cluster, "uninstall", "-n", "tor-controller", "tor-controller")
	harness.WaitFor(tb, "the CRD to go, and with it a Secret that still has its owner", func() bool {
		return lookUp(tb, m.Cluster, stubOf("v1", "Secret", parent.GetNamespace(), parent.GetName()+"-tor-auth")) == nil
	})
	assert.Equal(tb, address, onionAddress(tb, m.Cluster, parent))
}

// checkTheWayBack requires the state from which each operator, by its source, carries on.
func (m *migration) checkTheWayBack(tb testing.TB) {
	tb.Helper()
	for _, old := range m.before {
		switch owner := metav1.GetControllerOf(old); {
		case owner == nil:
			m.checkUnchanged(tb, old)
			assert.Empty(tb, current(tb, m.Cluster, old).GetOwnerReferences(), labelOf(old))
			assert.Subset(tb, current(tb, m.Cluster, old).GetAnnotations(), old.GetAnnotations(), labelOf(old))
		case owner.Kind == "ExternalService":
			m.checkUnchanged(tb, old)
			assert.Equal(tb, old.GetOwnerReferences(), current(tb, m.Cluster, old).GetOwnerReferences(), labelOf(old))
		case strings.HasSuffix(old.GetName(), api.OnionKeySecretSuffix):
			restored := current(tb, m.Cluster, old)
			assert.Equal(tb, []any{old.Object["type"], old.Object["data"]}, []any{restored.Object["type"], restored.Object["data"]})
			assert.Empty(tb, restored.GetOwnerReferences())
		default:
			assert.Nil(tb, lookUp(tb, m.Cluster, old), "tor-controller would not replace %s", labelOf(old))
		}
	}
	assert.Empty(tb, m.hijackGaps())
	assert.Empty(tb, m.Kubectl(tb, "get", "sealedsecrets", "-A", "-o=name"))
	assert.Len(tb, strings.Fields(m.Kubectl(tb, "get", "pods", "-A", "-l=role=operator", "-o=name")), 3)
	assert.NotContains(tb, m.Kubectl(tb, "get", "crd/onionservices.tor.k8s.torproject.org", "crd/externalservices.egress.monzo.com", "-o=yaml"),
		"observedGeneration", "precast's CRDs would keep Flux waiting")
}
