package seal

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/bitnami/sealed-secrets/pkg/crypto"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/secret"
)

const (
	// MinSeedSize is the least length of a seed, in bytes.
	MinSeedSize = 32
	// SuffixLength is the number of hex digits that [Sealer.Suffix] returns.
	SuffixLength = 10
	// derivationTag versions the derivation that docs/security.md specifies. A change rewrites every user's ciphertext.
	derivationTag = "precast.dev/seal/v1"
	// suffixTag versions the suffix. A change renames Secrets, and so replaces pods.
	suffixTag = "precast.dev/roll/v1"
)

// Sealer seals for one controller key. It is safe for concurrent use.
type Sealer struct {
	key         *rsa.PublicKey
	keyDER      string
	fingerprint string
	seed        secret.Value
}

// WithSeed returns a Sealer that gives equal ciphertext for equal input.
func (s *Sealer) WithSeed(seed secret.Value) (*Sealer, error) {
	if seed.Len() < MinSeedSize {
		return nil, fmt.Errorf("the seed is shorter than %d bytes", MinSeedSize)
	}
	seeded := *s
	seeded.seed = seed
	return &seeded, nil
}

// KeyFingerprint returns the name by which the controller knows the key.
func (s *Sealer) KeyFingerprint() string { return s.fingerprint }

// Seal encrypts values into sealed, for its namespace, name and scope.
func (s *Sealer) Seal(sealed *SealedSecret, values map[string]secret.Value) error {
	scope := sealed.Scope()
	if sealed.Namespace == "" && scope != ClusterWide {
		return errors.New("sealing in scope " + string(scope) + " needs a namespace")
	}
	// The OAEP label binds ciphertext to its target. It is the target less its wildcards.
	label := strings.TrimRight(scope.Target(sealed.Namespace, sealed.Name), "/*")
	keys := slices.Collect(maps.Keys(values))
	ciphertexts, err := parallel.TryMap(keys, func(key string) ([]byte, error) {
		value := values[key].Reveal()
		random := s.randomness(label, sealed.Namespace, sealed.Name, key, value)
		return crypto.HybridEncrypt(random, s.key, []byte(value), []byte(label))
	})
	if err != nil {
		return fmt.Errorf("cannot be sealed: %w", err)
	}
	sealed.Annotations[api.KeyFingerprintAnnotation] = s.fingerprint
	for i, key := range keys {
		sealed.Spec.EncryptedData[key] = base64.StdEncoding.EncodeToString(ciphertexts[i])
	}
	return nil
}

// randomness returns the 64 bytes that one entry needs: its session key and its
// OAEP seed. They must depend on the value, since AES-GCM gets a fixed nonce.
// The reader ends after them, so an encryption that wants more fails.
func (s *Sealer) randomness(label, namespace, name, key, value string) io.Reader {
	if s.seed.Len() == 0 {
		return rand.Reader
	}
	mac := hmac.New(sha512.New, []byte(s.seed.Reveal()))
	return bytes.NewReader(digest(mac, derivationTag, s.keyDER, label, namespace, name, key, value))
}

// Suffix returns text for a name that changes with the values and with nothing else, not even the
// certificate. It returns "" without a seed, since anyone could then test guesses against it.
func (s *Sealer) Suffix(namespace, name string, values map[string]secret.Value) string {
	if s.seed.Len() == 0 {
		return ""
	}
	fields := []string{suffixTag, namespace, name}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fields = append(fields, key, values[key].Reveal())
	}
	sum := digest(hmac.New(sha512.New, []byte(s.seed.Reveal())), fields...)
	return hex.EncodeToString(sum)[:SuffixLength]
}

// Hash returns the SHA-256 of tag, the public key and fields. It has no
// secret key, so no field may be a secret.
func (s *Sealer) Hash(tag string, fields ...string) []byte {
	return digest(sha256.New(), append([]string{tag, s.keyDER}, fields...)...)
}

// digest puts its length before each field, so that no two lists hash alike.
func digest(h hash.Hash, fields ...string) []byte {
	for _, field := range fields {
		h.Write(binary.BigEndian.AppendUint64(nil, uint64(len(field))))
		h.Write([]byte(field))
	}
	return h.Sum(nil)
}
