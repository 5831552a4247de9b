package seal

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bitnami/sealed-secrets/pkg/crypto"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/yamltree"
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

const (
	minKeyBits = 2048
	fetchCure  = "get the controller's with `kubeseal --fetch-cert > cert.pem`"
)

// Load returns a Sealer, without a seed, for the certificate in the settings.
// If there is no usable one, it reports why and returns nil.
func Load(cfg *config.Config, findings *krm.Findings) *Sealer {
	if cfg.Sealing.Certificate == "" && cfg.Sealing.CertificateFile == "" {
		findings.On(nil).Errorf(nil, "sealing needs a certificate; %s, "+
			"and name it in sealing.certificateFile or --certificate", fetchCure)
		return nil
	}
	sealer, err := newSealer(ReadCertificate(cfg))
	if err != nil {
		path := settingsPath.Child("certificateFile")
		if cfg.Sealing.Certificate != "" {
			path = settingsPath.Child("certificate")
		}
		findings.On(cfg.Source(path)).Errorf(path, "%v; %s", err, fetchCure)
	}
	return sealer
}

// ReadCertificate returns the certificate in the settings, even one that has expired or is too weak to seal for.
func ReadCertificate(cfg *config.Config) (*x509.Certificate, error) {
	file := cfg.Sealing.CertificateFile
	if cfg.Sealing.Certificate != "" || file == "" {
		return firstCertificate([]byte(cfg.Sealing.Certificate))
	}
	text, err := new(yamltree.Parser).ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", file, cmp.Or(errors.Unwrap(err), err)) // without the path again
	}
	return firstCertificate(text)
}

// KeyFingerprint returns that of the certificate in the settings, even one that has expired.
func KeyFingerprint(cfg *config.Config) (string, error) {
	certificate, err := ReadCertificate(cfg)
	if err != nil {
		return "", err
	}
	return crypto.PublicKeyFingerprint(certificate.PublicKey.(*rsa.PublicKey))
}

// NoteExpiry adds a note if the certificate in the settings expires within the given time, or has expired.
func NoteExpiry(cfg *config.Config, within time.Duration, findings *krm.Findings) {
	certificate, err := ReadCertificate(cfg) // a job that only locks need not have one
	if err == nil && time.Until(certificate.NotAfter) < within {
		findings.On(nil).Notef(nil, "the certificate in %s is valid until %s, and renders fail after that; %s",
			cmp.Or(cfg.Sealing.CertificateFile, "sealing.certificate"),
			certificate.NotAfter.UTC().Format(time.DateOnly), fetchCure)
	}
}

// ParseCertificate returns a Sealer, without a seed, for the first certificate
// in PEM text. Its errors quote nothing, as the text may be a key by mistake.
func ParseCertificate(text []byte) (*Sealer, error) { return newSealer(firstCertificate(text)) }

func newSealer(certificate *x509.Certificate, err error) (*Sealer, error) {
	if err != nil {
		return nil, err
	}
	key := certificate.PublicKey.(*rsa.PublicKey)
	switch {
	case key.N.BitLen() < minKeyBits:
		return nil, fmt.Errorf("the certificate's key has %d bits, fewer than %d", key.N.BitLen(), minKeyBits)
	case time.Now().After(certificate.NotAfter):
		return nil, fmt.Errorf("the certificate expired on %s", certificate.NotAfter.UTC().Format(time.DateOnly))
	}
	fingerprint, err := crypto.PublicKeyFingerprint(key)
	return &Sealer{key: key, keyDER: string(x509.MarshalPKCS1PublicKey(key)), fingerprint: fingerprint}, err
}

// firstCertificate returns one with an RSA key.
func firstCertificate(text []byte) (*x509.Certificate, error) {
	text = yamltree.WithoutMark(text) // PowerShell saves a command's output as UTF-16
	var first *pem.Block
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if strings.HasSuffix(block.Type, "PRIVATE KEY") {
			return nil, errors.New("this holds a private key, which must stay in the cluster")
		}
		if first == nil && block.Type == "CERTIFICATE" {
			first = block
		}
	}
	if first == nil {
		return nil, errors.New("this holds no PEM certificate")
	}
	certificate, err := x509.ParseCertificate(first.Bytes)
	if err != nil {
		return nil, errors.New("the certificate is damaged")
	}
	if certificate.PublicKeyAlgorithm != x509.RSA {
		return nil, fmt.Errorf("the certificate's key is %s, and Sealed Secrets needs RSA", certificate.PublicKeyAlgorithm)
	}
	return certificate, nil
}
