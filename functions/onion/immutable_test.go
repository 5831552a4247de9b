package onion_test

import (
	"fmt"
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

// renderSealing renders input with a seed, and alice's key in a parameter.
func renderSealing(t *testing.T, input, seed, key string) rendertest.Result {
	t.Helper()
	certificate, err := os.ReadFile("../../examples/onion/cert.pem")
	require.NoError(t, err)
	parameters := fmt.Sprintf("[{Name: /seed, Value: %s}, {Name: /alice, Value: %s}]", strings.Repeat(seed, 32), key)
	return rendertest.Render(t, input,
		"ssm: {parametersFile: parameters.yaml}\nsealing: {certificateFile: cert.pem, seed: /seed}",
		rendertest.File{Path: "cert.pem", Text: string(certificate)},
		rendertest.File{Path: "parameters.yaml", Text: parameters})
}

func TestANewKeyInAParameterReplacesThePod(t *testing.T) {
	for _, annotation := range []string{"", `precast.dev/roll: "true"`} {
		input := stream(backend, site(pin+private, oneRule, listsAlice),
			secret("alice", annotation, "immutable: true\nstringData: {publicKey: 'ref+awsssm://alice'}"))
		result := renderSealing(t, input, "a", clientKey)
		pod := deploymentOf(t, result).Spec.Template
		assert.NotEqual(t, pod, deploymentOf(t, renderSealing(t, input, "a", otherClientKey)).Spec.Template)
		assert.NotEqual(t, pod, deploymentOf(t, renderSealing(t, input, "b", clientKey)).Spec.Template,
			"what the pod shows of the key must depend on the seed")
		assert.Equal(t, result.Output, renderSealing(t, result.Output, "a", clientKey).Output)
		assert.Nil(t, result.Find("Secret", "site-tor-clients"))
		if annotation == "" {
			assertOnly(t, result, "note", "the Secret alice is immutable")
		} else {
			assert.Empty(t, result.Messages)
			assert.Regexp(t, `^alice-\w{10}/publicKey$`, mountedEntries(pod.Spec)[2])
		}
	}
}
