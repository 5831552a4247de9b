package keygen_test

import (
	"crypto/ecdh"
	"encoding/base32"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/functions/onion/keygen"
	"github.com/precast-krm/precast/internal/onionkey"
)

func TestAClientsFileHoldsThePrivateHalfOfItsSecret(t *testing.T) {
	address := string(onionkey.Generate().Address())
	p := run(t, keygen.Options{Name: "alice", Client: true, Address: address})
	line, err := os.ReadFile("alice.auth_private")
	require.NoError(t, err)
	text, found := strings.CutPrefix(string(line), strings.TrimSuffix(address, ".onion")+":descriptor:x25519:")
	require.True(t, found)

	encoding := base32.StdEncoding.WithPadding(base32.NoPadding)
	private, err := encoding.DecodeString(text)
	require.NoError(t, err)
	key, err := ecdh.X25519().NewPrivateKey(private)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"publicKey": encoding.EncodeToString(key.PublicKey().Bytes())},
		p.secret(t, 0).StringData)
}
