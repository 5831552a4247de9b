//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/testing/rendertest"
	"github.com/precast-krm/precast/internal/testing/specgen"
)

func TestEgressGoldenCasesAreAccepted(t *testing.T) {
	t.Parallel()
	c := harness.SharedCluster(t)
	files, err := filepath.Glob(harness.RepoPath("testdata/egress/*/expected.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		manifests, err := os.ReadFile(file)
		require.NoError(t, err)
		requireGatewaysAccepted(t, c, string(manifests))
	}
}

func TestEgressExampleIsAccepted(t *testing.T) {
	t.Parallel()
	c := harness.SharedCluster(t)
	manifests := harness.MustRun(t, harness.PrecastBinary(t), "render", "--strict", harness.RepoPath("examples/egress"))
	requireValid(t, c, manifests)
}

func TestEgressGeneratedGatewaysAreAccepted(t *testing.T) {
	t.Parallel()
	const batches, batchSize = 15, 20
	c := harness.SharedCluster(t)
	for seed := range batches {
		var input string
		for _, parent := range specgen.ExternalServices(batchSize, batchSize).Example(seed) {
			input += "---\n" + marshalYAML(t, parent)
		}
		spec := settings.PrecastSpec{Egress: specgen.EgressSettings().Example(seed)}
		spec.StatusWriter.Enabled = new(seed%5 != 0)
		result := rendertest.Render(t, input, marshalYAML(t, spec))
		require.False(t, result.Failed, result.Messages)
		requireGatewaysAccepted(t, c, result.Output)
	}
}

// requireGatewaysAccepted requires valid objects, and pods that the restricted level admits.
func requireGatewaysAccepted(t *testing.T, c *harness.Cluster, manifests string) {
	t.Helper()
	requireValid(t, c, manifests)
	c.RequireRestrictedPods(t, manifests)
}

// requireValid has the API server validate each object strictly, and store none.
func requireValid(t *testing.T, c *harness.Cluster, manifests string) {
	t.Helper()
	namespaces := map[string]bool{"": true}
	for _, object := range harness.ParseManifests(t, manifests) {
		if namespace := object.GetNamespace(); !namespaces[namespace] {
			namespaces[namespace] = true
			c.EnsureNamespace(t, namespace)
		}
		assert.NoError(t, validate(t, c, object))
	}
}

func validate(t *testing.T, c *harness.Cluster, object client.Object) error {
	t.Helper()
	// A name is looked up only once the object has proved valid.
	return client.IgnoreAlreadyExists(c.Client.Create(t.Context(), object, client.DryRunAll,
		client.FieldValidation("Strict")))
}

func marshalYAML(t *testing.T, value any) string {
	t.Helper()
	text, err := yaml.Marshal(value)
	require.NoError(t, err)
	return string(text)
}
