package api_test

import (
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func TestSchemasOfTorAndOnionBalancedService(t *testing.T) {
	for _, test := range []struct{ kind, sample, from, to, message string }{
		{"tor", "tor/every-port", "httptunnel", "httpTunnel", "'httpTunnel' not allowed"},
		{"tor", "tor/every-port", ", key: alice", "", "missing property 'key'"},
		{"onionbalancedservice", "balanced/two-backends", "backends: 2", "backends: two", "want integer"},
		{"onionbalancedservice", "balanced/two-backends", "nodeSelector", "nodeselector", "'nodeselector' not allowed"},
	} {
		schema, err := jsonschema.NewCompiler().Compile("../schemas/tor.k8s.torproject.org/" + test.kind +
			"_v1alpha2.json")
		require.NoError(t, err)
		validate := func(text string) error {
			const start = "apiVersion: tor."
			_, rest, found := strings.Cut(text, start)
			require.True(t, found)
			var object any
			require.NoError(t, yaml.Unmarshal([]byte(start+rest), &object))
			return schema.Validate(object)
		}
		sample, err := os.ReadFile("../testdata/" + test.sample + "/input.yaml")
		require.NoError(t, err)
		require.NoError(t, validate(string(sample)))
		assert.ErrorContains(t, validate(strings.Replace(string(sample), test.from, test.to, 1)), test.message)
	}
}
