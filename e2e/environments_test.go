//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/e2e/harness"
)

// motoWith returns a Parameter Store of the test's own, with all that a parameters file lists.
func motoWith(t *testing.T, file string) *harness.Moto {
	t.Helper()
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	var parameters []ssmtypes.Parameter
	require.NoError(t, yaml.Unmarshal(text, &parameters))
	moto := harness.StartMoto(t)
	for _, p := range parameters {
		_, err := moto.Client.PutParameter(t.Context(), &ssm.PutParameterInput{Name: p.Name, Type: p.Type, Value: p.Value})
		require.NoError(t, err)
	}
	return moto
}

func TestEachEnvironmentOfTheExampleGetsItsOwnValues(t *testing.T) {
	t.Parallel()
	example := copyExample(t, "environments")
	moto, c := motoWith(t, example.path("parameters.yaml")), harness.StartCluster(t)
	c.InstallCRDs(t)
	harness.StartSealedSecrets(t, c)

	lock := harness.Command{
		Args: []string{harness.PrecastBinary(t), "lock", "--all", "--update"}, Dir: string(example), Env: moto.Env,
	}
	lock.MustRun(t)
	for _, env := range []string{"prod", "staging", "dev"} {
		example.write(t, "envs/"+env+"/cert.pem", harness.SealingKey().Certificate)
		render := renderCommand(t, example, "envs/"+env)
		render.Env = moto.Env
		rendered := render.Quietly(t)
		assert.NotContains(t, rendered, "ref+")
		assert.Empty(t, harness.ObjectsOfKind[corev1.Secret](t, rendered, "Secret"))
		assert.Equal(t, map[string]string{"DB_HOST": "db." + env + ".example.com"},
			harness.ObjectsOfKind[corev1.ConfigMap](t, rendered, "ConfigMap")[0].Data)
		c.Apply(t, rendered)

		shop := map[string]string{"DATABASE_URL": fmt.Sprintf("postgres://shop:demo%%2F%s%%40shop@db.%[1]s.example.com/shop",
			env)}
		if env == "prod" {
			shop["SENTRY_DSN"] = "https://demo@errors.example.com/1"
		}
		requireEntries(t, c, "shop", "shop", shop)
		requireEntries(t, c, "billing", "payments",
			map[string]string{"API_KEY": "demo-" + env + "-key", "ACCOUNT": env + "-account"})
		requireEntries(t, c, "forum", "forum",
			map[string]string{"config.json": `{"smtp":{"password":"demo \"` + env + `\" mail"}}`})
	}
	assert.JSONEq(t, `{"auths": {"registry.example.com": {"username": "shop", "password": "demo-registry-token"}}}`,
		string(harness.Unsealed(t, c, "shop", "registry").Data[corev1.DockerConfigJsonKey]))
}

// requireEntries waits until a Secret has just these entries.
func requireEntries(t *testing.T, c *harness.Cluster, namespace, name string, want map[string]string) {
	t.Helper()
	harness.Eventually(t, func(collect *assert.CollectT) {
		var secret corev1.Secret
		require.NoError(collect, c.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, &secret))
		got := map[string]string{}
		for key, value := range secret.Data {
			got[key] = string(value)
		}
		assert.Equal(collect, want, got)
	})
}
