//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/e2e/harness"
)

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

// syncedApp is an app's manifests in a cluster.
type syncedApp struct {
	cluster    *harness.Cluster
	targets    []*unstructured.Unstructured
	serverSide bool
}

func newSyncedApp(tb testing.TB, c *harness.Cluster, manifests argoManifests, serverSide bool) syncedApp {
	tb.Helper()
	targets := harness.ParseManifests(tb, manifests.String())
	for _, target := range targets {
		namespaced, err := c.Client.IsObjectNamespaced(target)
		require.NoError(tb, err)
		if namespaced && target.GetNamespace() == "" {
			target.SetNamespace("shop") // as the controller does
		}
	}
	app := syncedApp{c, targets, serverSide}
	app.sync(tb)
	return app
}

func (a syncedApp) request() map[string]any {
	return map[string]any{"kubeconfig": a.cluster.Kubeconfig, "serverSide": a.serverSide, "targets": a.targets}
}

func (a syncedApp) sync(tb testing.TB) {
	tb.Helper()
	_, err := askArgo[[]string](tb, "argocd-sync", a.request())
	require.NoError(tb, err)
}

func (a syncedApp) refetch(tb testing.TB, target *unstructured.Unstructured) *unstructured.Unstructured {
	tb.Helper()
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(target.GroupVersionKind())
	require.NoError(tb, a.cluster.Client.Get(tb.Context(), client.ObjectKeyFromObject(target), live))
	return live
}

// gateway returns the cluster's copy of the gateway's object of a kind.
func (a syncedApp) gateway(tb testing.TB, kind string) *unstructured.Unstructured {
	tb.Helper()
	i := slices.IndexFunc(a.targets, func(o *unstructured.Unstructured) bool {
		return o.GetKind() == kind && o.GetNamespace() == api.DefaultGatewayNamespace
	})
	return a.refetch(tb, a.targets[i])
}

// argoDrift is an object that Argo CD shows as OutOfSync.
type argoDrift struct{ Kind, Name, Live, Desired string }

func (a syncedApp) drift(tb testing.TB) []argoDrift {
	tb.Helper()
	var live []*unstructured.Unstructured
	for _, target := range a.targets {
		live = append(live, a.refetch(tb, target))
	}
	request := a.request()
	request["live"] = live
	drift, err := askArgo[[]argoDrift](tb, "argocd-diff", request)
	require.NoError(tb, err)
	return drift
}

func TestArgoCDFindsNoDrift(t *testing.T) {
	t.Parallel()
	c := deployWriter(t, harness.StartCluster(t))
	c.InstallCRDs(t)
	c.EnsureNamespace(t, "shop")
	c.startWriter(t, "--leader-elect=false")

	example := copyExample(t, "argocd")
	example.edit(t, "shop/base/egress.yaml", "spec:\n", "spec:\n  hijackDns: true\n")
	ways := map[string]bool{"client-side": false, "server-side": true}
	for way := range ways {
		example.write(t, "shop/"+way+"/kustomization.yaml", fmt.Sprintf("{namePrefix: %s-, resources: [../prod]}", way))
	}
	example.committed(t)
	argo := startRepoServer(t)
	argo.startPlugin(t, namedPlugin,
		append([]string{"PRECAST_CONFIG=" + example.path("plugins/prod/precast.yaml")}, examplesMoto(t).Env...)...)

	var app syncedApp
	for way, serverSide := range ways {
		manifests := argo.mustGenerate(t,
			argoApp{Repository: example, Path: "shop/" + way, Source: byName, APIs: serviceMonitorAPIs})
		assertAllThreeKinds(t, manifests.String())
		app = newSyncedApp(t, c.Cluster, manifests, serverSide)
		t.Run(way, app.checkNoDrift)
	}
	t.Run("an autoscaler without metrics is healthy", app.checkAutoscalerWithoutMetrics)
}

func (a syncedApp) checkNoDrift(t *testing.T) {
	deployment := "deployment/" + a.gateway(t, "Deployment").GetName()
	a.cluster.Kubectl(t, "scale", "--replicas=5", "--namespace", api.DefaultGatewayNamespace, deployment)
	hijack := func() string { return a.gateway(t, "Service").GetLabels()[api.HijackLabel] }
	harness.WaitFor(t, "the status writer to set the hijack label", func() bool { return hijack() == api.HijackWaiting })
	assert.Empty(t, a.drift(t))

	edit := jsonMergePatch(`{"spec": {"maxReplicas": 13}}`)
	require.NoError(t, a.cluster.Client.Patch(t.Context(), a.gateway(t, "HorizontalPodAutoscaler"), edit))
	drift := a.drift(t)
	require.Len(t, drift, 1, "a real change must show")
	assert.Equal(t, "HorizontalPodAutoscaler", drift[0].Kind)

	// The writer would put a lost label back, so the Service must not be written at all.
	service := a.gateway(t, "Service")
	a.sync(t)
	assert.Empty(t, a.drift(t))
	assert.Equal(t, service, a.gateway(t, "Service"))
	replicas, _, _ := unstructured.NestedInt64(a.gateway(t, "Deployment").Object, "spec", "replicas")
	assert.EqualValues(t, 5, replicas)
}

func (a syncedApp) checkAutoscalerWithoutMetrics(t *testing.T) {
	a.cluster.StartControllers(t, "horizontal-pod-autoscaler-controller")
	key := client.ObjectKeyFromObject(a.gateway(t, "HorizontalPodAutoscaler"))
	harness.WaitFor(t, "the autoscaler to miss its metrics", func() bool {
		var autoscaler autoscalingv2.HorizontalPodAutoscaler
		require.NoError(t, a.cluster.Client.Get(t.Context(), key, &autoscaler))
		return slices.ContainsFunc(autoscaler.Status.Conditions, func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool {
			return c.Reason == "FailedGetResourceMetric"
		})
	})
	assert.Equal(t, "Healthy", askArgoHealth(t, a.gateway(t, "HorizontalPodAutoscaler")).Status)
}
