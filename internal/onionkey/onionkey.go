// Package onionkey makes and reads the keys of version 3 onion services and of
// their clients, in tor's own formats. No error of this package quotes a key.
package onionkey

import (
	"bytes"
	"cmp"
	"crypto/ecdh"
	"crypto/rand"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/base32"
	"errors"
	"fmt"
	"slices"
	"strings"

	"filippo.io/edwards25519"

	"github.com/precast-krm/precast/internal/secret"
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

const (
	addressSuffix  = ".onion"
	addressLength  = 56
	addressVersion = 3
	publicKeySize  = 32
)

var torBase32 = base32.StdEncoding.WithPadding(base32.NoPadding)

// Address is an onion address as tor writes it: in lower case, with ".onion".
type Address string

func addressOf(public []byte) Address {
	version := []byte{addressVersion}
	checksum := sha3.Sum256(slices.Concat([]byte(".onion checksum"), public, version))
	encoded := torBase32.EncodeToString(slices.Concat(public, checksum[:2], version))
	return Address(strings.ToLower(encoded) + addressSuffix)
}

// ParseAddress reads an address in either letter case, with or without ".onion".
// Its errors continue a sentence about the text, as in "has a wrong checksum".
func ParseAddress(text string) (Address, error) {
	name := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), addressSuffix)
	decoded, err := torBase32.DecodeString(strings.ToUpper(name))
	if err != nil || len(name) != addressLength || len(decoded) < publicKeySize {
		return "", errors.New(`is not 56 letters and digits followed by ".onion"`)
	}
	address := addressOf(decoded[:publicKeySize])
	if string(address) != name+addressSuffix {
		return "", errors.New("has a wrong checksum, so it was mistyped")
	}
	return address, nil
}

const (
	clientPrefix    = "descriptor:x25519:"
	clientKeyLength = 52
	clientAlphabet  = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz234567"
)

// GenerateClient returns a new client's public key in base32, and its .auth_private file for a service.
func GenerateClient(service Address) (public string, private secret.Value, err error) {
	key, err := ecdh.X25519().GenerateKey(rand.Reader)
	if err != nil {
		return "", private, err
	}
	name := cmp.Or(strings.TrimSuffix(string(service), addressSuffix), UnknownAddress)
	line := name + ":" + clientPrefix + torBase32.EncodeToString(key.Bytes()) + "\n"
	return torBase32.EncodeToString(key.PublicKey().Bytes()), secret.New(line), nil
}

// UnknownAddress starts the private line for a service whose address is not known.
const UnknownAddress = "ADDRESS"

// CheckClient checks a client's public key, which may have "descriptor:x25519:"
// before it and white space anywhere. Its errors continue a sentence about the text.
func CheckClient(text []byte) error {
	line := strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "").Replace(string(text))
	key := strings.TrimPrefix(line, clientPrefix)
	switch {
	case line == "":
		return errors.New("is empty")
	case strings.Contains(line, ":"+clientPrefix):
		return errors.New("is a client's private line, which only the client may have")
	case len(key) != clientKeyLength || strings.Trim(key, clientAlphabet) != "":
		return errors.New(`is not 52 base32 characters, alone or after "` + clientPrefix + `"`)
	}
	return nil
}

// IsPublicClientEntry reports whether a Secret's entry can only be part of a client's public key.
// A private key looks like a bare public one, so that counts only under its usual names.
func IsPublicClientEntry(key, text string) bool {
	if key == "keyType" { // as tor-controller's manual has it
		return text == "x25519"
	}
	isNamed := key == ClientPublicEntry || key == ClientLineEntry || strings.HasPrefix(text, clientPrefix)
	return isNamed && CheckClient([]byte(text)) == nil
}
