// Package sealtest makes controller keys for tests, and opens SealedSecrets with
// the Sealed Secrets project's own code.
package sealtest

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"sync"
	"testing"
	"time"

	upstream "github.com/bitnami/sealed-secrets/pkg/apis/sealedsecrets/v1alpha1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/yaml"
)

// Key is a controller's key.
type Key struct {
	// Certificate is PEM text.
	Certificate string
	private     *rsa.PrivateKey
}

// Shared returns one key for all the tests of a package.
var Shared = sync.OnceValue(func() *Key { return NewKey(2048) })

// NewKey returns a new key with a certificate that is valid for a day.
func NewKey(bits int) *Key {
	private := must(rsa.GenerateKey(rand.Reader, bits))
	return &Key{Certificate: Certify(private, time.Now().Add(24*time.Hour)), private: private}
}

// Certify returns a self-signed certificate, as PEM text.
func Certify(key crypto.Signer, notAfter time.Time) string {
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: notAfter}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

// PrivateKey returns the private key as PEM text.
func (k *Key) PrivateKey() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(k.private)}))
}

// Unseal returns the Secret that a controller makes of a SealedSecret's manifest.
func (k *Key) Unseal(tb testing.TB, manifest []byte) (*corev1.Secret, error) {
	tb.Helper()
	var sealed upstream.SealedSecret
	require.NoError(tb, yaml.UnmarshalStrict(manifest, &sealed))
	return sealed.Unseal(serializer.CodecFactory{}, map[string]*rsa.PrivateKey{"": k.private})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
