//go:build e2e

package node

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/e2e/harness"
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

func TestOnionRevokesAKeyInAnImmutableSecret(t *testing.T) {
	site := startBlog(t)
	oldSecret, oldLine := site.newClientKey("alice")
	newSecret, newLine := site.newClientKey("alice")
	site.clients = []string{"alice"}
	site.deploy(oldSecret + "immutable: true\n")
	site.requireAdmitted(oldLine)

	before := site.tor()
	site.kubectl("delete", "secret/alice")
	site.deploy(newSecret + "immutable: true\n")
	site.waitFor("to get a new pod", func(c corev1.ContainerStatus) bool {
		return c.ContainerID != "" && c.ContainerID != before.ContainerID
	})
	site.requireOnly(newLine, oldLine)
}
