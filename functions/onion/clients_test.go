package onion_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/testing/rendertest"
)

const (
	listsAlice  = "authorizedClients: [{name: alice}]"
	markPrivate = `precast.dev/private: "true"`
	private     = ", " + markPrivate
)

func TestOnlyPublicClientEntriesAreMounted(t *testing.T) {
	result := renderWeb(t,
		site(pin+private, oneRule, "authorizedClients: [{name: alice}, {name: bob, key: laptop}, {name: absent}]"),
		secret("alice", "", "stringData: {publicKey: "+clientKey+", privateKey: not even a key}"),
		sealedSecret("bob", "", "encryptedData: {laptop: AgA=, privateKey: AgA=}"))
	require.Empty(t, result.Messages)
	pod := podOf(t, result)
	assert.Equal(t,
		[]string{
			"site-tor-secret/privateKeyFile", "alice/authKey", "alice/publicKey", "bob/laptop", "absent/authKey",
			"absent/publicKey",
		},
		mountedEntries(pod))
	assert.Equal(t, "3", pod.Containers[0].Args[1], "the script must insist on every client")
}

func TestClientsWithoutThePrivateAnnotationGetANote(t *testing.T) {
	result := rendertest.Render(t, stream(site(pin, oneRule, listsAlice), backend), "strict: true")
	assertOnly(t, result, "note", "set the annotation "+markPrivate)
	assert.False(t, result.Failed)
	for _, stated := range []string{private, `, precast.dev/private: "false"`} {
		assert.Empty(t, renderWeb(t, site(pin+stated, oneRule, listsAlice)).Messages)
	}
}

func TestBadClients(t *testing.T) {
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
		"private: yes": {[]string{site(pin+`, precast.dev/private: "yes"`, oneRule)}, `unknown value "yes"`},
		"private, misspelt": {
			[]string{site(pin+`, precast.dev/privat: "true"`, oneRule)},
			"did you mean precast.dev/private?",
		},
		"the field, misspelt": {[]string{site(pin, oneRule, "authorisedClients: [{name: alice}]")}, "authorizedClients"},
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
