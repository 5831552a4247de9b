package service_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

var alice = secret("alice", "", "stringData: {publicKey: "+clientKey+"}")

func TestAPinnedServiceWithoutClientsMustSayThatItIsPublic(t *testing.T) {
	t.Parallel()
	for place, objects := range map[string][]string{
		"the service":      {site(pin, oneRule)},
		"its Secret":       {site("", oneRule), secret(keyName, pin, keyData)},
		"its SealedSecret": {site("", oneRule), sealedSecret(keyName, pin, sealedKey)},
		"an encrypted pin": {
			site("", oneRule), secret(keyName, `precast.dev/onion-address: "${PIN}"`, keyData),
		},
	} {
		t.Run(place, func(t *testing.T) {
			assertOnly(t, renderWeb(t, objects...), "error", "add this annotation: "+markPublic)
		})
	}
	assert.Equal(t, "false", deploymentOf(t, renderSpec(t)).Annotations[api.PrivateAnnotation])
	assert.Empty(t, renderWeb(t, site("", oneRule), secret(keyName, "", keyData)).Messages, "as tor-controller takes it")
}

func TestOnlyAListThatNoAnnotationGuardsGetsANote(t *testing.T) {
	t.Parallel()
	plainKey := secret(keyName, "", keyData)
	assertOnly(t, renderWeb(t, site("", oneRule, listsAlice), plainKey, alice), "note", markPrivate)
	for _, annotation := range []string{pin, markPrivate} {
		result := renderWeb(t, site(annotation, oneRule, listsAlice), plainKey, alice)
		assert.Empty(t, result.Messages)
		assert.NotContains(t, deploymentOf(t, result).Annotations, api.PrivateAnnotation)
	}
}

func TestOnlyPublicClientEntriesAreMounted(t *testing.T) {
	t.Parallel()
	result := renderWeb(t,
		site(pin+private, oneRule, "authorizedClients: [{name: alice}, {name: bob, key: laptop}, {name: absent}]"),
		secret("alice", "", "stringData: {publicKey: "+clientKey+", privateKey: not even a key}"),
		sealedSecret("bob", "", "encryptedData: {laptop: AgA=, privateKey: AgA=}"))
	assertOnly(t, result, "warning", "spec.authorizedClients[2].name: Secret absent is not in the input")
	pod := podOf(t, result)
	assert.Equal(t,
		[]string{
			"site-tor-secret/privateKeyFile", "alice/authKey", "alice/publicKey", "bob/laptop", "absent/authKey",
			"absent/publicKey",
		},
		mountedEntries(pod))
	assert.Equal(t, "3", pod.Containers[0].Args[1], "the script must insist on every client")
}

func TestBadClients(t *testing.T) {
	t.Parallel()
	withAlice := func(body string) []string { return []string{site(pin, oneRule, listsAlice), secret("alice", "", body)} }
	for name, c := range map[string]struct {
		objects []string
		message string
	}{
		"an empty list": {[]string{site(pin, oneRule, "authorizedClients: []")}, "the list is empty"},
		"a list commented out": {
			[]string{site(pin, oneRule, "authorizedClients:", "# - name: alice")},
			"the list is empty",
		},
		"private with no list": {[]string{site(pin+private, oneRule)}, "precast.dev/private is set"},
		"private with no client": {
			[]string{site(pin+private, oneRule, "authorizedClients: []")},
			"precast.dev/private is set",
		},
		"public with clients":       {[]string{site(pin+public, oneRule, listsAlice), alice}, `"false" would let`},
		"public with an empty list": {[]string{site(pin+public, oneRule, "authorizedClients: []")}, "the list is empty"},
		"private: yes":              {[]string{site(pin+`, precast.dev/private: "yes"`, oneRule)}, `unknown value "yes"`},
		"private, misspelt": {
			[]string{site(pin+public+`, precast.dev/privat: "true"`, oneRule)},
			"did you mean precast.dev/private?",
		},
		"the field, misspelt": {
			[]string{site(pin+public, oneRule, "authorisedClients: [{name: alice}]")},
			"authorizedClients",
		},
		"no name": {
			[]string{site(pin, oneRule, "authorizedClients: [{key: a}]")},
			"authorizedClients[0].name",
		},
		"the private entry": {
			[]string{site(pin, oneRule, "authorizedClients: [{name: a, key: privateKey}]")},
			"must not reach the service",
		},
		"no entry": {
			withAlice("stringData: {privateKey: " + clientKey + "}"),
			"has no entry authKey or publicKey (it has privateKey)",
		},
		"a short key": {
			withAlice("stringData: {publicKey: " + clientKey[1:] + "}"),
			"is not 52 base32 characters",
		},
		"a bad authKey first": {
			withAlice("stringData: {authKey: '', publicKey: " + clientKey + "}"),
			"the entry authKey of Secret web/alice",
		},
		"a private line": {
			withAlice("stringData: {authKey: 'abc:descriptor:x25519:" + clientKey + "'}"),
			"is a client's private line",
		},
		"no sealed entry": {
			[]string{site(pin, oneRule, listsAlice), sealedSecret("alice", "", "encryptedData: {}")},
			"(it has none)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := renderWeb(t, c.objects...)
			assertOnly(t, result, "error", c.message)
			assert.NotContains(t, result.Messages, clientKey[1:])
		})
	}
}

func TestAClientKeyTaggedAsBinaryIsDecoded(t *testing.T) {
	t.Parallel()
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	result := renderWeb(t, site(pin+private, oneRule, listsAlice),
		secret("alice", "", "data: {publicKey: !!binary "+encode(encode(clientKey))+"}"))
	assert.Empty(t, result.Messages)
}

func TestASecretThatTheSelectorLeavesOutHasNoEntries(t *testing.T) {
	t.Parallel()
	input := stream(backend, site(pin, oneRule, "authorizedClients: [{name: alice, key: String}]"),
		secret("alice", "aws-ssm/aws-param-name: /web/alice", ""))
	result := rendertest.Render(t, input, "ssm: {labelSelector: team=shop}")
	assertOnly(t, result, "error", "has no entry String (it has none)")
}

var otherClientKey = strings.Repeat("A", len(clientKey))

func renderWithAlice(t *testing.T, alice string) rendertest.Result {
	t.Helper()
	return renderWeb(t, site(pin+private, oneRule, "authorizedClients: [{name: alice}]"), alice)
}

func plainAlice(key, fields string) string {
	return secret("alice", "", fields+"stringData: {publicKey: '"+key+"', privateKey: hers}")
}

func TestANewKeyInAMutableSecretIsLeftToTheProbe(t *testing.T) {
	t.Parallel()
	before, after := renderWithAlice(t, plainAlice(clientKey, "")), renderWithAlice(t, plainAlice(otherClientKey, ""))
	assert.Equal(t, deploymentOf(t, before), deploymentOf(t, after))
}

// renderSealing renders input with a seed, and alice's key in a parameter.
func renderSealing(t *testing.T, input, seed, key string) rendertest.Result {
	t.Helper()
	certificate, err := os.ReadFile("../../../examples/onion/cert.pem")
	require.NoError(t, err)
	parameters := fmt.Sprintf("[{Name: /seed, Value: %s}, {Name: /alice, Value: %s}]", strings.Repeat(seed, 32), key)
	return rendertest.Render(t, input,
		"ssm: {parametersFile: parameters.yaml}\nsealing: {certificateFile: cert.pem, seed: /seed}",
		rendertest.File{Path: "cert.pem", Text: string(certificate)},
		rendertest.File{Path: "parameters.yaml", Text: parameters})
}

func TestAnImmutableClientIsAnError(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
	input := stream(backend, site(pin+private, oneRule, listsAlice),
		secret("alice", `precast.dev/roll: "true"`, "immutable: true\nstringData: {publicKey: 'ref+awsssm://alice'}"))
	result := renderSealing(t, input, "a", clientKey)
	require.Empty(t, result.Messages)
	pod := deploymentOf(t, result).Spec.Template
	assert.Regexp(t, `^alice-\w{10}/publicKey$`, mountedEntries(pod.Spec)[2])
	assert.NotEqual(t, pod, deploymentOf(t, renderSealing(t, input, "a", otherClientKey)).Spec.Template)
	assert.Equal(t, result.Output, renderSealing(t, result.Output, "a", clientKey).Output)
}

// tor 0.4.9 publishes 368 clients with 3 introduction points, 336 with 6 and 272 with 10.
func TestClientsMustFitADescriptor(t *testing.T) {
	t.Parallel()
	for points, limit := range map[string]int{
		"": 368, "HiddenServiceNumIntroductionPoints 6": 320, `hiddenservicenum "10" # more`: 256,
	} {
		withClients := func(count int) rendertest.Result {
			list := "authorizedClients: [" + strings.Repeat("{name: alice}, ", count) + "]"
			return renderWeb(t, site(pin, oneRule, list, extraConfig(points)), alice)
		}
		assert.Empty(t, withClients(limit).Messages)
		assertOnly(t, withClients(limit+1), "error", fmt.Sprint("a descriptor holds ", limit))
	}
}
