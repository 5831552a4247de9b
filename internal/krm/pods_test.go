package krm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/yamltree"
)

const customWorkload = `apiVersion: example.com/v1
kind: Fleet
metadata: {name: f, namespace: web}
spec:
  limits: {containers: 3}
  names: {containers: [a, b]}
  roles:
  - pod:
      imagePullSecrets: [{name: pull}]
      initContainers:
      - {name: init, image: i, envFrom: [{secretRef: {name: a}}, {configMapRef: {name: b}}]}
      containers:
      - name: main
        image: m
        env: [{name: A, value: x}, {name: B, valueFrom: {secretKeyRef: {name: c, key: k}}}]
        volumeMounts: [{name: mounted}]
      volumes:
      - {name: mounted, projected: {sources: [{secret: {name: d}}, {configMap: {name: e}}]}}
      - {name: idle, secret: {secretName: f}}
  - manifest:
      metadata: {namespace: other}
      spec: {containers: [{name: far, envFrom: [{secretRef: {name: g}}]}]}
`

func namesOf(uses []Use) (names []string) {
	for _, use := range uses {
		names = append(names, use.String())
	}
	return names
}

func TestPodSpecsAreFoundByTheirShape(t *testing.T) {
	documents, err := new(yamltree.Parser).Parse([]byte(customWorkload))
	require.NoError(t, err)
	specs := NewObject(documents[0], "").PodSpecs()
	require.Len(t, specs, 2)
	assert.ElementsMatch(t, []string{
		"Secret web/pull", "Secret web/a", "ConfigMap web/b", "Secret web/c", "Secret web/d", "ConfigMap web/e",
		"Secret web/f",
	}, namesOf(specs[0].Uses()))
	assert.Equal(t, []string{"Secret other/g"}, namesOf(specs[1].Uses()))

	containers := specs[0].Containers()
	require.Len(t, containers, 2)
	assert.Equal(t, "init", containers[0].Name)
	assert.Equal(t, "m", containers[1].Image)
	assert.Equal(t, []string{"Secret web/c", "Secret web/d", "ConfigMap web/e"}, namesOf(containers[1].Uses))
}
