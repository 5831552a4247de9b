package yamltree

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestDecodeAgreesWithKubectl(t *testing.T) {
	const text = `
kind: Pod
metadata:
  creationTimestamp: 2026-01-02T03:04:05Z
  labels: {a: "no", b: 12:30, c: 2026-01-02, d: null, e: !!str 012}
spec:
  hostNetwork: yes
  automountServiceAccountToken: Off
  activeDeadlineSeconds: 9007199254740993
  volumes: [{name: v, emptyDir: {}}, {name: w, secret: {defaultMode: 0400}}]
  containers:
  - name: c
    args: []
    ports: [{containerPort: 0x50}, {containerPort: 1e3}, {containerPort: 8_080}]
    resources: {limits: {cpu: 0.5, memory: 64Mi}, requests: {cpu: "1"}}
    livenessProbe: {tcpSocket: {port: http}}
`
	var got, want corev1.Pod
	require.Empty(t, Decode(mustParse(t, text)[0].Tree, &got))
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &want))
	assert.Equal(t, want, got)
}

func TestDecodeProblems(t *testing.T) {
	for text, want := range map[string]string{
		"imag: hunter2":             `imag: unknown field; did you mean "image"?`,
		"Image: hunter2":            `Image: unknown field; did you mean "image"?`,
		"resources: {cpu: hunter2}": "resources.cpu: unknown field; the fields here are claims, limits, requests",
		"colour: hunter2":           "colour: unknown field; check its spelling and its indentation",
		"image: off": "image: must be a string, but YAML reads it as true or false; " +
			"put it in quotes",
		"args: [a, 012]": "args[1]: must be a string, but YAML reads it as a number; put it in quotes",
		`tty: "yes"`: "tty: must be true or false, but is a string; write true or false, " +
			"without quotes",
		"tty: 1": "tty: must be true or false, but is a number",
		`ports: [{containerPort: "80"}]`: "ports[0].containerPort: must be a number, but is a string; " +
			"remove the quotes",
		"ports: [{containerPort: hunter2}]":    "ports[0].containerPort: must be a number, but is a string",
		"ports: [{containerPort: 80.5}]":       "ports[0].containerPort: must be a whole number",
		"ports: [{containerPort: 4294967376}]": "ports[0].containerPort: is out of range for int32",
		"ports: {containerPort: 80}":           `ports: must be a list, but is a mapping; start each item with "- "`,
		"ports: [80]":                          "ports[0]: must be a mapping, but is a number",
		"resources: {limits: {cpu: hunter2}}":  "resources.limits[cpu]: must be a quantity, such as 250m or 64Mi",
	} {
		var container corev1.Container
		problems := Decode(mustParse(t, "name: kept\n"+text)[0].Tree, &container)
		if assert.Len(t, problems, 1, text) {
			assert.Equal(t, want, problems[0].Path.String()+": "+problems[0].Message)
		}
		assert.Equal(t, "kept", container.Name)
	}
}

func TestDecodeBase64(t *testing.T) {
	var secret corev1.Secret
	problems := Decode(mustParse(t, "data:\n  a: |\n    aHVu\n    dGVy\n  b: hunter2!\n")[0].Tree, &secret)
	assert.Equal(t, "hunter", string(secret.Data["a"]))
	require.Len(t, problems, 1)
	assert.Equal(t, "must be base64", problems[0].Message)
}
