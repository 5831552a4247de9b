package torpod_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func TestTorContainerMergesIntoOurs(t *testing.T) {
	t.Parallel()
	pod := podOf(t, renderSpec(t, torTemplate("image: my/tor, livenessProbe: {periodSeconds: 60}, "+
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
		pod := podOf(t, renderSpec(t, podTemplate("securityContext: "+context)))
		assert.Equal(t, &want, cmp.Or(pod.Containers[0].SecurityContext.RunAsUser, pod.SecurityContext.RunAsUser), context)
	}
}

func TestResourcesReplaceTheDefaults(t *testing.T) {
	t.Parallel()
	const resources = "resources: {requests: {memory: 1Gi}}"
	for _, template := range []string{"template: {" + resources + "}", torTemplate(resources)} {
		got := podOf(t, renderSpec(t, template)).Containers[0].Resources
		assert.Equal(t, "1Gi", got.Requests.Memory().String())
		assert.Empty(t, got.Limits, "the default limit is below this request")
	}
}

func TestProbesHaveRoomUnlessTheTemplateTimesThem(t *testing.T) {
	t.Parallel()
	tor := podOf(t, renderSpec(t, torTemplate("readinessProbe: {timeoutSeconds: 2}"))).Containers[0]
	assert.EqualValues(t, 30, tor.LivenessProbe.TimeoutSeconds)
	assert.EqualValues(t, 2, tor.ReadinessProbe.TimeoutSeconds)
}

func TestStateOnAClaim(t *testing.T) {
	t.Parallel()
	const claim = "volumes: [{name: tor-data, persistentVolumeClaim: {claimName: guards}}]"
	pod := podOf(t, renderSpec(t, podTemplate(claim)))
	data := slices.DeleteFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name != "tor-data" })
	require.Len(t, data, 1)
	assert.Equal(t, "guards", data[0].PersistentVolumeClaim.ClaimName)
	assert.EqualValues(t, 65532, *pod.SecurityContext.FSGroup)

	pod = podOf(t, renderSpec(t, podTemplate(claim+", securityContext: {fsGroup: 7}")))
	assert.EqualValues(t, 7, *pod.SecurityContext.FSGroup)
	assert.Nil(t, podOf(t, renderSpec(t)).SecurityContext)
}

func TestSelectorAndAccountStayOurs(t *testing.T) {
	t.Parallel()
	result := renderWeb(t, site(pin+public, oneRule, "template: {metadata: {labels: {app: mine, team: a}}, "+
		"spec: {serviceAccountName: admin}}"))
	assert.Len(t, result.Findings, 2)
	template := deploymentOf(t, result).Spec.Template
	assert.Equal(t, map[string]string{"app": "site-tor-svc", "controller": "site", "team": "a"}, template.Labels)
	assert.Equal(t, "site-tor-sa", template.Spec.ServiceAccountName)
}

func TestRefusedTemplates(t *testing.T) {
	t.Parallel()
	mountAt := func(path string) string { return torTemplate("volumeMounts: [{name: mine, mountPath: " + path + "}]") }
	sidecar := func(fields string) string { return podTemplate("containers: [{name: a, image: a, " + fields + "}]") }
	for _, c := range []struct{ template, message string }{
		{torTemplate("command: [tor]"), "command: this would bypass"},
		{torTemplate("args: [start, '0']"), "args: this would bypass"},
		{torTemplate("livenessProbe: {tcpSocket: {port: 1}}"), "restarts tor when a key changes"},
		{torTemplate("readinessProbe: {tcpSocket: {port: 1}}"), "waits for tor to bootstrap"},
		{torTemplate("restartPolicy: Never"), "tor must restart"},
		{torTemplate("securityContext: {runAsUser: 0}"), "does not run as root"},
		{torTemplate("securityContext: {privileged: true}"), "needs no privileges"},
		{torTemplate("securityContext: {capabilities: {add: [SYS_ADMIN]}}"), "needs no capabilities"},
		{torTemplate("volumeDevices: [{name: mine, devicePath: /run/tor/log}]"), "cover part of /run/tor"},
		{mountAt("/run/tor"), "cover part of /run/tor"},
		{mountAt("/var/run/tor/service/authorized_clients"), "cover part of /var/run/tor"},
		{mountAt("etc/../etc//precast/config/start.sh"), "cover part of /etc/precast"},
		{podTemplate("volumes: [{name: tor-data, emptyDir: {}}]"), "give it a persistentVolumeClaim"},
		{podTemplate("volumes: [{name: tor-data, persistentVolumeClaim: {claimName: a, readOnly: true}}]"), "not read-only"},
		{podTemplate("volumes: [{name: tor-key, emptyDir: {}}]"), "one of precast's volumes"},
		{sidecar("volumeMounts: [{name: tor-run, mountPath: /x}]"), "set readOnly: true"},
		{
			podTemplate("initContainers: [{name: a, image: a, volumeMounts: [{name: tor-run, mountPath: /x}]}]"),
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
		{podTemplate("initContainers: [{name: tor, image: a}]"), "another container is called tor"},
		{podTemplate("containers: [{name: tor}, {name: tor}]"), "containers[1].name: another container is called tor"},
		{podTemplate("containers: [{name: a}]"), "an image is required"},
	} {
		t.Run(c.message, func(t *testing.T) {
			assertOnly(t, renderWeb(t, site(pin+public, oneRule, c.template)), "error", c.message)
		})
	}
}

func TestAPortThatTheTemplateListsIsNotRepeated(t *testing.T) {
	t.Parallel()
	result := renderSpec(t, torTemplate("ports: [{name: mine, containerPort: 9035}]"))
	assert.Equal(t, []corev1.ContainerPort{{Name: "mine", ContainerPort: 9035}}, podOf(t, result).Containers[0].Ports)
	assert.NotNil(t, result.Find("Service", "site-tor-metrics-svc"))
}
