package onionkey

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzParse gives the same bytes to the parsers of keys, addresses and clients.
// What one accepts must lose nothing, and be safe in a torrc or a shell word.
func FuzzParse(f *testing.F) {
	key := fromSeed(make([]byte, 32))
	f.Add(key.File())
	f.Add(key.Entries()["publicKeyFile"])
	f.Add([]byte(key.Address()))
	f.Add([]byte(clientPrefix + strings.Repeat("A", clientKeyLength) + "\r\n"))
	plainAddress := regexp.MustCompile(`^[a-z2-7]{55}d\.onion$`)
	// As the start script checks it.
	plainClient := regexp.MustCompile(`^(descriptor:x25519:)?[A-Za-z2-7]{52}$`)

	f.Fuzz(func(t *testing.T, text []byte) {
		if key, err := Parse(text); err == nil {
			require.Equal(t, text, key.File())
			address, err := ParseAddress(string(key.Address()))
			require.NoError(t, err)
			require.Equal(t, key.Address(), address)
		}
		if address, err := ParseAddress(string(text)); err == nil {
			require.Regexp(t, plainAddress, string(address))
			require.Contains(t, strings.ToLower(string(text)), strings.TrimSuffix(string(address), addressSuffix))
		}
		line := strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "").Replace(string(text))
		require.Equal(t, plainClient.MatchString(line), CheckClient(text) == nil)
	})
}
