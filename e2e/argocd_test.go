//go:build e2e

package e2e

import (
	"maps"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/e2e/harness"
)

var serviceMonitorAPIs = []string{"monitoring.coreos.com/v1", "monitoring.coreos.com/v1/ServiceMonitor"}

func TestArgoCDPluginRunsInTheImage(t *testing.T) {
	t.Parallel()
	installed := installOnePlugin(t, "named-plugin")
	harness.SharedCluster(t).RequireRestrictedPods(t, installed)
	plugin := newSidecar(t, installed, "precast")
	require.EqualValues(t, 999, *plugin.SecurityContext.RunAsUser)
	require.True(t, *plugin.SecurityContext.ReadOnlyRootFilesystem)
	argo := startRepoServer(t)
	argo.startSidecar(t, plugin)

	app := argoApp{Repository: copyExample(t, "argocd").committed(t), Path: "./shop/prod/"}
	assert.Equal(t, "Kustomize", argo.mustGenerate(t, app).SourceType, "the plugin claims no app that does not name it")
	app.Source = byName
	argo.checkShop(t, app)
}

// checkShop renders the example's prod overlay, with the plugin precast-v1.
func (r repoServer) checkShop(t *testing.T, app argoApp) {
	t.Helper()
	app.APIs = serviceMonitorAPIs
	generated := r.mustGenerate(t, app).String()
	assertAllThreeKinds(t, generated)
	assertSealed(t, generated, "shop/database", "demo-prod-password")
	assert.NotContains(t, generated, "local-config")
	objects := deployedObjects(t, generated)
	assert.Contains(t, objects, "PodDisruptionBudget egress-operator-system/mail", "the app's settings were not found")
	assert.Contains(t, objects, "ServiceMonitor shop/shop-tor-metrics-svc")

	// Nothing that an app passes to the plugin reaches the settings or the namespace.
	app.APIs, app.Source = nil, `plugin:
  name: precast-v1
  env: [{name: PRECAST_CONFIG, value: /dev/null}, {name: ARGOCD_APP_NAMESPACE, value: other}]
  parameters: [{name: namespace, string: other}]`
	maps.DeleteFunc(objects, func(_ string, o *unstructured.Unstructured) bool { return o.GetKind() == "ServiceMonitor" })
	assert.Equal(t, objects, deployedObjects(t, r.mustGenerate(t, app).String()))
}

// application is what the test reads of an Application.
type application struct {
	Metadata struct {
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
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

func TestArgoCDPluginPerCluster(t *testing.T) {
	t.Parallel()
	example := copyExample(t, "argocd")
	example.write(t, "plugins/dev/cert.pem", harness.SealingKey().Certificate)
	example.committed(t)
	installed := installArgo(t, example, "components: [plugins]")
	harness.SharedCluster(t).RequireRestrictedPods(t, installed)
	argo := startRepoServer(t, "--plugin-use-manifest-generate-paths")
	argo.startSidecar(t, newSidecar(t, installed, "precast-dev"))
	argo.startSidecar(t, newSidecar(t, installed, "precast-prod"))

	generated := map[string]string{}
	for _, a := range harness.ObjectsOfKind[application](t, example.read(t, "applications.yaml"), "Application") {
		generated[a.Spec.Destination.Name] = argo.mustGenerate(t, argoApp{
			Repository: example, Path: a.Spec.Source.Path, Source: "plugin: {name: " + a.Spec.Source.Plugin.Name + "}",
			Namespace:     a.Spec.Destination.Namespace,
			GeneratePaths: a.Metadata.Annotations["argocd.argoproj.io/manifest-generate-paths"],
		}).String()
	}
	assertSealed(t, generated["dev"], "shop/database", "demo-dev-password")
	assertAllThreeKinds(t, generated["prod"])
	assert.Contains(t, deployedObjects(t, generated["prod"]), "PodDisruptionBudget egress-operator-system/mail")

	app := argoApp{Repository: example, Path: "shop/prod"}
	assert.Equal(t, "Kustomize", argo.mustGenerate(t, app).SourceType, "an app might get the other cluster's plugin")
	app.Source = "plugin: {name: precast-dev-v1}"
	assert.Regexp(t, `secret.yaml:6: error: Secret shop/database: .*/dev/shop/`, argo.refusal(t, app))
}

func TestArgoCDPluginInflatesChartsOnceItHasHelm(t *testing.T) {
	t.Parallel()
	helm, err := exec.LookPath("helm")
	require.NoError(t, err)
	plugin := newSidecar(t, installOnePlugin(t, "named-plugin"), "precast")
	plugin.mounts["/usr/local/bin/helm"] = folder(helm)
	plugin.mounts["/etc/precast"].edit(t, "precast.yaml", "spec:\n", "spec:\n  kustomize: {enableHelm: true}\n")
	argo := startRepoServer(t)
	argo.startSidecar(t, plugin)
	example := copyExample(t, "helm")
	example.write(t, "precast.yaml", "")
	example.edit(t, "charts/forum/values.yaml", "//forum/", "//prod/shop/")

	generated := argo.mustGenerate(t, argoApp{Repository: example.committed(t), Path: ".", Source: byName})

	assertSealed(t, generated.String(), "shop/forum-database", "demo-prod-password")
}

// pluginSpec is the spec of a ConfigManagementPlugin.
type pluginSpec struct {
	Version  string
	Generate struct{ Command []string }
	Discover struct{ Find struct{ Command []string } }
}

// argoChartValues is what the plugins set of the argo-cd chart's values.
type argoChartValues struct {
	Configs struct {
		CMP struct{ Plugins map[string]pluginSpec }
	}
	RepoServer struct {
		ExtraContainers []corev1.Container
		Volumes         []corev1.Volume
	}
}

// mergeValues has Helm merge files of deploy/argocd, with a chart that prints its values.
func mergeValues(tb testing.TB, files ...string) (values argoChartValues) {
	tb.Helper()
	args := []string{"helm", "template", harness.WriteFiles(tb, map[string]string{
		"Chart.yaml":            "{apiVersion: v2, name: values, version: 1.0.0}",
		"templates/values.yaml": "{{ toYaml .Values }}",
	})}
	for _, file := range files {
		args = append(args, "--values", harness.RepoPath("deploy/argocd", file))
	}
	require.NoError(tb, yaml.Unmarshal([]byte(harness.MustRun(tb, args...)), &values))
	return values
}

func TestArgoCDHelmValuesEqualTheComponent(t *testing.T) {
	t.Parallel()
	values := mergeValues(t, "plugin-values.yaml")
	patched := newSidecar(t, installOnePlugin(t, "named-plugin"), "precast")
	var definition struct{ Spec pluginSpec }
	patched.mounts[pluginConfigPath].decode(t, "plugin.yaml", &definition)

	assert.Equal(t, map[string]pluginSpec{"precast": definition.Spec}, values.Configs.CMP.Plugins)
	assert.Equal(t, []corev1.Container{patched.Container}, values.RepoServer.ExtraContainers)
	volumes := []string{"var-files", "plugins"} // The chart has these two.
	for _, volume := range values.RepoServer.Volumes {
		volumes = append(volumes, volume.Name)
	}
	for _, mount := range patched.VolumeMounts {
		assert.Contains(t, volumes, mount.Name)
	}
}
