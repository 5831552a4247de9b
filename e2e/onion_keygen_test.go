//go:build e2e

package e2e

import (
	"encoding/base64"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/testing/secrettest"
)

func hostnameOfKey(t *testing.T, file []byte) string {
	t.Helper()
	return hostnameByTor(t, harness.WriteFiles(t, map[string]string{"hs_ed25519_secret_key": string(file)}))
}

func TestOnionSealedKeyOpensToItsAddress(t *testing.T) {
	t.Parallel()
	dir := harness.WriteFiles(t, map[string]string{"cert.pem": harness.SealingKey().Certificate})
	manifest, address := onionKeygen(t, "--certificate", filepath.Join(dir, "cert.pem"))

	entries := harness.RecoveryUnseal(t, manifest).Data
	assert.Len(t, entries, 5)
	assert.Equal(t, address, hostnameOfKey(t, entries["privateKeyFile"]))
	assert.Empty(t, secrettest.Leak(manifest, string(entries["privateKey"])))
}

func TestOnionKeyInSSMOpensToItsAddress(t *testing.T) {
	t.Parallel()
	m := harness.SharedMoto(t)
	const parameter = "/onion/site/key"
	keygen := harness.Command{
		Args: []string{harness.PrecastBinary(t), "keygen", "-o-", "site", "-n", "web", "--ssm", parameter},
		Env:  m.Env,
	}
	first := keygen.Run(t)
	require.Zero(t, first.ExitCode, first.Stderr)

	second := keygen.Run(t)
	assert.Equal(t, 1, second.ExitCode)
	assert.Empty(t, second.Stdout)
	assert.Contains(t, second.Stderr, "exists already, and may be a service's only key; to keep that address")

	sealed := renderSealed(t, m, first.Stdout).MustRun(t)
	file := harness.RecoveryUnseal(t, sealed).Data["privateKeyFile"]
	address := hostnameOfKey(t, file)
	assert.Equal(t, address, harness.ParseManifests(t, sealed)[0].GetAnnotations()[api.OnionAddressAnnotation])
	assert.Contains(t, first.Stderr, address)
	assert.Empty(t, secrettest.Leak(first.Stdout+first.Stderr+sealed, string(file[32:])))

	stored, err := m.Client.GetParameter(t.Context(),
		&ssm.GetParameterInput{Name: new(parameter), WithDecryption: new(true)})
	require.NoError(t, err)
	assert.Equal(t, ssmtypes.ParameterTypeSecureString, stored.Parameter.Type)
	assert.Equal(t, base64.StdEncoding.EncodeToString(file), *stored.Parameter.Value)

	// The way to move a key from a cluster into Parameter Store.
	moved := harness.Command{Args: []string{
		harness.PrecastBinary(t), "keygen", "-o-", "site", "--import", "-", "--ssm",
		parameter + "-copy",
	}, Env: m.Env, Stdin: string(file)}
	assert.Contains(t, moved.MustRun(t), address)
	assert.Contains(t, moved.MustRun(t), address, "a parameter that holds this very key is no obstacle")
}
