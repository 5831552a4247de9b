package seal

import (
	"cmp"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/bitnami/sealed-secrets/pkg/crypto"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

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
