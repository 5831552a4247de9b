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
	"github.com/precast-krm/precast/internal/testing/rendertest"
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

func TestAGitignoreKeepsItsLastLine(t *testing.T) {
	t.Chdir(rendertest.Write(t, rendertest.File{Path: ".gitignore", Text: "*.log"}))
	require.Empty(t, runHere(t, keygen.Options{Name: "alice", Client: true}).message)
	text, err := os.ReadFile(".gitignore")
	require.NoError(t, err)
	assert.Equal(t, "*.log\n/alice.auth_private\n", string(text))
}

func TestNoPrivateKeyIsWrittenWhereGitWouldSeeIt(t *testing.T) {
	t.Chdir(rendertest.Write(t, rendertest.File{Path: "rules", Text: ""}))
	assert.Contains(t, runHere(t, keygen.Options{Name: "alice", Client: true, PrivateFile: "a\nb"}).message, "line break")
	require.NoError(t, os.Symlink("rules", ".gitignore"))
	assert.Contains(t, runHere(t, keygen.Options{Name: "alice", Client: true}).message, "Git would not read it")
	assert.NoFileExists(t, "alice.auth_private")
}
