//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/e2e/harness"
)

const withServiceMonitors = ",monitoring.coreos.com/v1,monitoring.coreos.com/v1/ServiceMonitor"

// installOnePlugin installs deploy/argocd/plugin, with the example's settings for prod.
func installOnePlugin(tb testing.TB) string {
	tb.Helper()
	example := copyExample(tb, "argocd")
	require.NoError(tb, os.CopyFS(example.path("plugin"), os.DirFS(harness.RepoPath("deploy/argocd/plugin"))))
	example.write(tb, "plugins/prod/cert.pem", sealingKey().Certificate)
	return installPlugin(tb, example, "plugin",
		"configMapGenerator: [{name: precast-settings, files: [plugins/prod/precast.yaml, plugins/prod/cert.pem]}]")
}

func TestArgoCDPluginRunsInTheImage(t *testing.T) {
	t.Parallel()
	installed := installOnePlugin(t)
	plugin := newSidecar(t, installed, "precast")
	require.Equal(t, "precast-v1", plugin.Name)
	require.EqualValues(t, 999, *plugin.container.SecurityContext.RunAsUser)
	require.True(t, *plugin.container.SecurityContext.ReadOnlyRootFilesystem)
	harness.SharedCluster(t).RequireRestrictedPods(t, installed)
	app := argoApp{Repository: folder(harness.RepoPath("examples/argocd")), Path: "shop/prod", Namespace: "shop", APIs: withServiceMonitors}

	assert.Equal(t, "../precast.yaml\n", plugin.discover(t, app).Quietly(t))
	assert.Empty(t, plugin.discover(t, argoApp{Repository: app.Repository, Path: "plugins"}).Quietly(t))

	generated := plugin.generate(t, app).Quietly(t)
	assertAllThreeKinds(t, generated)
	assertSealed(t, generated, "shop/database", "demo-prod-password")
	assert.NotContains(t, generated, "local-config")
	objects := deployedObjects(t, generated)
	assert.Contains(t, objects, "Deployment shop/shop-tor-daemon")
	assert.Contains(t, objects, "PodDisruptionBudget egress-operator-system/mail", "the settings above the app's folder were not found")
	assert.Contains(t, generated, "kind: ServiceMonitor")

	app.APIs = ""
	again := deployedObjects(t, plugin.generate(t, app).Quietly(t))
	for id, o := range objects {
		if o.GetKind() == "ServiceMonitor" {
			delete(objects, id)
		}
	}
	assert.Equal(t, objects, again)
}

func TestArgoCDPluginPerCluster(t *testing.T) {
	t.Parallel()
	example := copyExample(t, "argocd")
	example.write(t, "plugins/dev/cert.pem", sealingKey().Certificate)
	installed := installPlugin(t, example, "plugins", "")
	harness.SharedCluster(t).RequireRestrictedPods(t, installed)
	plugins := map[string]*sidecar{}
	for _, name := range []string{"precast-dev", "precast-prod"} {
		plugin := newSidecar(t, installed, name)
		require.Empty(t, plugin.Plugin.Discover.Find.Command, "an app might get the other cluster's plugin")
		plugins[plugin.Name] = plugin
	}
	type application struct {
		Spec struct {
			Source struct {
				Path   string `json:"path"`
				Plugin struct {
					Name string `json:"name"`
				} `json:"plugin"`
			} `json:"source"`
			Destination struct {
				Name      string `json:"name"`
				Namespace string `json:"namespace"`
			} `json:"destination"`
		} `json:"spec"`
	}
	generated := map[string]string{}
	for _, a := range harness.ObjectsOfKind[application](t, example.read(t, "applications.yaml"), "Application") {
		require.Contains(t, plugins, a.Spec.Source.Plugin.Name)
		app := argoApp{Repository: example, Path: a.Spec.Source.Path, Namespace: a.Spec.Destination.Namespace}
		generated[a.Spec.Destination.Name] = plugins[a.Spec.Source.Plugin.Name].generate(t, app).Quietly(t)
	}
	assertSealed(t, generated["dev"], "shop/database", "demo-dev-password")
	assertAllThreeKinds(t, generated["prod"])

	refused := plugins["precast-dev-v1"].generate(t, argoApp{Repository: example, Path: "shop/prod", Namespace: "shop"}).Run(t)
	assert.Equal(t, 1, refused.ExitCode)
	assert.Empty(t, refused.Stdout)
	assert.Regexp(t, `^secret.yaml:6: error: Secret shop/database: .*/dev/shop/`, refused.Stderr)
}

func TestArgoCDPluginInflatesChartsOnceItHasHelm(t *testing.T) {
	t.Parallel()
	helm, err := exec.LookPath("helm")
	require.NoError(t, err)
	plugin := newSidecar(t, installOnePlugin(t), "precast")
	plugin.Volumes["/usr/local/bin/helm"] = folder(helm)
	example := copyExample(t, "helm")
	example.write(t, "precast.yaml", "")
	example.edit(t, "charts/forum/values.yaml", "//forum/", "//prod/shop/")

	generated := plugin.generate(t, argoApp{Repository: example, Path: ".", Namespace: "shop"}, "--enable-helm").Quietly(t)

	assertSealed(t, generated, "shop/forum-database", "demo-prod-password")
}

func TestArgoCDHelmValuesEqualThePatch(t *testing.T) {
	t.Parallel()
	var values struct {
		Configs struct {
			CMP struct{ Plugins map[string]pluginSpec }
		}
		RepoServer struct {
			ExtraContainers []corev1.Container
			Volumes         []corev1.Volume
		}
	}
	folder(harness.RepoPath("deploy/argocd")).decode(t, "plugin-values.yaml", &values)
	installed := installOnePlugin(t)
	patched := newSidecar(t, installed, "precast")

	assert.Equal(t, map[string]pluginSpec{"precast": patched.Plugin}, values.Configs.CMP.Plugins)
	assert.Equal(t, []corev1.Container{patched.container}, values.RepoServer.ExtraContainers)
	names := func(volumes []corev1.Volume) (names []string) {
		for _, volume := range volumes {
			names = append(names, volume.Name)
		}
		return names
	}
	assert.ElementsMatch(t, names(repoServerPod(t, installed).Volumes), append(names(values.RepoServer.Volumes), "var-files", "plugins"))
}
