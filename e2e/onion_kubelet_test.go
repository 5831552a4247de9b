//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/e2e/harness"
)

// torImage is the programs on a container's PATH, each with its file on this machine.
type torImage map[string]string

// scriptPrograms is all that the start script may need besides tor.
var scriptPrograms = []string{"sh", "cat", "cp", "cut", "expr", "head", "mkdir", "rm", "sha256sum", "sleep", "tr", "wc"}

func debianImage() torImage {
	image := torImage{"tor": "tor"}
	for _, program := range scriptPrograms {
		image[program] = program
	}
	image["sh"] = "dash"
	return image
}

func busyboxImage() torImage {
	image := torImage{"tor": "tor"}
	for _, program := range scriptPrograms {
		image[program] = "busybox"
	}
	return image
}

// torPod runs the first container of a rendered Deployment as a kubelet would:
// as its user, on a root that it cannot write, with nothing but its volumes.
// It shares the tests' network, in which every backend is on loopback.
type torPod struct {
	*harness.Process

	spec corev1.PodSpec
	dir  string
}

// startTorPod starts the Deployment in rendered, with the Secrets in secrets.
func startTorPod(tb testing.TB, image torImage, rendered, secrets string) *torPod {
	tb.Helper()
	deployments := harness.ObjectsOfKind[appsv1.Deployment](tb, rendered, "Deployment")
	require.Len(tb, deployments, 1)
	p := &torPod{spec: deployments[0].Spec.Template.Spec}
	p.dir = harness.WriteFiles(tb, map[string]string{
		"root/etc/hosts":         "127.0.0.1 web\n",
		"root/etc/nsswitch.conf": "hosts: files\n",
	})
	p.unpack(tb, image)
	for _, volume := range p.spec.Volumes {
		dir := p.volumeDir(volume.Name)
		require.NoError(tb, os.MkdirAll(dir, 0o755))
		if volume.EmptyDir != nil {
			require.NoError(tb, os.Chmod(dir, 0o777|os.ModeSticky))
		} else if volume.ConfigMap != nil {
			configMaps := harness.ObjectsOfKind[corev1.ConfigMap](tb, rendered, "ConfigMap")
			require.Equal(tb, volume.ConfigMap.Name, configMaps[0].Name)
			projectFiles(tb, dir, configMaps[0].Data)
		}
	}
	p.syncSecrets(tb, secrets)
	p.startContainer(tb)
	return p
}

func (p *torPod) volumeDir(name string) string { return filepath.Join(p.dir, "volumes", name) }

func (p *torPod) unpack(tb testing.TB, image torImage) {
	tb.Helper()
	root := filepath.Join(p.dir, "root")
	dirs := []string{"image", "usr", "dev"}
	for _, mount := range p.spec.Containers[0].VolumeMounts {
		dirs = append(dirs, mount.MountPath)
	}
	for _, dir := range dirs {
		require.NoError(tb, os.MkdirAll(filepath.Join(root, dir), 0o755))
	}
	for _, dir := range []string{"bin", "lib", "lib64"} {
		require.NoError(tb, os.Symlink("usr/"+dir, filepath.Join(root, dir)))
	}
	for name, program := range image {
		path, err := exec.LookPath(program)
		require.NoError(tb, err)
		require.NoError(tb, os.Symlink(path, filepath.Join(root, "image", name)))
	}
}

// syncSecrets brings the Secret volumes up to date, as the kubelet does about once a minute.
func (p *torPod) syncSecrets(tb testing.TB, manifests string) {
	tb.Helper()
	secrets := harness.ObjectsOfKind[corev1.Secret](tb, manifests, "Secret")
	for _, volume := range p.spec.Volumes {
		files := map[string]string{}
		switch {
		case volume.Secret != nil:
			addSecretItems(tb, files, secrets, volume.Secret.SecretName, volume.Secret.Items, volume.Secret.Optional)
		case volume.Projected != nil:
			for _, source := range volume.Projected.Sources {
				addSecretItems(tb, files, secrets, source.Secret.Name, source.Secret.Items, source.Secret.Optional)
			}
		default:
			continue
		}
		projectFiles(tb, p.volumeDir(volume.Name), files)
	}
}

func addSecretItems(tb testing.TB, files map[string]string, secrets []corev1.Secret, name string, items []corev1.KeyToPath, optional *bool) {
	tb.Helper()
	require.NotEmpty(tb, items, "all of Secret %s would be mounted", name)
	var secret corev1.Secret
	if i := slices.IndexFunc(secrets, func(s corev1.Secret) bool { return s.Name == name }); i >= 0 {
		secret = secrets[i]
	}
	for _, item := range items {
		if text, ok := secret.StringData[item.Key]; ok {
			files[item.Path] = text
		} else if data, ok := secret.Data[item.Key]; ok {
			files[item.Path] = string(data)
		} else {
			require.True(tb, optional != nil && *optional, "the pod would wait for the entry %s of Secret %s", item.Key, name)
		}
	}
}

// projectFiles fills a volume in the kubelet's way: each file is a link through
// the link ..data, which is swapped for one to a new folder.
func projectFiles(tb testing.TB, dir string, files map[string]string) {
	tb.Helper()
	version, err := os.MkdirTemp(dir, "..version") //nolint:usetesting // it must lie in the volume
	require.NoError(tb, err)
	require.NoError(tb, os.Chmod(version, 0o755))
	for name, text := range files {
		require.NoError(tb, os.WriteFile(filepath.Join(version, name), []byte(text), 0o644))
	}
	require.NoError(tb, os.Symlink(filepath.Base(version), filepath.Join(dir, "..next")))
	require.NoError(tb, os.Rename(filepath.Join(dir, "..next"), filepath.Join(dir, "..data")))
	old, err := filepath.Glob(filepath.Join(dir, "[^.]*"))
	require.NoError(tb, err)
	for _, link := range old {
		require.NoError(tb, os.Remove(link))
	}
	for name := range files {
		require.NoError(tb, os.Symlink("..data/"+name, filepath.Join(dir, name)))
	}
}

// startContainer starts the container, again if it ran before, on the same volumes.
func (p *torPod) startContainer(tb testing.TB) {
	tb.Helper()
	c := p.spec.Containers[0]
	p.Process = p.inContainer(slices.Concat(c.Command, c.Args)).Start(tb)
}

func (p *torPod) inContainer(args []string) harness.Command {
	c := p.spec.Containers[0]
	script := []string{"mount --bind -o ro /usr root/usr", "mount --rbind /dev root/dev"}
	for _, mount := range c.VolumeMounts {
		mode := "rw"
		if mount.ReadOnly {
			mode = "ro"
		}
		script = append(script, fmt.Sprintf("mount --bind -o %s volumes/%s root%s", mode, mount.Name, mount.MountPath))
	}
	pod := cmp.Or(p.spec.SecurityContext, new(corev1.PodSecurityContext))
	script = append(script, fmt.Sprintf(
		`exec chroot root /usr/bin/setpriv --reuid %d --regid %d --clear-groups --no-new-privs --bounding-set -all --pdeathsig keep `+
			`/usr/bin/env -i PATH=/image HOME=/ "$@"`,
		*cmp.Or(c.SecurityContext.RunAsUser, pod.RunAsUser), *cmp.Or(c.SecurityContext.RunAsGroup, pod.RunAsGroup)))
	return harness.Command{Dir: p.dir, Args: append([]string{"unshare", "--mount", "sh", "-ec", strings.Join(script, "\n"), "sh"}, args...)}
}

func (p *torPod) isReady(tb testing.TB) bool {
	tb.Helper()
	return p.inContainer(p.spec.Containers[0].ReadinessProbe.Exec.Command).Run(tb).ExitCode == 0
}

func (p *torPod) isLive(tb testing.TB) bool {
	tb.Helper()
	return p.inContainer(p.spec.Containers[0].LivenessProbe.Exec.Command).Run(tb).ExitCode == 0
}

func (p *torPod) waitForLog(tb testing.TB, text string) {
	tb.Helper()
	p.WaitUntil(tb, text, func() bool { return strings.Contains(p.Log(), text) })
}

func (p *torPod) waitUntilReady(tb testing.TB) {
	tb.Helper()
	p.waitForLog(tb, "Bootstrapped 100%") // much cheaper to poll than the probe
	p.WaitUntil(tb, "the pod to be ready", func() bool { return p.isReady(tb) })
}

// serviceFile returns a file of tor's HiddenServiceDir.
func (p *torPod) serviceFile(tb testing.TB, name string) string {
	tb.Helper()
	text, err := os.ReadFile(filepath.Join(p.volumeDir("tor-run"), "service", name))
	require.NoError(tb, err)
	return string(text)
}
