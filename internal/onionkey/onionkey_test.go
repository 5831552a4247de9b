package onionkey

import (
	"crypto/ecdh"
	"crypto/ed25519"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The first key of RFC 8032, section 7.1, and its onion address.
const (
	rfcSeed    = "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60"
	rfcAddress = "25njqamcweflpvkl73j4szahhihoc4xt3ktcgjnpaingr5yhkenl5sid.onion"
)

func rfcKey(t *testing.T) Key {
	t.Helper()
	seed, err := hex.DecodeString(rfcSeed)
	require.NoError(t, err)
	return fromSeed(seed)
}

func TestAddressOfAKnownKey(t *testing.T) {
	assert.Equal(t, Address(rfcAddress), rfcKey(t).Address())
}

func TestKeysAgreeWithEd25519AndSurviveTheirFile(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for range 50 {
		seed := make([]byte, ed25519.SeedSize)
		_, _ = random.Read(seed)
		key := fromSeed(seed)
		assert.EqualValues(t, ed25519.NewKeyFromSeed(seed).Public(), key.public)

		parsed, err := Parse(key.File())
		require.NoError(t, err)
		assert.Equal(t, key.Entries(), parsed.Entries())
	}
}

func TestGeneratedKeysDiffer(t *testing.T) {
	first, second := Generate(), Generate()
	assert.NotEqual(t, first.Address(), second.Address())
}

func TestEntriesHaveTheOperatorsSizes(t *testing.T) {
	sizes := map[string]int{}
	for name, value := range Generate().Entries() {
		sizes[name] = len(value)
	}
	assert.Equal(t, map[string]int{
		"onionAddress": 62, "privateKey": 64, "privateKeyFile": 96, "publicKey": 32,
		"publicKeyFile": 64,
	}, sizes)
}

func TestParseRefusesOtherFiles(t *testing.T) {
	entries := rfcKey(t).Entries()
	file := string(entries[KeyFileEntry])
	for text, message := range map[string]string{
		"":                                "is empty",
		file[:95]:                         "has 95 bytes, not 96",
		file + "\n":                       "has 97 bytes, not 96",
		string(entries["privateKey"]):     "does not start with tor's key header",
		string(entries["publicKeyFile"]):  "is the public key, not the secret one",
		"-----BEGIN RSA PRIVATE KEY-----": "is a version 2 key, which tor no longer supports",
		secretHeader + strings.Repeat("\x00", 64): "holds a key of zero",
	} {
		_, err := Parse([]byte(text))
		assert.EqualError(t, err, message)
	}
}

func TestParseAddress(t *testing.T) {
	for _, text := range []string{
		rfcAddress, strings.ToUpper(rfcAddress), strings.TrimSuffix(rfcAddress, ".onion"),
		rfcAddress + "\n",
	} {
		address, err := ParseAddress(text)
		require.NoError(t, err)
		assert.Equal(t, Address(rfcAddress), address)
	}
	for text, message := range map[string]string{
		"":                       "is not 56",
		"expyuzz4wqqyqhjn.onion": "is not 56",
		"http://" + rfcAddress:   "is not 56",
		"1" + rfcAddress[1:]:     "is not 56",
		rfcAddress[:8] + strings.Repeat("\n", 40) + rfcAddress[48:]: "is not 56",
		"3" + rfcAddress[1:]:        "wrong checksum",
		rfcAddress[:55] + "e.onion": "wrong checksum",
	} {
		_, err := ParseAddress(text)
		assert.ErrorContains(t, err, message, "%q", text)
	}
}

func TestClientKeyHalvesBelongTogether(t *testing.T) {
	public, line, err := GenerateClient(rfcAddress)
	require.NoError(t, err)
	encoded, found := strings.CutPrefix(line.Reveal(),
		strings.TrimSuffix(rfcAddress, ".onion")+":descriptor:x25519:")
	require.True(t, found)
	raw, err := torBase32.DecodeString(strings.TrimSpace(encoded))
	require.NoError(t, err)
	private, err := ecdh.X25519().NewPrivateKey(raw)
	require.NoError(t, err)
	assert.Equal(t, torBase32.EncodeToString(private.PublicKey().Bytes()), public)
}

func TestCheckClient(t *testing.T) {
	public, line, err := GenerateClient(rfcAddress)
	require.NoError(t, err)
	_, unaddressed, err := GenerateClient("")
	require.NoError(t, err)
	for _, text := range []string{public, strings.ToLower(public), public + "\r\n", "descriptor:x25519:" + public + "\n"} {
		require.NoError(t, CheckClient([]byte(text)))
	}
	for text, message := range map[string]string{
		"\n":                            "is empty",
		public[1:]:                      "is not 52",
		public + "====":                 "is not 52",
		public[:20] + "0" + public[21:]: "is not 52",
		"descriptor:ed25519:" + public:  "is not 52",
		line.Reveal():                   "private line",
		unaddressed.Reveal():            "private line",
	} {
		assert.ErrorContains(t, CheckClient([]byte(text)), message)
	}
}

func TestPrintingAKeyShowsNothingSecret(t *testing.T) {
	key := rfcKey(t)
	for _, verb := range []string{"%v", "%+v", "%d", "%x", "%s"} {
		secret := strings.Trim(fmt.Sprintf(verb, key.expanded()[:8]), "[]")
		assert.NotContains(t, fmt.Sprintf(verb, key), secret)
	}
}
