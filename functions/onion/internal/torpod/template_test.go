package torpod_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/testing/oniontest"
)

func TestTorContainerMergesIntoOurs(t *testing.T) {
	t.Parallel()
	pod := oniontest.PodOf(t, oniontest.RenderSpec(t,
		oniontest.TorTemplate("image: my/tor, livenessProbe: {periodSeconds: 60}, "+
			"securityContext: {runAsUser: 101}, volumeMounts: [{name: mine, mountPath: /run/torrents}]")))
	require.Len(t, pod.Containers, 1)
	tor := pod.Containers[0]
	assert.Equal(t, "my/tor", tor.Image)
	assert.EqualValues(t, 60, tor.LivenessProbe.PeriodSeconds)
	assert.Contains(t, tor.LivenessProbe.Exec.Command, "unchanged")
	assert.EqualValues(t, 101, *tor.SecurityContext.RunAsUser)
	assert.True(t, *tor.SecurityContext.ReadOnlyRootFilesystem)
	assert.Len(t, tor.VolumeMounts, 5)
}

func TestTorTakesThePodsUserUnlessItIsRoot(t *testing.T) {
	t.Parallel()
	for context, want := range map[string]int64{"{}": 65532, "{runAsUser: 0}": 65532, "{runAsUser: 1001}": 1001} {
		pod := oniontest.PodOf(t, oniontest.RenderSpec(t, oniontest.PodTemplate("securityContext: "+context)))
		assert.Equal(t, &want, cmp.Or(pod.Containers[0].SecurityContext.RunAsUser, pod.SecurityContext.RunAsUser), context)
	}
}

func TestResourcesReplaceTheDefaults(t *testing.T) {
	t.Parallel()
	const resources = "resources: {requests: {memory: 1Gi}}"
	for _, template := range []string{"template: {" + resources + "}", oniontest.TorTemplate(resources)} {
		got := oniontest.PodOf(t, oniontest.RenderSpec(t, template)).Containers[0].Resources
		assert.Equal(t, "1Gi", got.Requests.Memory().String())
		assert.Empty(t, got.Limits, "the default limit is below this request")
	}
}

func TestProbesHaveRoomUnlessTheTemplateTimesThem(t *testing.T) {
	t.Parallel()
	tor := oniontest.PodOf(t, oniontest.RenderSpec(t,
		oniontest.TorTemplate("readinessProbe: {timeoutSeconds: 2}"))).Containers[0]
	assert.EqualValues(t, 30, tor.LivenessProbe.TimeoutSeconds)
	assert.EqualValues(t, 2, tor.ReadinessProbe.TimeoutSeconds)
}

func TestStateOnAClaim(t *testing.T) {
	t.Parallel()
	const claim = "volumes: [{name: tor-data, persistentVolumeClaim: {claimName: guards}}]"
	pod := oniontest.PodOf(t, oniontest.RenderSpec(t, oniontest.PodTemplate(claim)))
	data := slices.DeleteFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name != "tor-data" })
	require.Len(t, data, 1)
	assert.Equal(t, "guards", data[0].PersistentVolumeClaim.ClaimName)
	assert.EqualValues(t, 65532, *pod.SecurityContext.FSGroup)

	pod = oniontest.PodOf(t, oniontest.RenderSpec(t, oniontest.PodTemplate(claim+", securityContext: {fsGroup: 7}")))
	assert.EqualValues(t, 7, *pod.SecurityContext.FSGroup)
	assert.Nil(t, oniontest.PodOf(t, oniontest.RenderSpec(t)).SecurityContext)
}

func TestSelectorAndAccountStayOurs(t *testing.T) {
	t.Parallel()
	result := oniontest.RenderWeb(t,
		oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule,
			"template: {metadata: {labels: {app: mine, team: a}}, "+
				"spec: {serviceAccountName: admin}}"))
	assert.Len(t, result.Findings, 2)
	template := oniontest.DeploymentOf(t, result).Spec.Template
	assert.Equal(t, map[string]string{"app": "site-tor-svc", "controller": "site", "team": "a"}, template.Labels)
	assert.Equal(t, "site-tor-sa", template.Spec.ServiceAccountName)
}

func TestRefusedTemplates(t *testing.T) {
	t.Parallel()
	mountAt := func(path string) string {
		return oniontest.TorTemplate("volumeMounts: [{name: mine, mountPath: " + path + "}]")
	}
	sidecar := func(fields string) string {
		return oniontest.PodTemplate("containers: [{name: a, image: a, " + fields + "}]")
	}
	for _, c := range []struct{ template, message string }{
		{oniontest.TorTemplate("command: [tor]"), "command: this would bypass"},
		{oniontest.TorTemplate("args: [start, '0']"), "args: this would bypass"},
		{oniontest.TorTemplate("livenessProbe: {tcpSocket: {port: 1}}"), "restarts tor when a key changes"},
		{oniontest.TorTemplate("readinessProbe: {tcpSocket: {port: 1}}"), "waits for tor to bootstrap"},
		{oniontest.TorTemplate("restartPolicy: Never"), "tor must restart"},
		{oniontest.TorTemplate("securityContext: {runAsUser: 0}"), "does not run as root"},
		{oniontest.TorTemplate("securityContext: {privileged: true}"), "needs no privileges"},
		{oniontest.TorTemplate("securityContext: {capabilities: {add: [SYS_ADMIN]}}"), "needs no capabilities"},
		{oniontest.TorTemplate("volumeDevices: [{name: mine, devicePath: /run/tor/log}]"), "cover part of /run/tor"},
		{mountAt("/run/tor"), "cover part of /run/tor"},
		{mountAt("/var/run/tor/service/authorized_clients"), "cover part of /var/run/tor"},
		{mountAt("etc/../etc//precast/config/start.sh"), "cover part of /etc/precast"},
		{oniontest.PodTemplate("volumes: [{name: tor-data, emptyDir: {}}]"), "give it a persistentVolumeClaim"},
		{
			oniontest.PodTemplate("volumes: [{name: tor-data, persistentVolumeClaim: {claimName: a, readOnly: true}}]"),
			"not read-only",
		},
		{oniontest.PodTemplate("volumes: [{name: tor-key, emptyDir: {}}]"), "one of precast's volumes"},
		{sidecar("volumeMounts: [{name: tor-run, mountPath: /x}]"), "set readOnly: true"},
		{
			oniontest.PodTemplate("initContainers: [{name: a, image: a, volumeMounts: [{name: tor-run, mountPath: /x}]}]"),
			"set readOnly: true",
		},

		{
			"template: {resources: {limits: {cpu: 1}}, spec: {containers: [{name: tor, resources: {limits: {cpu: 2}}}]}}",
			"keep one of them",
		},
		{"template: {resources: {requests: {cpu: 2}, limits: {cpu: 1}}}", "2 is above the limit of 1"},
		{"template: {resources: {limits: {mem: 1Gi}}}", "unknown resource"},
		{"template: {resources: {limits: {cpu: -1}}}", "is negative"},
		{
			"template: {resources: {limits: {cpu: 0.5}}}",
			`a custom resource cannot hold a fraction here; write it in quotes, as "0.5"`,
		},
		{
			"template: {spec: {volumes: [{name: v, emptyDir: {sizeLimit: 1.5}}]}}",
			"a custom resource cannot hold a fraction here",
		},
		{"template: {metadata: {labels: {a: b c}}}", "template.metadata.labels"},
		{oniontest.PodTemplate("initContainers: [{name: tor, image: a}]"), "another container is called tor"},
		{
			oniontest.PodTemplate("containers: [{name: tor}, {name: tor}]"),
			"containers[1].name: another container is called tor",
		},
		{oniontest.PodTemplate("containers: [{name: a}]"), "an image is required"},
	} {
		t.Run(c.message, func(t *testing.T) {
			oniontest.AssertOnly(t, oniontest.RenderWeb(t,
				oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule, c.template)), "error", c.message)
		})
	}
}

func TestAPortThatTheTemplateListsIsNotRepeated(t *testing.T) {
	t.Parallel()
	result := oniontest.RenderSpec(t, oniontest.TorTemplate("ports: [{name: mine, containerPort: 9035}]"))
	assert.Equal(t, []corev1.ContainerPort{{Name: "mine", ContainerPort: 9035}},
		oniontest.PodOf(t, result).Containers[0].Ports)
	assert.NotNil(t, result.Find("Service", "site-tor-metrics-svc"))
}
