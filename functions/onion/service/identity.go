package service

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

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
	// Secret is nil if it is not in the input.
	Secret *seal.Secret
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
	id := &Identity{reader: r, Key: spec.KeyOf(r.Parent.ID.Name)}
	valid := id.readOwnPin()
	// CheckName validates the default, so check only an explicit name.
	if !r.CheckSecretReference(v1alpha2.SecretReference{Name: cmp.Or(spec.Name, "default"), Key: spec.Key}, keyPath) {
		return id
	}
	if spec.Name != "" {
		id.Secret = r.ResolveSecret(spec.Name)
	} else {
		// The default follows from the service's final name. A Secret that was once
		// called so belongs to another service.
		id.Secret = r.Secret(id.Key.Name)
		valid = (id.Secret != nil || checkDefaultKey(r)) && valid
	}
	if id.Secret != nil {
		id.Key.Name = id.Secret.ID.Name
		valid = id.readSecretsPin() && id.readKeyFile() && valid
	}
	if id.Secret != nil && valid {
		r.Run.ValueChecks.Add(id.Secret.ID, krm.ValueCheck{Key: id.Key.Key, Check: id.Address.CheckKey})
	}
	id.Unpinned = valid && id.Address == ""
	checkRenaming(r, writtenSpec(r).PrivateKeySecret.Name, id.Key.Name, keyPath)
	return id
}

func (id *Identity) readOwnPin() (valid bool) {
	text, pinned := id.reader.Parent.Annotations[api.OnionAddressAnnotation]
	if !pinned {
		return true
	}
	var err error
	id.Annotated = true
	id.Address, err = onionkey.ParseAddress(text)
	if err != nil {
		id.reader.Report.Errorf(pinPath, "the address %v; copy it from the service's status or from precast keygen", err)
	}
	return err == nil
}

func (id *Identity) readSecretsPin() (valid bool) {
	secret, report := id.Secret, id.reader.Report
	text, pinned := secret.Annotation(api.OnionAddressAnnotation)
	id.Annotated = id.Annotated || pinned
	if !pinned || seal.IsFilledInLater(text) {
		return true
	}
	address, err := onionkey.ParseAddress(text)
	if err != nil {
		report.Errorf(keyPath, "the annotation %s of %s%s %v; correct it",
			api.OnionAddressAnnotation, secret.ID, secret.SeeLocation(), err)
		return false
	}
	if id.Address != "" && id.Address != address {
		report.Errorf(pinPath, "this pins %s, but %s%s pins %s; correct one, or name the right key",
			id.Address, secret.ID, secret.SeeLocation(), address)
		return false
	}
	id.Address = address
	return true
}

func (id *Identity) readKeyFile() (valid bool) {
	secret, report := id.Secret, id.reader.Report
	file := id.reader.FirstEntry(secret, []string{id.Key.Key}, keyPath)
	if !file.Known {
		return file.Key != "" || secret.Open
	}
	key, err := onionkey.Parse([]byte(file.Text.Reveal()))
	switch {
	case err != nil:
		report.Errorf(keyPath, "the entry %s of %s%s %v; it must hold tor's file hs_ed25519_secret_key",
			id.Key.Key, secret.ID, secret.SeeLocation(), err)
		return false
	case id.Address != "" && id.Address != key.Address():
		report.Errorf(keyPath, "the key in %s%s is for %s, but %s pins %s; restore the right key, or correct the pin",
			secret.ID, secret.SeeLocation(), key.Address(), api.OnionAddressAnnotation, id.Address)
		return false
	case !secret.Sealed:
		// A key that is about to be sealed pins nothing: a second render could not see it.
		id.Address = key.Address()
	}
	return true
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

// writtenSpec returns the parent's spec as its file has it, if kustomize has renamed the parent.
func writtenSpec(r torpod.Reader) v1alpha2.OnionServiceSpec {
	var written v1alpha2.OnionService
	if original := r.Parent.Written; original != nil && original.ID.Name != r.Parent.ID.Name {
		original.Peek(&written)
	}
	return written.Spec
}

// checkRenaming catches kustomize pointing a field at another base's Secret,
// when the service's own base has a SealedSecret of that name. kustomize
// settles the names of each kind apart, so it never weighs the two.
func checkRenaming(r torpod.Reader, written, mounted string, path *field.Path) {
	if written == "" {
		return
	}
	id := r.Parent.ID
	prefix, suffix, _ := strings.Cut(id.Name, r.Parent.Written.ID.Name)
	own := r.Run.Index.Get(krm.ID{GroupKind: seal.SealedKind, Namespace: id.Namespace, Name: prefix + written + suffix})
	taken := r.Run.Index.Get(krm.ID{GroupKind: krm.SecretKind, Namespace: id.Namespace, Name: mounted})
	// A patch may have named something else on purpose.
	renamed := taken != nil && taken.Written != nil && taken.Written.ID.Name == written && mounted != written
	if own != nil && renamed && !strings.HasPrefix(mounted, own.ID.Name) {
		r.Report.Errorf(path.Child("name"), "kustomize takes %q for the Secret %s, not for %s; "+
			"give those two different names", written, mounted, own.ID)
	}
}

// checkDefaultKey reports whether a default key that is not in the input may be in the cluster.
// If kustomize has renamed it, that is an error, since an identity is not mounted on a guess.
func checkDefaultKey(r torpod.Reader) bool {
	written := cmp.Or(r.Parent.Written, r.Parent).ID.Name
	prefix, _, _ := strings.Cut(r.Parent.ID.Name, written)
	renamed := r.SuffixedSecret(prefix + written + api.OnionKeySecretSuffix)
	if renamed != nil {
		r.Report.Errorf(keyPath.Child("name"), "the default key does not follow kustomize's renaming to %s; "+
			"set this field to %s, and it will", renamed.ID, renamed.Written.ID.Name)
	}
	return renamed == nil
}
