package migrate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
)

const (
	// addressEntry is where tor-controller repeats a key's address.
	addressEntry = "onionAddress"
	// admittedSuffix names tor-controller's copy of a service's client keys.
	admittedSuffix = "-tor-auth"
)

// The volumes of precast's tor pods.
const (
	keyVolume       = "tor-key"
	clientsVolume   = "tor-clients"
	passwordsVolume = "tor-passwords"
)

// keyPlace is the entry of a Secret that holds an onion service's key.
type keyPlace struct {
	secret krm.ID
	entry  string
}

func (f *family) hasKey() bool { return f.kind == onionKind || f.kind == balancedKind }

// keyPlaceOf returns where tor-controller looks for a parent's key.
func keyPlaceOf(parent *object) keyPlace {
	name := cmp.Or(parent.text("spec", "privateKeySecret", "name"), parent.GetName()+api.OnionKeySecretSuffix)
	entry := cmp.Or(parent.text("spec", "privateKeySecret", "key"), onionkey.KeyFileEntry)
	return keyPlace{secretKind.id(parent.GetNamespace(), name), entry}
}

// mountedKey returns where a pod of precast's looks for its key.
func mountedKey(deployment *object) (place keyPlace, found bool) {
	volume := volumeOf(deployment, keyVolume)
	for _, item := range volume.items("secret", "items") {
		secret := secretKind.id(deployment.GetNamespace(), volume.text("secret", "secretName"))
		return keyPlace{secret, item.text("key")}, true
	}
	return keyPlace{}, false
}

func volumeOf(deployment *object, name string) *object {
	for _, volume := range deployment.items("spec", "template", "spec", "volumes") {
		if volume.text("name") == name {
			return volume
		}
	}
	return nil
}

// read returns the key, unless it disagrees with the address beside it.
func (p keyPlace) read(among objects) (onionkey.Key, error) {
	secret := among[p.secret]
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
	key, err := p.read(among)
	if err != nil {
		return ""
	}
	return string(key.Address())
}

// keyOf returns a live parent's key, unless that is not the one that the parent serves.
func (s *survey) keyOf(parent *object) (onionkey.Key, error) {
	place := keyPlaceOf(parent)
	key, err := place.read(s.live)
	served := strings.TrimSpace(parent.text("status", "hostname"))
	if err == nil && served != "" && served != string(key.Address()) {
		return key, fmt.Errorf("it serves %s, but the key in %s is for %s", served, place.secret, key.Address())
	}
	return key, err
}

const keyCure = "Restore the right key. A pod that still runs may hold the only copy, so do not restart it. " +
	"If the service never ran, repair or delete it"

// admitted returns tor-controller's copy of the client keys, or nil. It wrote that once, and never updated it.
func (s *survey) admitted(f *family) *object {
	secret := s.live[secretKind.id(f.id.Namespace, f.id.Name+admittedSuffix)]
	if f.kind != onionKind || secret.text("type") != "tor.k8s.torproject.org/authorized-clients-v3" {
		return nil
	}
	return secret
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
