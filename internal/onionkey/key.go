// Package onionkey makes and reads the keys of version 3 onion services and of
// their clients, in tor's own formats. No error of this package quotes a key.
package onionkey

import (
	"bytes"
	"crypto/rand"
	"crypto/sha512"
	"errors"
	"fmt"

	"filippo.io/edwards25519"
)

const (
	secretHeader = "== ed25519v1-secret: type0 ==\x00\x00\x00"
	publicHeader = "== ed25519v1-public: type0 ==\x00\x00\x00"

	// FileSize is the length of an hs_ed25519_secret_key file.
	FileSize = len(secretHeader) + sha512.Size
)

// Key is an onion service's identity. Printing one shows nothing secret.
type Key struct {
	// expanded returns the scalar and the nonce prefix. fmt cannot look into a func.
	expanded func() []byte
	public   []byte
}

// Generate returns a new identity.
func Generate() Key {
	seed := make([]byte, 32)
	rand.Read(seed)
	return fromSeed(seed)
}

// fromSeed expands a seed as RFC 8032 does. tor keeps only the result.
func fromSeed(seed []byte) Key {
	expanded := sha512.Sum512(seed)
	expanded[0] &= 248
	expanded[31] = expanded[31]&127 | 64
	return fromExpanded(expanded)
}

func fromExpanded(expanded [sha512.Size]byte) Key {
	// tor takes the scalar as it finds it, without clamping it again.
	var wide [64]byte
	copy(wide[:], expanded[:32])
	scalar, _ := edwards25519.NewScalar().SetUniformBytes(wide[:]) // fails only on another length
	return Key{
		expanded: func() []byte { return bytes.Clone(expanded[:]) },
		public:   new(edwards25519.Point).ScalarBaseMult(scalar).Bytes(),
	}
}

// Parse reads the contents of an hs_ed25519_secret_key file. Its errors
// continue a sentence about the file, as in "is empty".
func Parse(file []byte) (Key, error) {
	expanded, hasHeader := bytes.CutPrefix(file, []byte(secretHeader))
	switch {
	case len(file) == 0:
		return Key{}, errors.New("is empty")
	case bytes.HasPrefix(file, []byte(publicHeader)):
		return Key{}, errors.New("is the public key, not the secret one")
	case bytes.Contains(file, []byte("RSA PRIVATE KEY")):
		return Key{}, errors.New("is a version 2 key, which tor no longer supports")
	case !hasHeader:
		return Key{}, errors.New("does not start with tor's key header")
	case len(file) != FileSize:
		return Key{}, fmt.Errorf("has %d bytes, not %d", len(file), FileSize)
	}
	key := fromExpanded([sha512.Size]byte(expanded))
	if bytes.Equal(key.public, edwards25519.NewIdentityPoint().Bytes()) {
		return Key{}, errors.New("holds a key of zero")
	}
	return key, nil
}

// Address returns the onion address that tor serves under this key.
func (k Key) Address() Address { return addressOf(k.public) }

// File returns the key as an hs_ed25519_secret_key file. It is secret.
func (k Key) File() []byte { return append([]byte(secretHeader), k.expanded()...) }

// CheckKey checks that a key file is for this address, or for any if it is empty. Its errors continue
// a sentence about the file. They leave out the file's own address, which may be a private service's.
func (a Address) CheckKey(file []byte) error {
	key, err := Parse(file)
	switch {
	case err != nil:
		return fmt.Errorf("%w; it must be tor's file hs_ed25519_secret_key, so it needs a reference with decode=base64", err)
	case a != "" && a != key.Address():
		return fmt.Errorf("is not the key of the pinned address %s; name the right parameter, or correct the pin", a)
	}
	return nil
}

// The Secrets of tor-controller, whose formats precast keeps.
const (
	// SecretType is the type of a Secret that holds [Key.Entries].
	SecretType = "tor.k8s.torproject.org/onion-v3"
	// KeyFileEntry holds [Key.File].
	KeyFileEntry = "privateKeyFile"

	// ClientLineEntry holds a client's public key as a line of a .auth file.
	ClientLineEntry = "authKey"
	// ClientPublicEntry holds a client's public key alone.
	ClientPublicEntry = "publicKey"
	// ClientPrivateEntry is where some keep a client's private key. A service has no use for it.
	ClientPrivateEntry = "privateKey"
)

// Entries returns the five entries of a key Secret. Two of them are secret.
func (k Key) Entries() map[string][]byte {
	return map[string][]byte{
		KeyFileEntry:    k.File(),
		"privateKey":    k.expanded(),
		"publicKeyFile": append([]byte(publicHeader), k.public...),
		"publicKey":     append([]byte(nil), k.public...),
		"onionAddress":  []byte(k.Address()),
	}
}
