package onion_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/testing/rendertest"
)

var otherClientKey = strings.Repeat("A", len(clientKey))

func renderWithAlice(t *testing.T, alice string) rendertest.Result {
	t.Helper()
	return renderWeb(t, site(pin+private, oneRule, "authorizedClients: [{name: bob}, {name: alice}]"), alice)
}

func plainAlice(key, fields string) string {
	return secret("alice", "", fields+"stringData: {publicKey: '"+key+"', privateKey: hers}")
}

func TestANewKeyInAMutableSecretIsLeftToTheProbe(t *testing.T) {
	before, after := renderWithAlice(t, plainAlice(clientKey, "")), renderWithAlice(t, plainAlice(otherClientKey, ""))
	assert.Equal(t, deploymentOf(t, before), deploymentOf(t, after))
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

func TestAnImmutableClientIsAnError(t *testing.T) {
	for form, alice := range map[string]string{
		"plain":  plainAlice(clientKey, "immutable: true\n"),
		"SOPS":   plainAlice("ENC[a]", "immutable: true\nsops: {}\n"),
		"sealed": sealedSecret("alice", "", "template: {immutable: true}, encryptedData: {publicKey: AgA=}"),
	} {
		t.Run(form, func(t *testing.T) {
			assertOnly(t, renderWeb(t, site(pin+private, oneRule, listsAlice), alice), "error", "is immutable")
		})
	}
}

func TestAnImmutableClientMayRoll(t *testing.T) {
	input := stream(backend, site(pin+private, oneRule, listsAlice),
		secret("alice", `precast.dev/roll: "true"`, "immutable: true\nstringData: {publicKey: 'ref+awsssm://alice'}"))
	result := renderSealing(t, input, "a", clientKey)
	require.Empty(t, result.Messages)
	pod := deploymentOf(t, result).Spec.Template
	assert.Regexp(t, `^alice-\w{10}/publicKey$`, mountedEntries(pod.Spec)[2])
	assert.NotEqual(t, pod, deploymentOf(t, renderSealing(t, input, "a", otherClientKey)).Spec.Template)
	assert.Equal(t, result.Output, renderSealing(t, result.Output, "a", clientKey).Output)
}
