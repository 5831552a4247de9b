package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
)

// checkIdentity requires that the new pod can start under no other address than today's.
func (c checker) checkIdentity(f *family) {
	key, err := c.keyOf(f.parent)
	if err != nil {
		c.block("KeyUnusable", f.id, err.Error(), keyCure)
		return
	}
	deployment := f.renderedDeployment()
	if deployment == nil {
		return
	}
	address, pin := string(key.Address()), deployment.annotation(api.OnionAddressAnnotation)
	place, mounts := mountedKey(deployment)
	switch {
	case pin == "":
		c.block("PinMissing", f.id, "its address is not pinned, so tor would serve under any key", c.pinCure(f, address))
	case pin != address:
		c.block("PinWrong", f.id, fmt.Sprintf("it serves %s, but the manifests pin %s", address, pin), c.pinCure(f, address))
	case mounts && c.live[place.secret] != nil && place.address(c.live) != address:
		c.block("KeyWrong", f.id,
			fmt.Sprintf("the new pod would mount the entry %s of %s, which is not the key of %s", place.entry, place.secret,
				address),
			"Give spec.privateKeySecret the value that it has in the cluster")
	}
}

func (c checker) pinCure(f *family, address string) string {
	if front := c.ownerOf(f.parent); front != nil {
		return fmt.Sprintf("Give %s the annotation %s: %s",
			front, api.BackendAddressesAnnotation, c.pinsOf(front)[api.BackendAddressesAnnotation])
	}
	return fmt.Sprintf("Give it the annotation %s: %s", api.OnionAddressAnnotation, address)
}

// pinsOf returns the annotations that pin a live parent's addresses, as far as its keys can be trusted.
func (s *survey) pinsOf(parent *object) map[string]string {
	pins := map[string]string{}
	if key, err := s.keyOf(parent); err == nil {
		pins[api.OnionAddressAnnotation] = string(key.Address())
	}
	var backends []string
	for i := range int(parent.number("spec", "backends")) {
		backend := s.live[onionKind.id(parent.GetNamespace(), api.BackendName(parent.GetName(), i+1))]
		if backend == nil {
			return pins
		}
		backends = append(backends, s.pinsOf(backend)[api.OnionAddressAnnotation])
	}
	if len(backends) > 0 && !slices.Contains(backends, "") {
		pins[api.BackendAddressesAnnotation] = strings.Join(backends, ",")
	}
	return pins
}

// client is a Secret that holds a client's public key in the first of some entries that it has.
type client struct {
	secret  krm.ID
	entries []string
}

// mountedClients returns the clients of a pod of precast's.
func mountedClients(deployment *object) (clients []client) {
	for _, source := range volumeOf(deployment, clientsVolume).items("projected", "sources") {
		c := client{secret: secretKind.id(deployment.GetNamespace(), source.text("secret", "name"))}
		for _, item := range source.items("secret", "items") {
			c.entries = append(c.entries, item.text("key"))
		}
		clients = append(clients, c)
	}
	return clients
}

// listedClients returns the clients in a parent's spec.
func listedClients(parent *object) (clients []client) {
	for _, listed := range parent.items("spec", "authorizedClients") {
		entries := []string{onionkey.ClientLineEntry, onionkey.ClientPublicEntry}
		if key := listed.text("key"); key != "" {
			entries = []string{key}
		}
		clients = append(clients, client{secretKind.id(parent.GetNamespace(), listed.text("name")), entries})
	}
	return clients
}

// check reports why a live Secret admits nobody.
func (c client) check(live objects) error {
	secret := live[c.secret]
	if secret == nil {
		return fmt.Errorf("its client's %s does not exist", c.secret)
	}
	for _, entry := range c.entries {
		if key := secret.entry(entry); key != nil {
			if err := onionkey.CheckClient(key); err != nil {
				return fmt.Errorf("the entry %s of its client's %s %w", entry, c.secret, err)
			}
			return nil
		}
	}
	return fmt.Errorf("its client's %s has no entry %s", c.secret, strings.Join(c.entries, " or "))
}

// checkClients compares with whom tor-controller admits, which need not be whom the spec lists.
func (c checker) checkClients(f *family) {
	clients, admitted := mountedClients(f.renderedDeployment()), c.admitted(f)
	switch today := len(admitted.mapping("data")); {
	case today > 0 && len(clients) == 0:
		c.block("WouldBecomePublic", f.id,
			fmt.Sprintf("it admits %s today, and the manifests list none, so it would become public", count(today, "client")),
			fmt.Sprintf("List its clients under spec.authorizedClients. To publish it, delete %s", admitted))
	case admitted != nil && today != len(clients):
		c.note(f.id, fmt.Sprintf("it admits %s today, and will admit the %d that the manifests list",
			count(today, "client"), len(clients)), "")
	}
	for _, client := range clients {
		// The render has checked a Secret that is in the manifests.
		if err := client.check(c.live); err != nil && !c.isInManifests(client.secret) {
			c.block("ClientMissing", f.id, err.Error()+", so the new pod would not start",
				"Make or correct the Secret, or take the client out of spec.authorizedClients")
		}
	}
}

// checkMounts requires the Secrets and ConfigMaps without which the new pod cannot start.
func (c checker) checkMounts(f *family) {
	for _, volume := range f.renderedDeployment().items("spec", "template", "spec", "volumes") {
		for _, source := range append(volume.items("projected", "sources"), volume) {
			if source.field("secret", "optional") != true {
				c.checkMount(f, secretKind, fromFields(source.mapping("secret")))
			}
			if source.field("configMap", "optional") != true {
				c.checkMount(f, configMapKind, fromFields(source.mapping("configMap")))
			}
		}
	}
	// Every password is optional to the kubelet. It is the start script that insists on it.
	listed := cmp.Or(c.rendered[f.id], f.parent).items("spec", "control", "secretRef")
	for i, source := range volumeOf(f.renderedDeployment(), passwordsVolume).items("projected", "sources") {
		if i >= len(listed) || listed[i].field("optional") != true {
			c.checkMount(f, secretKind, fromFields(source.mapping("secret")))
		}
	}
}

func (c checker) checkMount(f *family, k kind, source *object) {
	id := k.id(f.id.Namespace, cmp.Or(source.text("name"), source.text("secretName")))
	if id.Name == "" || c.isInManifests(id) {
		return
	}
	const cure = "Make it, or correct the name in the manifests"
	if c.live[id] == nil {
		c.block("MountMissing", f.id, fmt.Sprintf("the new pod needs %s, which does not exist", id), cure)
		return
	}
	for _, item := range source.items("items") {
		if key := item.text("key"); c.live[id].field("data", key) == nil && c.live[id].field("binaryData", key) == nil {
			c.block("MountMissing", f.id, fmt.Sprintf("the new pod needs the entry %s, which %s lacks", key, id), cure)
		}
	}
}

// isInManifests also counts a Secret that is there as a SealedSecret.
func (s *survey) isInManifests(id krm.ID) bool {
	sealed := id.GroupKind == secretKind.GroupKind() && s.rendered[sealedKind.id(id.Namespace, id.Name)] != nil
	return sealed || s.rendered[id] != nil
}
