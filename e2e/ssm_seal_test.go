//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/testing/secrettest"
)

const ssmSeed = "/precast/seal-seed"

// renderSealed is `precast render -` against moto, sealing for [harness.SealingKey].
func renderSealed(tb testing.TB, m *harness.Moto, input string) harness.Command {
	tb.Helper()
	m.Put(tb, ssmSeed, strings.Repeat("seed", 8))
	return harness.Command{
		Args: []string{harness.PrecastBinary(tb), "render", "--strict", "-"}, Stdin: input, Env: m.Env,
		Dir: harness.WriteFiles(tb, map[string]string{
			"cert.pem": harness.SealingKey().Certificate,
			"precast.yaml": `{apiVersion: precast.dev/v1alpha1, kind: Precast, metadata: {name: precast},
				spec: {sealing: {certificateFile: cert.pem, seed: ` + ssmSeed + `}}}`,
		}),
	}
}

func secretManifest(metadata, rest string) string {
	return "---\napiVersion: v1\nkind: Secret\nmetadata: {" + metadata + "}\n" + rest + "\n"
}

func entriesOf(secret corev1.Secret) map[string]string {
	entries := map[string]string{}
	for key, value := range secret.Data {
		entries[key] = string(value)
	}
	return entries
}

func TestSSMValueComesOutOfKubeseal(t *testing.T) {
	t.Parallel()
	const value = " p@ss \"wörd\" 🔑\r\n\tsecond line: 012\n"
	m := harness.SharedMoto(t)
	m.Put(t, "/kubeseal/password", value)

	rendered := renderSealed(t, m, secretManifest(
		"name: db, namespace: shop, annotations: {aws-ssm/aws-param-name: /kubeseal/password, "+
			"aws-ssm/aws-param-type: SecureString}",
		"stringData: {password: 'ref+awsssm://kubeseal/password'}")).Run(t)
	require.Zero(t, rendered.ExitCode, rendered.Stderr)
	assert.Empty(t, rendered.Stderr)
	assert.Empty(t, secrettest.Leak(rendered.Stdout, value))
	assert.Equal(t, map[string]string{"SecureString": value, "password": value},
		entriesOf(harness.RecoveryUnseal(t, rendered.Stdout)))
}

func TestSSMSpellingsAgainstMoto(t *testing.T) {
	t.Parallel()
	m := harness.SharedMoto(t)
	for _, value := range []string{"first", "second", "third"} {
		m.Put(t, "/spellings/key", value)
	}
	_, err := m.Client.LabelParameterVersion(t.Context(), &ssm.LabelParameterVersionInput{
		Name: aws.String("/spellings/key"), ParameterVersion: aws.Int64(2), Labels: []string{"stable"},
	})
	require.NoError(t, err)
	want := map[string]string{"latest": "third", "version": "first", "label": "second", "role": "third"}
	for i := range 20 { // moto ends a multiple of ten with an empty page
		m.Put(t, fmt.Sprintf("/spellings/all/deep/k%d", i), fmt.Sprint(i))
		want[fmt.Sprint("k", i)] = fmt.Sprint(i)
	}

	output := renderSealed(t, m, secretManifest(
		"name: all, namespace: shop, annotations: {aws-ssm/aws-param-name: /spellings/all/, "+
			"aws-ssm/aws-param-type: Directory}",
		`stringData:
  latest: ref+awsssm://spellings#/key
  version: ref+awsssm://spellings/key?version=1
  label: ref+awsssm://spellings/key?label=stable
  role: ref+awsssm://spellings/key?role_arn=arn:aws:iam::123456789012:role/reader`)).MustRun(t)
	assert.Equal(t, want, entriesOf(harness.RecoveryUnseal(t, output)))

	missing := renderSealed(t, m,
		secretManifest("name: gone, namespace: shop", "stringData: {k: 'ref+awsssm://spellings/key?version=9'}")).Run(t)
	assert.Equal(t, 1, missing.ExitCode)
	assert.Empty(t, missing.Stdout)
	assert.Contains(t, missing.Stderr,
		"Secret shop/gone: stringData[k]: parameter /spellings/key does not exist in eu-west-1 with the version or label 9")
}

func TestSSMCallCountsAgainstMoto(t *testing.T) {
	t.Parallel()
	m := harness.StartMoto(t)
	for i := range 1000 {
		m.Put(t, fmt.Sprint("/count/p", i), "value")
	}
	for _, c := range []struct{ secrets, parameters, calls int }{{800, 50, 5}, {1000, 1000, 100}} {
		var input strings.Builder
		for i := range c.secrets {
			input.WriteString(secretManifest(fmt.Sprintf("name: s%d, namespace: shop", i),
				fmt.Sprintf("stringData: {k: 'ref+awsssm://count/p%d'}", i%c.parameters)))
		}
		render := renderSealed(t, m, input.String())
		before := m.Requests()
		assert.Equal(t, c.secrets, strings.Count(render.MustRun(t), "kind: SealedSecret"))
		assert.Equal(t, c.calls+1, m.Requests()-before, "calls for %d parameters and the seed", c.parameters)
	}
}

func TestSSMControllerUnsealsEveryScope(t *testing.T) {
	t.Parallel()
	c, m := harness.UnsealingCluster(t), harness.SharedMoto(t)
	home, elsewhere := c.NewNamespace(t), c.NewNamespace(t)
	binary := make([]byte, 256)
	for i := range binary {
		binary[i] = byte(i)
	}
	texts := map[string]string{"lines": "one\n  two\r\n\nthree\n", "unicode": "pässwörd 密码 🔑", "template": "{{ .lines }}"}
	for name, value := range texts {
		m.Put(t, "/scopes/"+name, value)
	}
	m.Put(t, "/scopes/binary", base64.StdEncoding.EncodeToString(binary))
	m.Put(t, "/scopes/json", `{"empty": ""}`)
	want := map[string]string{"binary": string(binary), "empty": "", "blank": "", "literal": "\x00\xff"}
	maps.Copy(want, texts)
	const body = `type: example.com/custom
immutable: true
data: {literal: AP8=, blank: ""}
stringData:
  lines: ref+awsssm://scopes/lines
  unicode: ref+awsssm://scopes/unicode
  template: ref+awsssm://scopes/template
  binary: ref+awsssm://scopes/binary?decode=base64
  empty: ref+awsssm://scopes/json?mode=singleparam#/empty`

	for _, tc := range []struct{ scope, annotation, namespace, name string }{
		{"strict", "", home, "strict"},
		{"namespace-wide", `sealedsecrets.bitnami.com/namespace-wide: "true"`, home, "renamed"},
		{"cluster-wide", `sealedsecrets.bitnami.com/cluster-wide: "true"`, elsewhere, "moved"},
	} {
		metadata := fmt.Sprintf("name: %s, namespace: %s, labels: {team: shop}, annotations: {note: kept, %s}", tc.scope,
			home, tc.annotation)
		sealed := harness.ParseManifests(t, renderSealed(t, m, secretManifest(metadata, body)).MustRun(t))
		require.Len(t, sealed, 1)
		sealed[0].SetNamespace(tc.namespace)
		sealed[0].SetName(tc.name)
		manifest, err := sealed[0].MarshalJSON()
		require.NoError(t, err)
		c.Apply(t, string(manifest))

		secret := harness.Unsealed(t, c, tc.namespace, tc.name)
		assert.Equal(t, want, entriesOf(secret), tc.scope)
		assert.Equal(t, corev1.SecretType("example.com/custom"), secret.Type)
		assert.Equal(t, aws.Bool(true), secret.Immutable)
		assert.Equal(t, map[string]string{"team": "shop"}, secret.Labels)
		assert.Equal(t, "kept", secret.Annotations["note"])
	}
}
