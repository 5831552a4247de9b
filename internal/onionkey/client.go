package onionkey

import (
	"cmp"
	"crypto/ecdh"
	"crypto/rand"
	"errors"
	"strings"
)

const (
	clientPrefix    = "descriptor:x25519:"
	clientKeyLength = 52
	clientAlphabet  = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz234567"
)

// ClientKey lets one client into a private service. Printing one shows nothing secret.
type ClientKey struct {
	private func() []byte
	public  []byte
}

// GenerateClient returns a new client key.
func GenerateClient() (ClientKey, error) {
	key, err := ecdh.X25519().GenerateKey(rand.Reader)
	if err != nil {
		return ClientKey{}, err
	}
	return ClientKey{private: key.Bytes, public: key.PublicKey().Bytes()}, nil
}

// Public returns the public key in base32.
func (k ClientKey) Public() string { return torBase32.EncodeToString(k.public) }

// UnknownAddress starts the private line for a service whose address is not known.
const UnknownAddress = "ADDRESS"

// PrivateLine returns the client's .auth_private file for a service. It is secret.
func (k ClientKey) PrivateLine(service Address) string {
	name := cmp.Or(strings.TrimSuffix(string(service), addressSuffix), UnknownAddress)
	return name + ":" + clientPrefix + torBase32.EncodeToString(k.private()) + "\n"
}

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
