package egress_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	bootstrapv3 "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	_ "github.com/envoyproxy/go-control-plane/envoy/extensions/access_loggers/stream/v3" // for protojson to know the type
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/internal/testing/rendertest"
)

// TestMain seeds the property tests. -rapid.seed=0 picks a seed at random.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// externalService returns a parent whose spec has the given fields, and a
// dnsName and a port unless those are among them.
func externalService(name string, fields ...string) string {
	spec := "  " + strings.Join(fields, "\n  ") + "\n"
	if !strings.Contains(spec, "dnsName:") {
		spec += "  dnsName: api.example.com\n"
	}
	if !strings.Contains(spec, "ports:") {
		spec += "  ports: [{port: 443}]\n"
	}
	return "---\napiVersion: egress.monzo.com/v1\nkind: ExternalService\nmetadata:\n  name: " + name + "\nspec:\n" + spec
}

// mustRender renders input, which must have no error.
func mustRender(t *testing.T, input, settings string) rendertest.Result {
	t.Helper()
	result := rendertest.Render(t, input, settings)
	require.False(t, result.Failed, result.Messages)
	return result
}

// requireFinding requires exactly one finding, which contains want, or none if want is empty.
func requireFinding(t *testing.T, result rendertest.Result, want string) {
	t.Helper()
	if want == "" {
		require.Empty(t, result.Messages)
		return
	}
	require.Len(t, result.Findings, 1, result.Messages)
	finding := result.Findings[0]
	require.Contains(t, string(finding.Severity)+": "+finding.Field+": "+finding.Message, want)
}

func envoyYAML(t *testing.T, result rendertest.Result, name string) string {
	t.Helper()
	return rendertest.Get[corev1.ConfigMap](t, result, "ConfigMap", name).Data["envoy.yaml"]
}

// parseBootstrap is strict: it refuses an unknown or repeated field, at any depth.
func parseBootstrap(t require.TestingT, text string) *bootstrapv3.Bootstrap {
	json, err := yaml.YAMLToJSONStrict([]byte(text))
	require.NoError(t, err)
	var bootstrap bootstrapv3.Bootstrap
	require.NoError(t, protojson.Unmarshal(json, &bootstrap))
	return &bootstrap
}

func toYAML(t require.TestingT, value any) string {
	text, err := yaml.Marshal(value)
	require.NoError(t, err)
	return string(text)
}
