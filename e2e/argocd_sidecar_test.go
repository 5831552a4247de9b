//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/e2e/harness"
)

// installArgo returns what kustomize makes of Argo CD's own manifests, in a folder that also holds a copy of
// deploy/argocd. rest is the rest of the kustomization.
func installArgo(tb testing.TB, dir folder, rest string) string {
	tb.Helper()
	require.NoError(tb, os.CopyFS(dir.path("upstream"), os.DirFS(harness.RepoPath(".tools/argocd/manifests"))))
	require.NoError(tb, os.CopyFS(dir.path("deploy"), os.DirFS(harness.RepoPath("deploy/argocd"))))
	dir.write(tb, "kustomization.yaml", "namespace: argocd\nresources: [upstream/config, upstream/repo-server]\n"+rest)
	return harness.MustRun(tb, "kustomize", "build", string(dir))
}

// installOnePlugin installs one of deploy/argocd's plugins, with the example's settings for prod.
func installOnePlugin(tb testing.TB, component string) string {
	tb.Helper()
	example := copyExample(tb, "argocd")
	example.write(tb, "plugins/prod/cert.pem", harness.SealingKey().Certificate)
	return installArgo(tb, example, "components: [deploy/"+component+`]
configMapGenerator: [{name: precast-settings, files: [plugins/prod/precast.yaml, plugins/prod/cert.pem]}]`)
}

func repoServerPod(tb testing.TB, installed string) corev1.PodSpec {
	tb.Helper()
	return harness.ObjectsOfKind[appsv1.Deployment](tb, installed, "Deployment")[0].Spec.Template.Spec
}

const pluginConfigPath = "/home/argocd/cmp-server/config"

// sidecar is a container of the repo-server's pod.
type sidecar struct {
	corev1.Container
	// mounts holds the folder or file that is mounted at each path.
	mounts map[string]folder
}

func newSidecar(tb testing.TB, installed, name string) sidecar {
	tb.Helper()
	pod := repoServerPod(tb, installed)
	i := slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == name })
	require.Positive(tb, i, "the sidecar must follow Argo CD's own container")
	s := sidecar{Container: pod.Containers[i], mounts: map[string]folder{}}
	for _, mount := range s.VolumeMounts {
		i := slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		require.NotEqual(tb, -1, i, "no volume %s", mount.Name)
		s.mounts[mount.MountPath] = layOutVolume(tb, installed, pod.Volumes[i])
	}
	return s
}

// layOutVolume makes a ConfigMap's files symlinks, as the kubelet does.
func layOutVolume(tb testing.TB, installed string, volume corev1.Volume) folder {
	tb.Helper()
	dir := folder(tb.TempDir())
	require.NoError(tb, os.Chmod(string(dir), 0o777))
	for _, configMap := range harness.ObjectsOfKind[corev1.ConfigMap](tb, installed, "ConfigMap") {
		if volume.ConfigMap == nil || volume.ConfigMap.Name != configMap.Name {
			continue
		}
		for name, text := range configMap.Data {
			dir.write(tb, "..data/"+name, text)
			require.NoError(tb, os.Symlink("..data/"+name, dir.path(name)))
		}
	}
	return dir
}

// startSidecar runs the container from the released image, with its own command, user and volumes.
func (r repoServer) startSidecar(tb testing.TB, s sidecar) {
	tb.Helper()
	cmpServer, err := exec.LookPath("argocd-cmp-server")
	require.NoError(tb, err)
	s.mounts["/var/run/argocd/argocd-cmp-server"] = folder(cmpServer) // Argo CD's init container copies it there.
	const sockets = "/home/argocd/cmp-server/plugins"
	require.Contains(tb, s.mounts, sockets)
	s.mounts[sockets] = folder(r.Sockets)

	name := rand.Text()
	run := []string{
		"run", "--name=" + name, "--network=host", "--cap-drop=all", "--passwd=false", "--read-only-tmpfs=false",
		"--entrypoint=" + s.Command[0], fmt.Sprint("--user=", *s.SecurityContext.RunAsUser),
		fmt.Sprint("--read-only=", *s.SecurityContext.ReadOnlyRootFilesystem),
		"--env=AWS_ACCESS_KEY_ID", "--env=AWS_SECRET_ACCESS_KEY", "--env=AWS_EC2_METADATA_DISABLED",
	}
	for path, dir := range s.mounts {
		run = append(run, "--volume="+string(dir)+":"+path)
	}
	for _, variable := range examplesMoto(tb).Env {
		run = append(run, "--env="+variable)
	}
	for _, variable := range s.Env {
		run = append(run, "--env="+variable.Name+"="+variable.Value)
	}
	engine := harness.BuiltImages(tb)
	container := engine.Podman(append(run, s.Image)...).Start(tb)
	tb.Cleanup(func() { engine.Podman("rm", "--force", "--time=0", name).MustRun(tb) })
	harness.AwaitPlugin(tb, container)
}
