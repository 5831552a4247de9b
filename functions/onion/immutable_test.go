package onion_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/testing/rendertest"
)

var otherClientKey = strings.Repeat("A", len(clientKey))

func renderWithAlice(t *testing.T, alice string) rendertest.Result {
	t.Helper()
	return render(t, site(pin+private, oneRule, "authorizedClients: [{name: bob}, {name: alice}]"), alice)
}

func plainAlice(key, fields string) string {
	return secret("alice", "", fields+"stringData: {publicKey: '"+key+"', privateKey: hers}")
}

func TestANewKeyInAnImmutableSecretReplacesThePod(t *testing.T) {
	for form, alice := range map[string]func(key string) string{
		"plain": func(key string) string { return plainAlice(key, "immutable: true\n") },
		"SOPS":  func(key string) string { return plainAlice("ENC["+key+"]", "immutable: true\nsops: {}\n") },
		"sealed": func(key string) string {
			return sealedSecret("alice", "", "template: {immutable: true}, encryptedData: {publicKey: "+key+"}")
		},
	} {
		t.Run(form, func(t *testing.T) {
			result := renderWithAlice(t, alice(clientKey))
			pod := deploymentOf(t, result).Spec.Template
			assert.NotEqual(t, pod, deploymentOf(t, renderWithAlice(t, alice(otherClientKey))).Spec.Template)
			assert.Equal(t, result.Output, rendertest.Render(t, result.Output, "strict: true").Output)
			if form != "plain" {
				assertOnly(t, result, "note", "the Secret alice is immutable")
				assert.Nil(t, result.Find("Secret", "site-tor-clients"))
			}
		})
	}
}

func TestAPlainImmutableKeyIsMountedFromAMutableCopy(t *testing.T) {
	result := renderWithAlice(t, plainAlice(clientKey, "immutable: true\n"))
	require.Empty(t, result.Messages)
	copies := rendertest.Get[corev1.Secret](t, result, "Secret", "site-tor-clients")
	assert.Equal(t, map[string][]byte{"1": []byte(clientKey)}, copies.Data)
	assert.Nil(t, copies.Immutable)
	assert.Equal(t, []string{"bob/authKey", "bob/publicKey", "site-tor-clients/1"}, mountedEntries(podOf(t, result))[1:])
}

func TestANewKeyInAMutableSecretIsLeftToTheProbe(t *testing.T) {
	before, after := renderWithAlice(t, plainAlice(clientKey, "")), renderWithAlice(t, plainAlice(otherClientKey, ""))
	assert.Equal(t, deploymentOf(t, before), deploymentOf(t, after))
	assert.Nil(t, before.Find("Secret", "site-tor-clients"))
}

func TestAnImmutableKeyFromAParameterReachesNoHash(t *testing.T) {
	certificate, err := os.ReadFile("../../examples/onion/cert.pem")
	require.NoError(t, err)
	files := []rendertest.File{{Path: "cert.pem", Text: string(certificate)}, {Path: "parameters.yaml", Text: `
- {Name: /seed, Type: SecureString, Value: a-seed-that-is-long-enough-for-a-test}
- {Name: /alice, Type: SecureString, Value: ` + clientKey + "}\n"}}
	const settings = "ssm: {parametersFile: parameters.yaml}\nsealing: {certificateFile: cert.pem, seed: /seed}"

	input := stream(backend, site(pin+private, oneRule, listsAlice), plainAlice("ref+awsssm://alice", "immutable: true\n"))
	first := rendertest.Render(t, input, settings, files...)
	assertOnly(t, first, "note", "the Secret alice is immutable")
	assert.NotContains(t, first.Output, "clients-hash")
	assert.Nil(t, first.Find("Secret", "site-tor-clients"))
	assert.Equal(t, first.Output, rendertest.Render(t, first.Output, settings, files...).Output)
}
