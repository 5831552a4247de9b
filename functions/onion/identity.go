package onion

import (
	"cmp"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/secret/seal"
)

var (
	keyPath = specPath.Child("privateKeySecret")
	pinPath = annotationsPath.Key(api.OnionAddressAnnotation)
)

// readIdentity finds the key Secret, and the address if anything pins it.
func (s *service) readIdentity(in *input) {
	spec := s.Spec.PrivateKeySecret
	s.key = v1alpha2.SecretReference{
		Name: cmp.Or(spec.Name, s.Name+api.OnionKeySecretSuffix),
		Key:  cmp.Or(spec.Key, onionkey.KeyFileEntry),
	}
	valid := s.readOwnPin()
	// checkName validates the default, so check only an explicit name.
	if !s.checkSecretReference(v1alpha2.SecretReference{Name: cmp.Or(spec.Name, "default"), Key: spec.Key}, keyPath) {
		return
	}
	switch found := s.findKey(in); {
	case found != nil:
		s.key.Name = found.ID.Name
		if valid = s.readKeySecret(found) && valid; valid {
			in.checks.Add(found.ID, krm.ValueCheck{Key: s.key.Key, Check: s.address.CheckKey})
		}
	case spec.Name == "" && s.refuseRenamedKey(in):
		return
	}
	if valid && s.address == "" {
		s.reportNoPin()
	}
}

func (s *service) readOwnPin() (valid bool) {
	text, pinned := s.Annotations[api.OnionAddressAnnotation]
	if !pinned {
		return true
	}
	var err error
	if s.address, err = onionkey.ParseAddress(text); err != nil {
		s.report.Errorf(pinPath, "the address %v; copy it from the service's status or from precast keygen", err)
	}
	return err == nil
}

func (s *service) findKey(in *input) *secret {
	if s.Spec.PrivateKeySecret.Name != "" {
		return s.resolveSecret(in, s.key.Name)
	}
	// The default follows from the service's final name. A Secret that was once
	// called so belongs to another service.
	return s.findSecret(in, s.key.Name, in.first)
}

// refuseRenamedKey reports whether kustomize seems to have renamed the default
// key. An identity is not mounted on a guess, so that is an error.
func (s *service) refuseRenamedKey(in *input) bool {
	renamed := in.renamedKeys()[krm.ID{GroupKind: parentKind, Namespace: s.Namespace, Name: s.Name}]
	if renamed != nil {
		s.report.Errorf(keyPath.Child("name"),
			"the default key, Secret %s, is not in the input, but %s is, with a suffix or hash in its name; "+
				"set this field to that Secret's name as you wrote it, and the field will follow kustomize's renaming",
			s.key.Name, renamed.ID)
	}
	return renamed != nil
}

// readKeySecret pins the address that the Secret gives, and reports whether all agrees.
func (s *service) readKeySecret(c *secret) (valid bool) {
	if text, pinned := c.Annotation(api.OnionAddressAnnotation); pinned && !seal.IsFilledInLater(text) {
		address, err := onionkey.ParseAddress(text)
		if err != nil {
			s.report.Errorf(keyPath, "the annotation %s of %s%s %v; correct it",
				api.OnionAddressAnnotation, c.ID, c.SeeLocation(), err)
			return false
		}
		if s.address != "" && s.address != address {
			s.report.Errorf(pinPath, "this pins %s, but %s%s pins %s; correct one, or name the right key",
				s.address, c.ID, c.SeeLocation(), address)
			return false
		}
		s.address = address
	}
	file := s.firstEntry(c, []string{s.key.Key}, keyPath)
	if !file.Known {
		return file.Key != "" || c.Open
	}
	return s.readKeyFile(c, []byte(file.Text.Reveal()))
}

func (s *service) readKeyFile(c *secret, file []byte) (valid bool) {
	key, err := onionkey.Parse(file)
	switch {
	case err != nil:
		s.report.Errorf(keyPath, "the entry %s of %s%s %v; it must hold tor's file hs_ed25519_secret_key",
			s.key.Key, c.ID, c.SeeLocation(), err)
		return false
	case s.address != "" && s.address != key.Address():
		s.report.Errorf(keyPath, "the key in %s%s is for %s, but %s pins %s; restore the right key, or correct the pin",
			c.ID, c.SeeLocation(), key.Address(), api.OnionAddressAnnotation, s.address)
		return false
	case !c.Sealed:
		// A key that is about to be sealed pins nothing: a second render could not see it.
		s.address = key.Address()
	}
	return true
}

func (s *service) warnOfNoPin() {
	keygen := "precast keygen " + s.Name
	if s.Namespace != "" {
		keygen += " -n " + s.Namespace
	}
	s.report.Warnf(nil, "the address is not pinned, so tor will serve under whatever key the Secret %s holds; "+
		"if the key exists, set the annotation %s to its address; for a new service, run `%s`",
		s.key.Name, api.OnionAddressAnnotation, keygen)
}

// warnOfSharedAddresses points out services that would publish over each other,
// by which a public one can open up a private one's address.
func warnOfSharedAddresses(services []*service) {
	users := make(map[onionkey.Address]int, len(services))
	for i, s := range services {
		if first, repeated := seen(users, s.address, i); repeated {
			other := services[first].parent
			s.report.Warnf(nil, "%s%s has the same address, and clients reach whichever published last; "+
				"give each service its own key", other.ID, other.SeeLocation())
		}
	}
}
