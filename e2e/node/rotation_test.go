//go:build e2e

package node

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/e2e/harness"
)

// rotatingApp's container logs the value that it started with.
const rotatingApp = `apiVersion: v1
kind: Secret
metadata: {name: db, annotations: {precast.dev/roll: "true"}}
stringData:
  PASSWORD: ref+awsssm://{namespace}/password
  USER: ref+awsssm://{namespace}/user
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: busybox:local
        command: [sh, -c, 'echo $PASSWORD && exec sleep inf']
        envFrom: [{secretRef: {name: db}}]
`

// checkout is a Git repository, and the environment that precast runs there with.
type checkout struct {
	dir string
	env []string
}

func (c checkout) command(t *testing.T, args ...string) harness.Command {
	t.Helper()
	return harness.Command{Dir: c.dir, Env: c.env, Args: append([]string{harness.PrecastBinary(t)}, args...)}
}

func (c checkout) precast(t *testing.T, args ...string) string {
	t.Helper()
	return c.command(t, args...).MustRun(t)
}

func (c checkout) git(t *testing.T, args ...string) string {
	t.Helper()
	return harness.Git(t, c.dir, args...)
}

func TestARotationIsACommitAndRollsThePods(t *testing.T) {
	n, namespace := start(t)
	moto, password := harness.StartMoto(t), "/"+namespace+"/password"
	moto.Put(t, "/seed", strings.Repeat("seed", 8))
	moto.Put(t, "/"+namespace+"/user", "shop")
	moto.Put(t, password, "old-password")
	files := settingsFiles("namespace: " + namespace + "\nssm: {lockFile: precast.lock}\n" +
		"sealing: {certificateFile: cert.pem, seed: /seed}")
	files["app.yaml"] = rotatingApp
	repository := checkout{harness.WriteFiles(t, files), moto.Env}
	repository.precast(t, "lock", ".")
	repository.git(t, "init")
	repository.git(t, "add", "--all")
	repository.git(t, "commit", "--message=Add the app")
	first := repository.precast(t, "render", ".")
	n.Apply(t, first, "--namespace", namespace)
	oldPod := n.appThatRead(t, namespace, "old-password")

	moto.Put(t, password, "new-password")
	require.Equal(t, first, repository.precast(t, "render", "."))
	assert.Equal(t, "precast.lock:\n  ~ parameter "+password+": version 1 -> version 2\n",
		repository.precast(t, "lock", "--update", "."))

	withoutAWS := checkout{repository.dir, []string{"AWS_ENDPOINT_URL=http://127.0.0.1:1", "AWS_ACCESS_KEY_ID="}}
	summary := withoutAWS.precast(t, "diff", "--base", "HEAD", "--format", "summary", ".")
	assert.Contains(t, summary, password+" is rotated from version 1 to version 2")
	assert.NotContains(t, summary, "/user")
	repository.git(t, "commit", "--all", "--message=Rotate the password")

	// While the controller is held back, the kubelet tries to start the new pod, and cannot.
	rotated := repository.precast(t, "render", ".")
	resume := n.sealedSecrets.Pause(t)
	n.Apply(t, rotated, "--namespace", namespace)
	waiting := n.appWaitingForItsSecret(t, namespace)
	assert.Len(t, n.pods(t, namespace, nil), 2)
	resume()
	newPod := n.appThatRead(t, namespace, "new-password")
	assert.Equal(t, waiting.UID, newPod.UID)
	assert.Zero(t, newPod.Status.ContainerStatuses[0].RestartCount)

	// A deployer would have pruned the old Secret by now.
	oldName := oldPod.Spec.Containers[0].EnvFrom[0].SecretRef.Name
	n.Kubectl(t, "delete", "-n", namespace, "--ignore-not-found", "sealedsecret/"+oldName, "secret/"+oldName)
	repository.git(t, "revert", "--no-edit", "HEAD")
	reverted := repository.precast(t, "render", ".")
	assert.Equal(t, first, reverted)
	n.Apply(t, reverted, "--namespace", namespace)
	n.appThatRead(t, namespace, "old-password")
}

// appThatRead waits until the app has rolled out, and returns its only pod, which must have started with that value.
func (n *node) appThatRead(t *testing.T, namespace, value string) corev1.Pod {
	t.Helper()
	n.waitForRollout(t, namespace, "app")
	var pods []corev1.Pod
	var log string
	harness.WaitFor(t, "the old pod to go and the new one to log", func() bool {
		if pods = n.pods(t, namespace, nil); len(pods) == 1 {
			log = strings.TrimSpace(n.Kubectl(t, "logs", "-n", namespace, pods[0].Name))
		}
		return log != ""
	})
	require.Equal(t, value, log)
	return pods[0]
}

func (n *node) appWaitingForItsSecret(t *testing.T, namespace string) (waiting corev1.Pod) {
	t.Helper()
	lacksSecret := func(status corev1.ContainerStatus) bool {
		return status.State.Waiting != nil && status.State.Waiting.Reason == "CreateContainerConfigError"
	}
	harness.WaitFor(t, "a new pod to wait for its Secret", func() bool {
		return slices.ContainsFunc(n.pods(t, namespace, nil), func(pod corev1.Pod) bool {
			waiting = pod
			return slices.ContainsFunc(pod.Status.ContainerStatuses, lacksSecret)
		})
	})
	return waiting
}
