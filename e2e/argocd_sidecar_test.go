//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/e2e/harness"
)

// repoServer has what the sidecar needs of Argo CD's own Deployment.
const repoServer = `apiVersion: apps/v1
kind: Deployment
metadata: {name: argocd-repo-server}
spec:
  selector: {matchLabels: {app: argocd}}
  template:
    metadata: {labels: {app: argocd}}
    spec:
      containers:
      - name: argocd-repo-server
        image: argocd
        securityContext:
          runAsNonRoot: true
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
      volumes:
      - {name: var-files, emptyDir: {}}
      - {name: plugins, emptyDir: {}}
`

// installPlugin returns what kustomize makes of Argo CD with a component, which lies in the example.
func installPlugin(tb testing.TB, example folder, component, rest string) string {
	tb.Helper()
	example.write(tb, "repo-server.yaml", repoServer)
	example.write(tb, "kustomization.yaml", "namespace: argocd\nresources: [repo-server.yaml]\ncomponents: ["+component+"]\n"+rest)
	return harness.MustRun(tb, "kustomize", "build", string(example))
}

func repoServerPod(tb testing.TB, installed string) corev1.PodSpec {
	tb.Helper()
	return harness.ObjectsOfKind[appsv1.Deployment](tb, installed, "Deployment")[0].Spec.Template.Spec
}

// pluginSpec is the spec of a ConfigManagementPlugin.
type pluginSpec struct {
	Version  string
	Generate struct{ Command []string }
	Discover struct{ Find struct{ Command []string } }
}

// sidecar does for one container what the kubelet and argocd-cmp-server would.
type sidecar struct {
	Name   string // as an app names the plugin
	Plugin pluginSpec
	// Volumes holds the folder that is mounted at each path.
	Volumes   map[string]folder
	container corev1.Container
}

func newSidecar(tb testing.TB, installed, name string) *sidecar {
	tb.Helper()
	pod := repoServerPod(tb, installed)
	i := slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == name })
	require.Positive(tb, i, "the sidecar must follow Argo CD's own container")
	s := &sidecar{container: pod.Containers[i], Volumes: map[string]folder{}}
	for _, mount := range s.container.VolumeMounts {
		i := slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		require.NotEqual(tb, -1, i, "no volume %s", mount.Name)
		s.Volumes[mount.MountPath] = layOutVolume(tb, installed, pod.Volumes[i])
	}
	var definition struct {
		Metadata struct{ Name string }
		Spec     pluginSpec
	}
	s.Volumes["/home/argocd/cmp-server/config"].decode(tb, "plugin.yaml", &definition)
	s.Name, s.Plugin = definition.Metadata.Name+"-"+definition.Spec.Version, definition.Spec
	return s
}

// layOutVolume makes a ConfigMap's files symlinks, as the kubelet does.
func layOutVolume(tb testing.TB, installed string, volume corev1.Volume) folder {
	tb.Helper()
	dir := folder(tb.TempDir())
	if volume.EmptyDir != nil {
		require.NoError(tb, os.Chmod(string(dir), 0o777))
		return dir
	}
	for _, configMap := range harness.ObjectsOfKind[corev1.ConfigMap](tb, installed, "ConfigMap") {
		for name, text := range configMap.Data {
			if configMap.Name == volume.ConfigMap.Name {
				dir.write(tb, "..data/"+name, text)
				require.NoError(tb, os.Symlink("..data/"+name, dir.path(name)))
			}
		}
	}
	return dir
}

// argoApp is what Argo CD knows of an app when it calls a plugin.
type argoApp struct {
	Repository            folder
	Path, Namespace, APIs string
}

// command runs one of the plugin's commands, in a new copy of the repository that has no .git.
func (s *sidecar) command(tb testing.TB, app argoApp, args []string) harness.Command {
	tb.Helper()
	clone := s.Volumes["/tmp"].path(rand.Text())
	require.NoError(tb, os.CopyFS(clone, os.DirFS(string(app.Repository))))
	require.NoError(tb, os.Chown(clone, 999, 0))

	security := s.container.SecurityContext
	run := []string{
		"run", "--rm", "--network=host", "--cap-drop=all", "--passwd=false", "--read-only-tmpfs=false", "--entrypoint=" + args[0],
		fmt.Sprint("--user=", *security.RunAsUser), fmt.Sprint("--read-only=", *security.ReadOnlyRootFilesystem),
		"--workdir=" + filepath.Join("/tmp", filepath.Base(clone), app.Path),
	}
	for path, dir := range s.Volumes {
		run = append(run, "--volume="+string(dir)+":"+path)
	}
	for _, variable := range s.environment(tb, app) {
		run = append(run, "--env="+variable)
	}
	return harness.BuiltImages(tb).Podman(slices.Concat(run, []string{s.container.Image}, args[1:])...)
}

func (s *sidecar) environment(tb testing.TB, app argoApp) []string {
	tb.Helper()
	env := append([]string{
		"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_EC2_METADATA_DISABLED",
		"ARGOCD_APP_NAME=shop", "ARGOCD_APP_PROJECT_NAME=shop", "ARGOCD_APP_PARAMETERS=null",
		"ARGOCD_APP_NAMESPACE=" + app.Namespace, "ARGOCD_APP_SOURCE_PATH=" + app.Path,
		"KUBE_VERSION=1.34.3", "KUBE_API_VERSIONS=v1,v1/Service,apps/v1,apps/v1/Deployment" + app.APIs,
	}, examplesMoto(tb).Env...)
	for _, variable := range s.container.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	return env
}

func (s *sidecar) discover(tb testing.TB, app argoApp) harness.Command {
	tb.Helper()
	return s.command(tb, app, s.Plugin.Discover.Find.Command)
}

func (s *sidecar) generate(tb testing.TB, app argoApp, flags ...string) harness.Command {
	tb.Helper()
	return s.command(tb, app, slices.Concat(s.Plugin.Generate.Command, flags))
}
