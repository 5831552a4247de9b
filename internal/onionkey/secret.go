package onionkey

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
