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
	"github.com/precast-krm/precast/internal/testing/oniontest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

var alice = oniontest.Secret("alice", "", "stringData: {publicKey: "+oniontest.ClientKey+"}")

func TestAPinnedServiceWithoutClientsMustSayThatItIsPublic(t *testing.T) {
	t.Parallel()
	for place, objects := range map[string][]string{
		"the service": {oniontest.Site(oniontest.Pin, oniontest.OneRule)},
		"its Secret": {
			oniontest.Site("", oniontest.OneRule), oniontest.Secret(keyName, oniontest.Pin, oniontest.KeyData),
		},
		"its SealedSecret": {
			oniontest.Site("", oniontest.OneRule), oniontest.SealedSecret(keyName, oniontest.Pin, sealedKey),
		},
		"an encrypted pin": {
			oniontest.Site("", oniontest.OneRule),
			oniontest.Secret(keyName, `precast.dev/onion-address: "${PIN}"`, oniontest.KeyData),
		},
	} {
		t.Run(place, func(t *testing.T) {
			oniontest.AssertOnly(t, oniontest.RenderWeb(t, objects...), "error", "add this annotation: "+oniontest.MarkPublic)
		})
	}
	assert.Equal(t, "false", oniontest.DeploymentOf(t, oniontest.RenderSpec(t)).Annotations[api.PrivateAnnotation])
	assert.Empty(t, oniontest.RenderWeb(t, oniontest.Site("", oniontest.OneRule),
		oniontest.Secret(keyName, "", oniontest.KeyData)).Messages, "as tor-controller takes it")
}

func TestOnlyAListThatNoAnnotationGuardsGetsANote(t *testing.T) {
	t.Parallel()
	plainKey := oniontest.Secret(keyName, "", oniontest.KeyData)
	oniontest.AssertOnly(t, oniontest.RenderWeb(t, oniontest.Site("", oniontest.OneRule, oniontest.ListsAlice), plainKey,
		alice), "note", oniontest.MarkPrivate)
	for _, annotation := range []string{oniontest.Pin, oniontest.MarkPrivate} {
		result := oniontest.RenderWeb(t, oniontest.Site(annotation, oniontest.OneRule, oniontest.ListsAlice), plainKey, alice)
		assert.Empty(t, result.Messages)
		assert.NotContains(t, oniontest.DeploymentOf(t, result).Annotations, api.PrivateAnnotation)
	}
}

func TestOnlyPublicClientEntriesAreMounted(t *testing.T) {
	t.Parallel()
	result := oniontest.RenderWeb(t,
		oniontest.Site(oniontest.Pin+oniontest.Private, oniontest.OneRule,
			"authorizedClients: [{name: alice}, {name: bob, key: laptop}, {name: absent}]"),
		oniontest.Secret("alice", "", "stringData: {publicKey: "+oniontest.ClientKey+", privateKey: not even a key}"),
		oniontest.SealedSecret("bob", "", "encryptedData: {laptop: AgA=, privateKey: AgA=}"))
	oniontest.AssertOnly(t, result, "warning", "spec.authorizedClients[2].name: Secret absent is not in the input")
	pod := oniontest.PodOf(t, result)
	assert.Equal(t,
		[]string{
			"site-tor-secret/privateKeyFile", "alice/authKey", "alice/publicKey", "bob/laptop", "absent/authKey",
			"absent/publicKey",
		},
		oniontest.MountedEntries(pod))
	assert.Equal(t, "3", pod.Containers[0].Args[1], "the script must insist on every client")
}

func TestBadClients(t *testing.T) {
	t.Parallel()
	withAlice := func(body string) []string {
		return []string{
			oniontest.Site(oniontest.Pin, oniontest.OneRule, oniontest.ListsAlice), oniontest.Secret("alice", "", body),
		}
	}
	for name, c := range map[string]struct {
		objects []string
		message string
	}{
		"an empty list": {
			[]string{oniontest.Site(oniontest.Pin, oniontest.OneRule, "authorizedClients: []")}, "the list is empty",
		},
		"a list commented out": {
			[]string{oniontest.Site(oniontest.Pin, oniontest.OneRule, "authorizedClients:", "# - name: alice")},
			"the list is empty",
		},
		"private with no list": {
			[]string{oniontest.Site(oniontest.Pin+oniontest.Private, oniontest.OneRule)}, "precast.dev/private is set",
		},
		"private with no client": {
			[]string{oniontest.Site(oniontest.Pin+oniontest.Private, oniontest.OneRule, "authorizedClients: []")},
			"precast.dev/private is set",
		},
		"public with clients": {
			[]string{oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule, oniontest.ListsAlice), alice},
			`"false" would let`,
		},
		"public with an empty list": {
			[]string{oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule, "authorizedClients: []")},
			"the list is empty",
		},
		"private: yes": {
			[]string{oniontest.Site(oniontest.Pin+`, precast.dev/private: "yes"`, oniontest.OneRule)}, `unknown value "yes"`,
		},
		"private, misspelt": {
			[]string{oniontest.Site(oniontest.Pin+oniontest.Public+`, precast.dev/privat: "true"`, oniontest.OneRule)},
			"did you mean precast.dev/private?",
		},
		"the field, misspelt": {
			[]string{oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule, "authorisedClients: [{name: alice}]")},
			"authorizedClients",
		},
		"no name": {
			[]string{oniontest.Site(oniontest.Pin, oniontest.OneRule, "authorizedClients: [{key: a}]")},
			"authorizedClients[0].name",
		},
		"the private entry": {
			[]string{oniontest.Site(oniontest.Pin, oniontest.OneRule, "authorizedClients: [{name: a, key: privateKey}]")},
			"must not reach the service",
		},
		"no entry": {
			withAlice("stringData: {privateKey: " + oniontest.ClientKey + "}"),
			"has no entry authKey or publicKey (it has privateKey)",
		},
		"a short key": {
			withAlice("stringData: {publicKey: " + oniontest.ClientKey[1:] + "}"),
			"is not 52 base32 characters",
		},
		"a bad authKey first": {
			withAlice("stringData: {authKey: '', publicKey: " + oniontest.ClientKey + "}"),
			"the entry authKey of Secret web/alice",
		},
		"a private line": {
			withAlice("stringData: {authKey: 'abc:descriptor:x25519:" + oniontest.ClientKey + "'}"),
			"is a client's private line",
		},
		"no sealed entry": {
			[]string{
				oniontest.Site(oniontest.Pin, oniontest.OneRule, oniontest.ListsAlice),
				oniontest.SealedSecret("alice", "", "encryptedData: {}"),
			},
			"(it has none)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := oniontest.RenderWeb(t, c.objects...)
			oniontest.AssertOnly(t, result, "error", c.message)
			assert.NotContains(t, result.Messages, oniontest.ClientKey[1:])
		})
	}
}

func TestAClientKeyTaggedAsBinaryIsDecoded(t *testing.T) {
	t.Parallel()
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	result := oniontest.RenderWeb(t,
		oniontest.Site(oniontest.Pin+oniontest.Private, oniontest.OneRule, oniontest.ListsAlice),
		oniontest.Secret("alice", "", "data: {publicKey: !!binary "+encode(encode(oniontest.ClientKey))+"}"))
	assert.Empty(t, result.Messages)
}

func TestASecretThatTheSelectorLeavesOutHasNoEntries(t *testing.T) {
	t.Parallel()
	input := oniontest.Stream(oniontest.Backend,
		oniontest.Site(oniontest.Pin, oniontest.OneRule, "authorizedClients: [{name: alice, key: String}]"),
		oniontest.Secret("alice", "aws-ssm/aws-param-name: /web/alice", ""))
	result := rendertest.Render(t, input, "ssm: {labelSelector: team=shop}")
	oniontest.AssertOnly(t, result, "error", "has no entry String (it has none)")
}

var otherClientKey = strings.Repeat("A", len(oniontest.ClientKey))

func renderWithAlice(t *testing.T, alice string) rendertest.Result {
	t.Helper()
	return oniontest.RenderWeb(t, oniontest.Site(oniontest.Pin+oniontest.Private, oniontest.OneRule,
		"authorizedClients: [{name: alice}]"), alice)
}

func plainAlice(key, fields string) string {
	return oniontest.Secret("alice", "", fields+"stringData: {publicKey: '"+key+"', privateKey: hers}")
}

func TestANewKeyInAMutableSecretIsLeftToTheProbe(t *testing.T) {
	t.Parallel()
	before, after := renderWithAlice(t, plainAlice(oniontest.ClientKey, "")),
		renderWithAlice(t, plainAlice(otherClientKey, ""))
	assert.Equal(t, oniontest.DeploymentOf(t, before), oniontest.DeploymentOf(t, after))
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
		"plain":  plainAlice(oniontest.ClientKey, "immutable: true\n"),
		"SOPS":   plainAlice("ENC[a]", "immutable: true\nsops: {}\n"),
		"sealed": oniontest.SealedSecret("alice", "", "template: {immutable: true}, encryptedData: {publicKey: AgA=}"),
	} {
		t.Run(form, func(t *testing.T) {
			oniontest.AssertOnly(t, oniontest.RenderWeb(t,
				oniontest.Site(oniontest.Pin+oniontest.Private, oniontest.OneRule, oniontest.ListsAlice), alice), "error",
				"is immutable")
		})
	}
}

func TestAnImmutableClientMayRoll(t *testing.T) {
	t.Parallel()
	input := oniontest.Stream(oniontest.Backend,
		oniontest.Site(oniontest.Pin+oniontest.Private, oniontest.OneRule, oniontest.ListsAlice),
		oniontest.Secret("alice", `precast.dev/roll: "true"`,
			"immutable: true\nstringData: {publicKey: 'ref+awsssm://alice'}"))
	result := renderSealing(t, input, "a", oniontest.ClientKey)
	require.Empty(t, result.Messages)
	pod := oniontest.DeploymentOf(t, result).Spec.Template
	assert.Regexp(t, `^alice-\w{10}/publicKey$`, oniontest.MountedEntries(pod.Spec)[2])
	assert.NotEqual(t, pod, oniontest.DeploymentOf(t, renderSealing(t, input, "a", otherClientKey)).Spec.Template)
	assert.Equal(t, result.Output, renderSealing(t, result.Output, "a", oniontest.ClientKey).Output)
}

// tor 0.4.9 publishes 368 clients with 3 introduction points, 336 with 6 and 272 with 10.
func TestClientsMustFitADescriptor(t *testing.T) {
	t.Parallel()
	for points, limit := range map[string]int{
		"": 368, "HiddenServiceNumIntroductionPoints 6": 320, `hiddenservicenum "10" # more`: 256,
	} {
		withClients := func(count int) rendertest.Result {
			list := "authorizedClients: [" + strings.Repeat("{name: alice}, ", count) + "]"
			return oniontest.RenderWeb(t, oniontest.Site(oniontest.Pin, oniontest.OneRule, list, oniontest.ExtraConfig(points)),
				alice)
		}
		assert.Empty(t, withClients(limit).Messages)
		oniontest.AssertOnly(t, withClients(limit+1), "error", fmt.Sprint("a descriptor holds ", limit))
	}
}
