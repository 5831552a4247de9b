package kubecheck_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/functions/internal/kubecheck"
	"github.com/precast-krm/precast/internal/krm"
)

// assertFinds asserts that check finds nothing in the YAML if want is empty, and
// otherwise one error whose field and message start with want.
func assertFinds[T any](t *testing.T, text, want string, check func(*krm.Report, *field.Path, *T)) {
	t.Helper()
	var value T
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &value))
	var findings krm.Findings
	check(findings.On(nil), nil, &value)
	found := findings.Sorted()
	if want == "" {
		assert.Empty(t, found, text)
	} else if assert.Len(t, found, 1, text) {
		assert.Contains(t, found[0].String(), "error: "+want, text)
	}
}

func TestResources(t *testing.T) {
	for text, want := range map[string]string{
		"{requests: {cpu: 1, ephemeral-storage: 1Gi}, limits: {cpu: 1000m}}": "",
		"limits: {example.com/gpu: 2, hugepages-2Mi: 4Mi, memory: 1Gi}":      "",
		"requests: {kubernetes.io/own: 100m}":                                "",

		"{requests: {cpu: 2}, limits: {cpu: 1}}": "requests[cpu]: 2 is above the limit of 1",
		"limits: {mem: 1Gi}":                     "limits[mem]: unknown resource",
		"limits: {cpu: -1}":                      "limits[cpu]: is negative",
		"limits: {memory: 10P}":                  "limits[memory]: is too large",
	} {
		assertFinds(t, text, want, kubecheck.Resources)
	}
}

func checkPod(report *krm.Report, path *field.Path, pod *corev1.PodSpec) {
	kubecheck.Pod(report, path, pod, "added")
}

func TestPod(t *testing.T) {
	const a = "{name: a, image: a}"
	for text, want := range map[string]string{
		"{restartPolicy: Always, volumes: [{name: a}], containers: [" + a + "]}": "",
		"{initContainers: [" + a + "], containers: [" + a + "]}":                 `containers[0].name: the name "a" is rep`,

		"restartPolicy: Never":             "restartPolicy: a Deployment's pods cannot have this",
		"activeDeadlineSeconds: 1":         "activeDeadlineSeconds: a Deployment's pods cannot have this",
		"ephemeralContainers: [{name: a}]": "ephemeralContainers: a Deployment's pods cannot have this",
		"volumes: [{name: a}, {name: a}]":  `volumes[1].name: the name "a" is repeated`,
		"volumes: [{name: A}]":             `volumes[0].name: "A" is not a valid name`,
		"initContainers: [{name: a}]":      "initContainers[0].image: an image is required",
	} {
		assertFinds(t, text, want, checkPod)
	}
}

func TestContainer(t *testing.T) {
	const mount = "{name: added, mountPath: /a}"
	for fields, want := range map[string]string{
		"volumeMounts: [" + mount + "]": "",

		"volumeMounts: [{name: b, mountPath: /a}]":    `volumeMounts[0].name: the pod has no volume "b"; use one of added`,
		"volumeMounts: [{name: added}]":               "volumeMounts[0].mountPath: a path that no other mount has",
		"volumeMounts: [" + mount + "," + mount + "]": "volumeMounts[1].mountPath: a path that no other mount has",
		"resources: {limits: {cpu: -1}}":              "resources.limits[cpu]: is negative",
	} {
		if want != "" {
			want = "containers[0]." + want
		}
		assertFinds(t, "containers: [{name: a, image: a, "+fields+"}]", want, checkPod)
	}
}
