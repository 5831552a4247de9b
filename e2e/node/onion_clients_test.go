//go:build e2e

package node

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/onionkey"
)

// requireOnly requires that the site serves the client with one private line, and refuses the other.
// Both are new: a client that has been here would go on trying the old pod's introduction points.
func (s *onionSite) requireOnly(admitted, revoked string) {
	s.t.Helper()
	friend, stranger := torNetwork(s.t).StartClient(s.t, admitted), torNetwork(s.t).StartClient(s.t, revoked)
	s.waitFor("to be ready", func(c corev1.ContainerStatus) bool { return c.Ready })
	friend.RequirePage(s.t, s.address, "blog")
	stranger.RequireRefusal(s.t, s.address, harness.ClientKeyWrong)
}

func (s *onionSite) requireAdmitted(privateLine string) {
	s.t.Helper()
	client := torNetwork(s.t).StartClient(s.t, privateLine)
	s.waitForRollout(s.t, s.namespace, s.deployment())
	client.RequirePage(s.t, s.address, "blog")
}

func TestOnionRevokesAClientThatLeavesTheList(t *testing.T) {
	site := startBlog(t)
	alice, aliceLine := site.newClientKey("alice")
	bob, bobLine := site.newClientKey("bob")
	site.clients = []string{"alice", "bob"}
	site.deploy(alice, bob)
	stranger := torNetwork(t).StartClient(t)
	site.requireAdmitted(bobLine)
	stranger.RequireRefusal(t, site.address, harness.ClientKeyMissing)

	site.clients = []string{"alice"}
	site.deploy(alice, bob)
	site.waitForRollout(t, site.namespace, site.deployment())
	site.requireOnly(aliceLine, bobLine)
}

func TestOnionRevokesAKeyThatChangesInTheCluster(t *testing.T) {
	site := startBlog(t)
	oldSecret, oldLine := site.newClientKey("alice")
	newSecret, newLine := site.newClientKey("alice")
	site.image, site.clients = torImage, []string{"alice"}
	site.deploy(oldSecret)
	site.requireAdmitted(oldLine)

	before := site.tor()
	site.Apply(t, newSecret)
	site.waitForRestart(before)
	site.requireOnly(newLine, oldLine)
}

func TestOnionStopsWhenAClientsSecretIsDeleted(t *testing.T) {
	site := newOfflineSite(t)
	alice, _ := site.newClientKey("alice")
	site.clients = []string{"alice"}
	site.deploy(alice)
	site.waitForTor()

	site.kubectl("delete", "secret/alice")
	site.requireRefusal("the key of authorizedClients[0] is missing or malformed")
}

func TestOnionServesAsManyClientsAsPrecastAllows(t *testing.T) {
	const limit = 368
	site := startBlog(t)
	alice, aliceLine := site.newClientKey("alice")
	others := map[string]string{}
	site.clients = []string{"alice"}
	for i := 1; i < limit; i++ {
		public, _, err := onionkey.GenerateClient("")
		require.NoError(t, err)
		others[fmt.Sprint("c", i)] = public
		site.clients = append(site.clients, fmt.Sprint("others, key: c", i))
	}
	entries, err := json.Marshal(others)
	require.NoError(t, err)
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: others, namespace: %s}\nstringData: %s\n"
	site.deploy(alice, fmt.Sprintf(secret, site.namespace, entries))
	site.requireAdmitted(aliceLine)
}
