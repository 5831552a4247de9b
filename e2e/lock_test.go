//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
)

const lockedSettings = `apiVersion: precast.dev/v1alpha1
kind: Precast
spec:
  ssm: {lockFile: precast.lock}
  sealing: {certificateFile: cert.pem, seed: /locked/seed}
`

const lockedSecret = `apiVersion: v1
kind: Secret
metadata:
  name: db
  namespace: shop
  annotations: {aws-ssm/aws-param-name: /locked/config/, aws-ssm/aws-param-type: Directory}
stringData:
  parameter: ref+awsssm://locked/key
  field: ref+awssecrets://locked/db#/password
  binary: ref+awssecrets://locked/keystore
  late: ref+awssecrets://locked/late?default=none
`

func TestALockHoldsBothStoresOfMoto(t *testing.T) {
	t.Parallel()
	moto, dir := harness.SharedMoto(t), folder(t.TempDir())
	options := moto.Client.Options()
	secrets := secretsmanager.New(secretsmanager.Options{
		BaseEndpoint: options.BaseEndpoint, Region: options.Region, Credentials: options.Credentials,
	})
	create := func(name string, text *string, binary []byte) {
		input := secretsmanager.CreateSecretInput{Name: &name, SecretString: text, SecretBinary: binary}
		_, err := secrets.CreateSecret(t.Context(), &input)
		require.NoError(t, err)
	}
	dir.write(t, "precast.yaml", lockedSettings)
	dir.write(t, "cert.pem", harness.SealingKey().Certificate)
	dir.write(t, "db.yaml", lockedSecret)
	precast := func(args ...string) harness.Command {
		return harness.Command{Dir: string(dir), Env: moto.Env, Args: append([]string{harness.PrecastBinary(t)}, args...)}
	}
	values := func() map[string]string {
		values := map[string]string{}
		for key, value := range harness.RecoveryUnseal(t, precast("render", "db.yaml").Quietly(t)).Data {
			values[key] = string(value)
		}
		return values
	}
	moto.Put(t, "/locked/seed", strings.Repeat("seed", 8))
	moto.Put(t, "/locked/key", "old")
	moto.Put(t, "/locked/config/host", "old")
	create("locked/db", aws.String(`{"password": "old"}`), nil)
	create("locked/keystore", nil, []byte{0, 0xff})
	precast("lock", "db.yaml").Quietly(t)

	moto.Put(t, "/locked/key", "new")
	moto.Put(t, "/locked/config/host", "new")
	moto.Put(t, "/locked/config/port", "new")
	create("locked/late", aws.String("new"), nil)
	_, err := secrets.PutSecretValue(t.Context(), &secretsmanager.PutSecretValueInput{
		SecretId: aws.String("locked/db"), SecretString: aws.String(`{"password": "new"}`),
	})
	require.NoError(t, err)
	assert.Equal(t,
		map[string]string{"parameter": "old", "host": "old", "field": "old", "binary": "\x00\xff", "late": "none"}, values())
	assert.Equal(t, 3, precast("lock", "--check", "db.yaml").Run(t).ExitCode)

	precast("lock", "--update", "db.yaml").Quietly(t)
	assert.Equal(t, map[string]string{
		"parameter": "new", "host": "new", "port": "new", "field": "new", "binary": "\x00\xff", "late": "new",
	}, values())

	_, err = moto.Client.DeleteParameter(t.Context(), &ssm.DeleteParameterInput{Name: aws.String("/locked/config/port")})
	require.NoError(t, err)
	moto.Put(t, "/locked/config/port", "another")
	assert.Contains(t, precast("render", "db.yaml").MustFail(t), "was deleted and made again")
}
