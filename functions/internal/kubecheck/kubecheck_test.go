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

		"{requests: {cpu: 2}, limits: {cpu: 1}}":       "requests[cpu]: 2 is above the limit of 1",
		"limits: {mem: 1Gi}":                           "limits[mem]: unknown resource",
		"limits: {requests.example.com/gpu: 1}":        "limits[requests.example.com/gpu]: unknown resource",
		"limits: {hugepages-big: 1}":                   "limits[hugepages-big]: unknown resource",
		"limits: {cpu: -1}":                            "limits[cpu]: is negative",
		"limits: {memory: 10P}":                        "limits[memory]: is too large",
		"limits: {a.io/gpu: 500m}":                     "limits[a.io/gpu]: this resource comes in whole units",
		"requests: {a.io/gpu: 1}":                      "requests[a.io/gpu]: this resource cannot be overcommitted",
		"{requests: {a.io/b: 1}, limits: {a.io/b: 2}}": "requests[a.io/b]: this resource cannot be overcommitted",
		"limits: {hugepages-2Mi: 3Mi, cpu: 1}":         "limits[hugepages-2Mi]: is not a whole number of pages",
		"limits: {hugepages-2Mi: 2Mi}":                 "limits[hugepages-2Mi]: huge pages cannot stand alone",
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
		"nodeSelector: {a: b c}":           "nodeSelector: Invalid value",
		"volumes: [{name: a}, {name: a}]":  `volumes[1].name: the name "a" is repeated`,
		"volumes: [{name: A}]":             `volumes[0].name: "A" is not a valid name`,
		"initContainers: [{name: a}]":      "initContainers[0].image: an image is required",

		"containers: [{name: a, image: 'a '}]": "containers[0].image: an image is required, without white space",
	} {
		assertFinds(t, text, want, checkPod)
	}
}

func TestContainer(t *testing.T) {
	const mount, port = "{name: added, mountPath: /a}", "{name: a, containerPort: 1}"
	for fields, want := range map[string]string{
		"ports: [{containerPort: 1}, {containerPort: 65535}]": "",
		"volumeMounts: [" + mount + "]":                       "",

		"imagePullPolicy: always":                     "imagePullPolicy: unknown policy",
		"env: [{name: a=b}]":                          "env[0].name: a name of printable ASCII",
		"env: [{name: a, value: a, valueFrom: {}}]":   "env[0]: there is both a value and a valueFrom",
		"ports: [{containerPort: 65536}]":             "ports[0].containerPort: a port from 1 to 65535",
		"ports: [{name: A, containerPort: 1}]":        `ports[0].name: "A" is repeated or invalid`,
		"ports: [" + port + "," + port + "]":          `ports[1].name: "a" is repeated or invalid`,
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
