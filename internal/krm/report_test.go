package krm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/internal/krm"
)

// assertFinds asserts that check finds nothing in the YAML if want is empty, and
// otherwise one error whose field and message start with want.
func assertFinds[T any](t *testing.T, text, want string, check func(*krm.Report, *field.Path, T)) {
	t.Helper()
	var value T
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &value))
	var findings krm.Findings
	check(findings.On(nil), nil, value)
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
		assertFinds(t, text, want, (*krm.Report).CheckResources)
	}
}

func TestPorts(t *testing.T) {
	for number, want := range map[string]string{"0": "a port from 1", "1": "", "65535": "", "65536": "a port from 1"} {
		assertFinds(t, number, want, (*krm.Report).CheckPort)
	}
}
