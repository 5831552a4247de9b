package service

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/secret/seal"
)

var (
	keyPath = specPath.Child("privateKeySecret")
	pinPath = annotationsPath.Key(api.OnionAddressAnnotation)
)

// Identity is the key and address of an OnionService, or of a balanced service's front.
type Identity struct {
	// Key has the Secret's final name, and the entry.
	Key v1alpha2.SecretReference
	// Address is empty unless it is pinned.
	Address onionkey.Address
	// Annotated says that an annotation pins the address, and not just a plain key in the input.
	Annotated bool
	// Unpinned says that nothing pins the address, and that no error is the cause.
	Unpinned bool

	reader torpod.Reader
}

// ReadIdentity finds the key that a parent's privateKeySecret names, and its address if anything pins it.
func ReadIdentity(r torpod.Reader, spec v1alpha2.SecretReference, version int32) *Identity {
	if version != 0 && version != 3 {
		r.Report.Errorf(specPath.Child("version"), "tor supports only version 3; remove the field, and use such a key")
	}
	r = r.For(r.Parent) // with a report that fails only for the identity's own errors
	id := &Identity{reader: r, Key: spec.KeyOf(r.Parent.ID.Name)}
	id.readOwnPin()
	// CheckName validates the default, so check only an explicit name.
	if !r.CheckSecretReference(v1alpha2.SecretReference{Name: cmp.Or(spec.Name, "default"), Key: spec.Key}, keyPath) {
		return id
	}
	if secret := findKey(r, spec.Name); secret != nil {
		id.Key.Name = secret.ID.Name
		id.readSecretsPin(secret)
		id.readKeyFile(secret)
	}
	id.Unpinned = id.Address == "" && !r.Report.Failed()
	return id
}

// findKey returns the Secret of that name, or the default one, or nil if it is not in the input.
func findKey(r torpod.Reader, name string) *seal.Secret {
	if name != "" {
		return r.ResolveSecret(name, keyPath)
	}
	return r.DefaultSecret(keyPath)
}

func (id *Identity) readOwnPin() {
	text, pinned := id.reader.Parent.Annotations[api.OnionAddressAnnotation]
	address, err := onionkey.ParseAddress(text)
	id.Address, id.Annotated = address, pinned
	if pinned && err != nil {
		id.reader.Report.Errorf(pinPath, "the address %v; copy it from the service's status or from precast keygen", err)
	}
}

func (id *Identity) readSecretsPin(secret *seal.Secret) {
	text, pinned := secret.Annotation(api.OnionAddressAnnotation)
	id.Annotated = id.Annotated || pinned
	address, err := onionkey.ParseAddress(text)
	switch {
	case !pinned || seal.IsFilledInLater(text):
	case err != nil:
		id.reader.Report.Errorf(keyPath, "the annotation %s of %s%s %v; correct it",
			api.OnionAddressAnnotation, secret.ID, secret.SeeLocation(), err)
	case id.Address != "" && id.Address != address:
		id.reader.Report.Errorf(pinPath, "this pins %s, but %s%s pins %s; correct one, or name the right key",
			id.Address, secret.ID, secret.SeeLocation(), address)
	default:
		id.Address = address
	}
}

func (id *Identity) readKeyFile(secret *seal.Secret) {
	r := id.reader
	r.RequireEntry(secret, keyPath, id.Key.Key)
	file := secret.Entries[id.Key.Key]
	key, err := onionkey.Parse([]byte(file.Text.Reveal()))
	switch {
	case !file.Known:
	case err != nil:
		r.Report.Errorf(keyPath, "the entry %s of %s%s %v; it must hold tor's file hs_ed25519_secret_key",
			id.Key.Key, secret.ID, secret.SeeLocation(), err)
	case id.Address != "" && id.Address != key.Address():
		r.Report.Errorf(keyPath, "the key in %s%s is for %s, but %s pins %s; restore the right key, or correct the pin",
			secret.ID, secret.SeeLocation(), key.Address(), api.OnionAddressAnnotation, id.Address)
	case !secret.Sealed: // a key that is about to be sealed pins nothing: a second render could not see it
		id.Address = key.Address()
	}
	if !r.Report.Failed() {
		r.Run.AddValueCheck(secret.ID, krm.ValueCheck{Key: id.Key.Key, Check: id.Address.CheckKey})
	}
}

// Volume returns the volume that holds the key file, and no other entry of its Secret.
func (id *Identity) Volume() corev1.Volume {
	key := &corev1.SecretVolumeSource{
		SecretName: id.Key.Name, Items: []corev1.KeyToPath{{Key: id.Key.Key, Path: "secret"}},
	}
	return corev1.Volume{Name: "tor-key", VolumeSource: corev1.VolumeSource{Secret: key}}
}

// Keygen returns the command that makes the key of a new service.
func Keygen(service krm.ID) string {
	command := "precast keygen " + service.Name
	if service.Namespace != "" {
		command += " -n " + service.Namespace
	}
	return command + " -o FILE"
}
