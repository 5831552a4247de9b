package seal_test

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"crypto/x509"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"encoding/pem"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/testing/sealtest"
)

// input is all that one ciphertext depends on.
type input struct {
	certificate, seed           string
	scope                       seal.Scope
	namespace, name, key, value string
}

func usual() input {
	return input{sealtest.Shared().Certificate, strings.Repeat("s", 32), seal.Strict, "web", "db", "password", "hunter2"}
}

func (in input) seal(t *testing.T) *seal.SealedSecret {
	t.Helper()
	sealer, err := seal.ParseCertificate([]byte(in.certificate))
	require.NoError(t, err)
	if in.seed != "" {
		sealer, err = sealer.WithSeed(secret.New(in.seed))
		require.NoError(t, err)
	}
	sealed := seal.New(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: in.namespace, Name: in.name}}, in.scope)
	require.NoError(t, sealer.Seal(sealed, map[string]secret.Value{in.key: secret.New(in.value)}))
	return sealed
}

func (in input) ciphertext(t *testing.T) []byte {
	t.Helper()
	ciphertext, err := base64.StdEncoding.DecodeString(in.seal(t).Spec.EncryptedData[in.key])
	require.NoError(t, err)
	return ciphertext
}

// The expected bytes follow docs/security.md, without Go's RSA code.
func TestCiphertextIsAsSpecified(t *testing.T) {
	in := usual()
	block, _ := pem.Decode([]byte(in.certificate))
	certificate, err := x509.ParseCertificate(block.Bytes)
	require.NoError(t, err)
	key := certificate.PublicKey.(*rsa.PublicKey)

	for scope, label := range map[seal.Scope]string{
		seal.Strict: "web/db", seal.NamespaceWide: "web",
		seal.ClusterWide: "",
	} {
		mac := hmac.New(sha512.New, []byte(in.seed))
		for _, field := range []string{
			"precast.dev/seal/v1", string(x509.MarshalPKCS1PublicKey(key)), label, "web", "db",
			"password", "hunter2",
		} {
			mac.Write(append(binary.BigEndian.AppendUint64(nil, uint64(len(field))), field...))
		}
		sessionKey, oaepSeed := mac.Sum(nil)[:32], mac.Sum(nil)[32:]
		aesBlock, err := aes.NewCipher(sessionKey)
		require.NoError(t, err)
		gcm, err := cipher.NewGCM(aesBlock)
		require.NoError(t, err)
		want := slices.Concat([]byte{1, 0}, oaep(key, sessionKey, oaepSeed, label),
			gcm.Seal(nil, make([]byte, 12), []byte("hunter2"), nil))

		in.scope = scope
		assert.Equal(t, want, in.ciphertext(t), scope)
	}
}

// oaep is RSAES-OAEP of RFC 8017, with SHA-256.
func oaep(key *rsa.PublicKey, message, seed []byte, label string) []byte {
	mask := func(data, from []byte) []byte {
		var stream []byte
		for i := uint32(0); len(stream) < len(data); i++ {
			sum := sha256.Sum256(binary.BigEndian.AppendUint32(slices.Clone(from), i))
			stream = append(stream, sum[:]...)
		}
		return stream[:subtle.XORBytes(stream, stream, data)]
	}
	labelHash := sha256.Sum256([]byte(label))
	block := mask(slices.Concat(labelHash[:], make([]byte, key.Size()-len(message)-2*sha256.Size-2), []byte{1}, message),
		seed)
	number := new(big.Int).SetBytes(slices.Concat(mask(seed, block), block))
	return number.Exp(number, big.NewInt(int64(key.E)), key.N).FillBytes(make([]byte, key.Size()))
}

// A session key that two values shared would give both away, as the nonce is fixed.
func TestEveryInputChangesTheSessionKey(t *testing.T) {
	otherCertificate := sealtest.NewKey(2048).Certificate
	for name, change := range map[string]func(*input){
		"value":        func(in *input) { in.value = "hunter3" },
		"key":          func(in *input) { in.key = "other" },
		"name":         func(in *input) { in.name = "other" },
		"namespace":    func(in *input) { in.namespace = "other" },
		"scope":        func(in *input) { in.scope = seal.NamespaceWide },
		"seed":         func(in *input) { in.seed += "s" },
		"certificate":  func(in *input) { in.certificate = otherCertificate },
		"field border": func(in *input) { in.name, in.key = "dbp", "assword" },
	} {
		before := usual()
		before.scope = seal.ClusterWide // so that the label hides no missing field
		after := before
		change(&after)
		const start, end = 2 + 256, 2 + 256 + len("hunter")
		assert.NotEqual(t, before.ciphertext(t)[start:end], after.ciphertext(t)[start:end], name)
	}
}

func TestWithoutASeedSealingIsRandom(t *testing.T) {
	in := usual()
	in.seed = ""
	first := in.ciphertext(t)
	assert.NotEqual(t, first, in.ciphertext(t))
}

func TestAScopeOpensWhereItSays(t *testing.T) {
	for _, c := range []struct {
		scope           seal.Scope
		namespace, name string
		opens           bool
	}{
		{seal.Strict, "web", "db", true},
		{seal.Strict, "web", "other", false},
		{seal.NamespaceWide, "web", "other", true},
		{seal.NamespaceWide, "other", "db", false},
		{seal.ClusterWide, "other", "other", true},
	} {
		in := usual()
		in.scope = c.scope
		sealed := in.seal(t)
		sealed.Namespace, sealed.Name = c.namespace, c.name
		manifest, err := json.Marshal(sealed)
		require.NoError(t, err)
		_, err = sealtest.Shared().Unseal(t, manifest)
		assert.Equal(t, c.opens, err == nil, "%+v", c)
		assert.Equal(t, c.opens, sealed.Annotations["precast.dev/sealed-for"] == c.scope.Target(c.namespace, c.name), "%+v",
			c)
	}
}

func TestUnusableCertificates(t *testing.T) {
	small, err := rsa.GenerateKey(rand.Reader, 1024)
	require.NoError(t, err)
	large, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	curve, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	tomorrow := time.Now().Add(24 * time.Hour)
	for want, text := range map[string]string{
		"holds no PEM certificate": "error: cannot fetch certificate",
		"holds a private key":      sealtest.Shared().Certificate + sealtest.Shared().PrivateKey(),
		"is damaged":               "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n",
		"key is ECDSA":             sealtest.Certify(curve, tomorrow),
		"has 1024 bits":            sealtest.Certify(small, tomorrow),
		"expired on 2020-01-02":    sealtest.Certify(large, time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)),
	} {
		_, err := seal.ParseCertificate([]byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestACertificateAsPeopleSaveIt(t *testing.T) {
	clean := sealtest.Shared().Certificate
	want, err := seal.ParseCertificate([]byte(clean))
	require.NoError(t, err)
	wide := "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for name, text := range map[string]string{
		"Latin-1 above the block": "subject=caf\xe9\n" + clean,
		"a mark and CRLF":         "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":                  wide,
	} {
		got, err := seal.ParseCertificate([]byte(text))
		require.NoError(t, err, name)
		assert.Equal(t, want.KeyFingerprint(), got.KeyFingerprint(), name)
	}
	other, err := seal.ParseCertificate([]byte(sealtest.NewKey(2048).Certificate))
	require.NoError(t, err)
	assert.NotEqual(t, want.KeyFingerprint(), other.KeyFingerprint())
}
