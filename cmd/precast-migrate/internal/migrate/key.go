package migrate

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
)

// addressEntry is where tor-controller repeats a key's address.
const addressEntry = "onionAddress"

const keyCure = "Restore the right key: `precast-migrate backup DIR` names its file, if DIR has it. A pod that " +
	"still runs may hold the only copy, so do not restart it. If the service never ran, repair or delete it"

// keyPlace is the entry of a Secret that holds an onion service's key.
type keyPlace struct {
	secret krm.ID
	entry  string
}

func (f *family) hasKey() bool { return f.kind == onionKind || f.kind == balancedKind }

// keyPlaceOf returns where tor-controller looks for a parent's key.
func keyPlaceOf(parent *object) keyPlace {
	key := decode[v1alpha2.SecretReference](parent, "spec", "privateKeySecret").KeyOf(parent.GetName())
	return keyPlace{secretKind.id(parent.GetNamespace(), key.Name), key.Key}
}

// mountedKey returns where a pod of precast's looks for its key.
func mountedKey(deployment *object) (place keyPlace, found bool) {
	for _, m := range mountedSecrets(deployment, keyVolume) {
		return keyPlace{m.id, cmp.Or(m.entries...)}, true
	}
	return keyPlace{}, false
}

// read returns the key in a Secret, which may be nil, unless it disagrees with the address beside it.
func (p keyPlace) read(secret *object) (onionkey.Key, error) {
	if secret == nil {
		return onionkey.Key{}, fmt.Errorf("its key, %s, does not exist", p.secret)
	}
	key, err := onionkey.Parse(secret.entry(p.entry))
	if err != nil {
		return key, fmt.Errorf("the entry %s of %s %w", p.entry, p.secret, err)
	}
	beside, err := onionkey.ParseAddress(string(secret.entry(addressEntry)))
	if err == nil && p.entry == onionkey.KeyFileEntry && beside != key.Address() {
		return key, fmt.Errorf("the key in %s is for %s, but its entry %s says %s",
			p.secret, key.Address(), addressEntry, beside)
	}
	return key, nil
}

// address returns "" if the key cannot be read.
func (p keyPlace) address(among objects) string {
	key, err := p.read(among[p.secret])
	if err != nil {
		return ""
	}
	return string(key.Address())
}

func (s *survey) backendOf(front *object, number int) *object {
	return s.live[onionKind.id(front.GetNamespace(), api.BackendName(front.GetName(), number))]
}

// servedAddress returns "" if nothing tells. It believes a front's backends, since
// tor-controller writes a new key's address into the status while the old front runs on.
func (s *survey) servedAddress(parent *object) string {
	address := parent.text("status", "hostname")
	if parent.is(balancedKind) {
		address = cmp.Or(s.backendOf(parent, 1).text("spec", "masterOnionAddress"), address)
	}
	return strings.TrimSpace(address)
}

// keyOf returns a live parent's key, unless that is not the one that the parent serves.
func (s *survey) keyOf(parent *object) (onionkey.Key, error) {
	place, served := keyPlaceOf(parent), s.servedAddress(parent)
	key, err := place.read(s.live[place.secret])
	if err == nil && served != "" && served != string(key.Address()) {
		return key, fmt.Errorf("it serves %s, but the key in %s is for %s", served, place.secret, key.Address())
	}
	return key, err
}

// ownedKeys returns the keys and passwords that would be deleted with a parent.
func (s *survey) ownedKeys(f *family) (keys []*object) {
	for _, child := range f.children {
		if child.is(secretKind) && s.ownerOf(child) != nil && child != s.admitted(f) {
			keys = append(keys, child)
		}
	}
	return keys
}

// pinsOf returns the annotations that pin a live parent's addresses, as far as its keys can be trusted.
func (s *survey) pinsOf(parent *object) map[string]string {
	pins := map[string]string{}
	if key, err := s.keyOf(parent); err == nil && (parent.is(onionKind) || parent.is(balancedKind)) {
		pins[api.OnionAddressAnnotation] = string(key.Address())
	}
	var backends []string
	for i := range int(parent.number("spec", "backends")) {
		backend := s.backendOf(parent, i+1)
		if backend == nil || len(s.pinsOf(backend)) == 0 {
			return pins
		}
		backends = append(backends, s.pinsOf(backend)[api.OnionAddressAnnotation])
	}
	if backends != nil {
		pins[api.BackendAddressesAnnotation] = strings.Join(backends, ",")
	}
	return pins
}

// checkIdentity requires that the new pod can start under no other address than today's.
func (c checker) checkIdentity(f *family) {
	key, err := c.keyOf(f.parent)
	if err != nil {
		c.block("KeyUnusable", f.id, err.Error(), keyCure)
		return
	}
	deployment := f.renderedDeployment()
	address, pin := string(key.Address()), deployment.annotation(api.OnionAddressAnnotation)
	place, mounts := mountedKey(deployment)
	switch {
	case deployment == nil:
	case pin == "":
		c.block("PinMissing", f.id, "its address is not pinned, so tor would serve under any key", c.pinCure(f, address))
	case pin != address:
		c.block("PinWrong", f.id, fmt.Sprintf("it serves %s, but the manifests pin %s", address, pin), c.pinCure(f, address))
	case mounts && c.live[place.secret] != nil && place.address(c.live) != address:
		c.block("KeyWrong", f.id, fmt.Sprintf("the new pod would mount the entry %s of %s, which is not the key of %s",
			place.entry, place.secret, address), "Give spec.privateKeySecret the value that it has in the cluster")
	}
}

func (c checker) pinCure(f *family, address string) string {
	if front := c.ownerOf(f.parent); front != nil {
		return fmt.Sprintf("Give %s the annotation %s: %s",
			front, api.BackendAddressesAnnotation, c.pinsOf(front)[api.BackendAddressesAnnotation])
	}
	return fmt.Sprintf("Give it the annotation %s: %s", api.OnionAddressAnnotation, address)
}

// The volumes of precast's tor pods.
const (
	keyVolume       = "tor-key"
	clientsVolume   = "tor-clients"
	passwordsVolume = "tor-passwords"
)

const (
	configSuffix = "-tor-config"
	// tor-controller copies a service's client keys into a Secret of this type, once, and never updates it.
	admittedType = "tor.k8s.torproject.org/authorized-clients-v3"
	clientPrefix = "descriptor:x25519:"
)

// mount is a Secret or a ConfigMap that a pod reads.
type mount struct {
	id       krm.ID
	entries  []string
	volume   string
	optional bool
}

func mountsOf(deployment *object, k kind, field string) (mounts []mount) {
	for _, volume := range deployment.items("spec", "template", "spec", "volumes") {
		for _, source := range append(volume.items("projected", "sources"), volume) {
			source = fromFields(source.mapping(field))
			if name := cmp.Or(source.text("name"), source.text("secretName")); name != "" {
				id := k.id(deployment.GetNamespace(), name)
				mounts = append(mounts, mount{id, source.textsAt("key"), volume.text("name"), source.field("optional") == true})
			}
		}
	}
	return mounts
}

func mountedSecrets(deployment *object, volume string) []mount {
	return slices.DeleteFunc(mountsOf(deployment, secretKind, "secret"), func(m mount) bool { return m.volume != volume })
}

// listedClients returns the clients in a parent's spec.
func listedClients(parent *object) (clients []mount) {
	for _, item := range parent.items("spec", "authorizedClients") {
		id := secretKind.id(parent.GetNamespace(), item.text("name"))
		clients = append(clients, mount{id: id, entries: decode[v1alpha2.SecretReference](item).ClientEntries()})
	}
	return clients
}

// find returns the first of the entries that a Secret has. That is where a client's key is.
func (m mount) find(v view) (entry string, value []byte) {
	for _, entry := range m.entries {
		if value := v.get(m.id).entry(entry); value != nil {
			return entry, value
		}
	}
	return "", nil
}

func isClientLine(line []byte) bool {
	return bytes.HasPrefix(line, []byte(clientPrefix)) && onionkey.CheckClient(line) == nil
}

func (f *family) admittedID() krm.ID { return secretKind.id(f.id.Namespace, f.id.Name+"-tor-auth") }

// admitted returns tor-controller's copy of the client keys, or nil.
func (s *survey) admitted(f *family) *object {
	if secret := s.live[f.admittedID()]; f.kind == onionKind && secret.text("type") == admittedType {
		return secret
	}
	return nil
}

// checkMounts requires what the new pod cannot start without. The render has checked what is in the manifests.
func (c checker) checkMounts(f *family) {
	deployment := f.renderedDeployment()
	// Clients and passwords are optional to the kubelet. It is the start script that insists on them.
	listed := cmp.Or(c.rendered[f.id], f.parent).items("spec", "control", "secretRef")
	secrets, configMaps := mountsOf(deployment, secretKind, "secret"), mountsOf(deployment, configMapKind, "configMap")
	for _, m := range append(secrets, configMaps...) {
		if m.volume == passwordsVolume {
			m.optional = len(listed) > 0 && listed[0].field("optional") == true
			listed = listed[min(1, len(listed)):]
		}
		live := c.live[m.id]
		_, key := m.find(view{c.live})
		lacking := missingFrom(append(live.keys("data"), live.keys("binaryData")...), m.entries)
		switch {
		case m.id == f.admittedID():
			c.block("ClientMissing", f.id, "it lists "+m.id.String()+", which cleanup and rollback delete",
				"Copy the client's key into a Secret of your own, and list that")
		case c.isInManifests(m.id):
		case m.volume == clientsVolume && onionkey.CheckClient(key) != nil:
			c.block("ClientMissing", f.id, fmt.Sprintf("the new pod needs a client's public key in the entry %s of %s",
				strings.Join(m.entries, " or "), m.id), "Make or correct the Secret, or take out that client")
		case !m.optional && (live == nil || len(lacking) > 0):
			c.block("MountMissing", f.id, fmt.Sprintf("the new pod needs %s, with the entries [%s]", m.id, join(m.entries)),
				"Make it, or correct the name in the manifests")
		}
	}
}

// isInManifests also counts a Secret that is there as a SealedSecret.
func (s *survey) isInManifests(id krm.ID) bool {
	return s.rendered[id] != nil || id.Kind == secretKind.Kind && s.rendered[sealedKind.id(id.Namespace, id.Name)] != nil
}
