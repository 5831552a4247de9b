//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/e2e/harness"
)

func TestStatusFollowsAnOnionService(t *testing.T) {
	t.Parallel()
	c := clusterWithWriter(t)
	o := testOnion{namespace: c.NewNamespace(t), name: "site"}
	rendered := renderSources(t, o.source())

	c.sync(t, rendered)
	assert.Contains(t, c.awaitReason(t, o.parent(), "BackendMissing", parentProgressing), o.namespace+"/site-web")
	assert.Equal(t, o.address(), refreshed(t, c, o.parent()).Status.Hostname, "a hostname alone is not Ready")

	c.sync(t, o.backend(9090))
	assert.Contains(t, c.awaitReason(t, o.parent(), "BackendPortMissing", parentProgressing), "8080")

	c.sync(t, o.backend(8080))
	assert.Contains(t, c.awaitReason(t, o.parent(), "PodsNotReady", parentProgressing), "site-tor-secret")

	c.setReadyPods(t, o.deployment(), 1)
	c.awaitReason(t, o.parent(), "Ready", parentHealthy)
	service := refreshed(t, c, &corev1.Service{ObjectMeta: o.meta("-tor-svc")})
	assert.Equal(t, service.Spec.ClusterIP, refreshed(t, c, o.parent()).Status.TargetClusterIP)
	assert.Regexp(t, `site +`+o.address()+` +True +Ready`, c.Kubectl(t, "get", "onion", "--namespace", o.namespace))
	assert.Empty(t, c.sync(t, rendered))

	timedOut := jsonMergePatch(
		`{"status": {"conditions": [{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]}}`)
	require.NoError(t, c.Client.Status().Patch(t.Context(), o.deployment(), timedOut))
	c.awaitReason(t, o.parent(), "RollingOut", parentStalled)

	require.NoError(t, c.Client.Delete(t.Context(), service))
	harness.WaitFor(t, "targetClusterIP 0.0.0.0",
		func() bool { return refreshed(t, c, o.parent()).Status.TargetClusterIP == "0.0.0.0" })
	require.NoError(t, c.Client.Delete(t.Context(), o.deployment()))
	c.awaitReason(t, o.parent(), "ChildMissing", parentProgressing)

	harness.Eventually(t, func(collect *assert.CollectT) {
		events := c.KubectlCommand("events", "--namespace", o.namespace).Run(t).Stdout
		assert.Regexp(collect, `Warning +BackendMissing +OnionService/site +backend Service`, events)
		assert.Regexp(collect, `Normal +Ready +OnionService/site`, events)
	})
}

func TestStatusKeepsTheOperatorsHostname(t *testing.T) {
	t.Parallel()
	c := clusterWithWriter(t)
	o := testOnion{namespace: c.NewNamespace(t), name: "site", unpinned: true}
	c.sync(t, o.source())
	require.NoError(t,
		c.Client.Status().Patch(t.Context(), o.parent(), jsonMergePatch(`{"status": {"hostname": %q}}`, o.address())))
	health, _ := judgeHealth(t, c.liveParent(t, o.parent()))
	assert.Equal(t, parentProgressing, health, "until the writer has spoken")

	c.sync(t, renderSources(t, o.source(), o.backend(8080)))
	c.setReadyPods(t, o.deployment(), 1)
	assert.Contains(t, c.awaitReason(t, o.parent(), "AddressNotPinned", parentHealthy), "precast.dev/onion-address")
	assert.Equal(t, o.address(), refreshed(t, c, o.parent()).Status.Hostname)
}

func TestStatusReadyDoesNotOutliveTheChildren(t *testing.T) {
	t.Parallel()
	c := clusterWithWriter(t)
	o := testOnion{namespace: c.NewNamespace(t), name: "site"}
	c.sync(t, renderSources(t, o.source(), o.backend(8080)))
	c.setReadyPods(t, o.deployment(), 1)
	c.awaitReason(t, o.parent(), "Ready", parentHealthy)

	require.NoError(t, c.Client.Patch(t.Context(), o.deployment(), jsonMergePatch(`{"spec": {"minReadySeconds": 7}}`)))
	c.awaitReason(t, o.parent(), "RollingOut", parentProgressing)
	c.setReadyPods(t, o.deployment(), 1)
	c.awaitReason(t, o.parent(), "Ready", parentHealthy)

	// No garbage collector runs here, so the Deployment lingers with its finalizer and its ready pod.
	c.Kubectl(t, "delete", "--namespace", o.namespace, "role/site-tor-role", "rolebinding/site-tor-role")
	c.Kubectl(t, "delete", "--namespace", o.namespace, "deployment/site-tor-daemon", "--cascade=foreground",
		"--wait=false")
	c.awaitReason(t, o.parent(), "ChildMissing", parentProgressing)
}
