package migrate

import (
	"cmp"
	"encoding/base64"
	"fmt"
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
func (s *survey) checkIdentity(f *family) {
	key, err := s.keyOf(f.parent)
	if err != nil {
		s.block("KeyUnusable", f.id, err.Error(), keyCure)
		return
	}
	deployment := f.renderedDeployment()
	address, pin := string(key.Address()), deployment.annotation(api.OnionAddressAnnotation)
	place, mounts := mountedKey(deployment)
	switch {
	case deployment == nil:
	case pin == "":
		s.block("PinMissing", f.id, "its address is not pinned, so tor would serve under any key", s.pinCure(f, address))
	case pin != address:
		s.block("PinWrong", f.id, fmt.Sprintf("it serves %s, but the manifests pin %s", address, pin), s.pinCure(f, address))
	case mounts && s.live[place.secret] != nil && place.address(s.live) != address:
		s.block("KeyWrong", f.id, fmt.Sprintf("the new pod would mount the entry %s of %s, which is not the key of %s",
			place.entry, place.secret, address), "Give spec.privateKeySecret the value that it has in the cluster")
	}
}

func (s *survey) pinCure(f *family, address string) string {
	if front := s.ownerOf(f.parent); front != nil {
		return fmt.Sprintf("Give %s the annotation %s: %s",
			front, api.BackendAddressesAnnotation, s.pinsOf(front)[api.BackendAddressesAnnotation])
	}
	return fmt.Sprintf("Give it the annotation %s: %s", api.OnionAddressAnnotation, address)
}

func (s *survey) verifyAddress(f *family) {
	place, mounts := mountedKey(f.deployment())
	if !mounts {
		return
	}
	key, err := place.read(s.live[place.secret])
	switch {
	case s.live[place.secret] == nil && s.isInManifests(place.secret): // Sealed Secrets has yet to make it.
		s.block(reasonPending, f.id, err.Error(), keyCure)
	case err != nil:
		s.block("KeyUnusable", f.id, err.Error(), keyCure)
	default:
		saved := keyPlaceOf(cmp.Or(s.saved[f.id], newObject(f.kind, f.id))).address(s.saved)
		pin := f.deployment().annotation(api.OnionAddressAnnotation)
		if others := missingFrom([]string{"", string(key.Address())}, []string{saved, pin}); len(others) > 0 {
			s.block("AddressChanged", f.id, fmt.Sprintf("its key is for %s, but it had %s", key.Address(), others[0]), keyCure)
		}
	}
}

// returnKey sees to it that tor-controller finds the served key, since it makes a new identity for a missing one.
func (r *rollback) returnKey(f *family) {
	place := keyPlaceOf(f.parent)
	served := cmp.Or(r.servedAddress(f.parent), f.deployment().annotation(api.OnionAddressAnnotation))
	live, saved := r.live[place.secret], r.backup.findKey(place, served)
	switch {
	case r.touched.Has(place.secret): // for another service with the same key
	case live == nil && saved.object != nil:
		r.restore(saved.object)
	case !f.hasKey() || live == nil && len(f.children) == 0:
	case live == nil:
		r.block("KeyUnusable", f.id, fmt.Sprintf("its key, %s, is in neither the cluster nor the backup, "+
			"so tor-controller would make a new identity", place.secret), keyCure)
	case saved.object == nil:
		r.block("BackupStale", f.id, fmt.Sprintf("its key, %s, is not in the backup", place.secret), r.backup.staleCure())
	case place.address(r.live) != place.address(objects{place.secret: saved.object}):
		r.block("AddressChanged", f.id, fmt.Sprintf("%s is not the key that it serves, which is in %s", live, saved.path),
			"Delete that Secret, and rollback restores it")
	default:
		r.completeKey(place, live)
	}
}

// completeKey is for a key that came from Parameter Store. It lacks entries that the operator's
// pod mounts, and would be deleted with its SealedSecret when the manifests are reverted.
func (r *rollback) completeKey(place keyPlace, live *object) {
	key, err := place.read(live)
	if err != nil {
		return // It is as the backup has it.
	}
	sealed := r.live.sealedFor(place.secret)
	if sealed == nil && isUnsealed(live) {
		r.blockPruning(live.id(), "tor-controller would then make a new identity")
	}
	complete := func(o *object) {
		if sealed != nil && isUnsealed(o) {
			disown(o, sealed)
		}
		if place.entry == onionkey.KeyFileEntry && o.entry(addressEntry) == nil {
			for entry, value := range key.Entries() {
				o.set(base64.StdEncoding.EncodeToString(value), "data", entry)
			}
		}
	}
	if !leavesUnchanged(complete, live) {
		r.add(edit(live, "make it a key as tor-controller keeps them", complete))
	}
	r.deleteSealed(sealed)
}
