package keygen_test

import (
	"bytes"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/functions/onion/keygen"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/testing/paramstest"
	"github.com/precast-krm/precast/internal/testing/sealtest"
)

var balancedSecrets = []string{"shop-tor-secret", "shop-tor-obb-1-tor-secret", "shop-tor-obb-2-tor-secret"}

func TestTheFrontAndEachBackendGetAKeyOfTheirOwn(t *testing.T) {
	front := onionkey.Generate()
	p := run(t, keygen.Options{Name: "shop", Backends: 2, Import: "-", Stdin: bytes.NewReader(front.File())})
	require.Len(t, p.manifests, 3, p.message)
	names := map[string]string{}
	for i, manifest := range p.manifests {
		secret, err := sealtest.Shared().Unseal(t, manifest)
		require.NoError(t, err)
		address := addressOf(t, secret.Data[onionkey.KeyFileEntry])
		assert.Equal(t, balancedSecrets[i], secret.Name)
		assert.Contains(t, string(manifest), api.OnionAddressAnnotation+": "+address)
		assert.Contains(t, p.notes, address)
		names[address] = secret.Name
	}
	assert.Len(t, names, 3)
	assert.Equal(t, "shop-tor-secret", names[string(front.Address())], "the imported key is the front's")
}

func TestAddingBackendsLeavesTheStoredKeysAlone(t *testing.T) {
	server := paramstest.Start(t)
	first := run(t, keygen.Options{Name: "shop", Parameter: "/key", Backends: 1})
	again := run(t, keygen.Options{Name: "shop", Parameter: "/key", Backends: 2})
	assert.Empty(t, again.manifests)
	assert.Contains(t, again.message, "to add backends, give the first new one's number with --from")
	assert.NotContains(t, again.message, "delete")

	added := run(t, keygen.Options{Name: "shop", Parameter: "/key", Backends: 2, FirstBackend: 2})
	all := printed{manifests: append(first.manifests, added.manifests...), message: added.message}
	require.Len(t, all.manifests, 3)
	for i, parameter := range []string{"/key", "/key-backend-1", "/key-backend-2"} {
		secret := all.secret(t, i)
		assert.Equal(t, balancedSecrets[i], secret.Name)
		assert.Equal(t, fmt.Sprintf("ref+awsssm:/%s?decode=base64", parameter), secret.StringData["privateKeyFile"])
		assert.Equal(t, addressOf(t, storedKey(t, server, parameter)), secret.Annotations[api.OnionAddressAnnotation])
	}
}

func TestAFailureHalfwayNamesTheParametersThatItLeaves(t *testing.T) {
	server := paramstest.Start(t)
	front := onionkey.Generate().File()
	run(t, keygen.Options{Name: "shop", Parameter: "/key", Import: "-", Stdin: bytes.NewReader(front)})
	server.Put("/key-backend-2", "another service's key")

	p := run(t, keygen.Options{Name: "shop", Parameter: "/key", Backends: 3, Import: "-", Stdin: bytes.NewReader(front)})
	assert.Empty(t, p.manifests)
	assert.Contains(t, p.message, "/key-backend-2 exists already")
	assert.Contains(t, p.message, "no Secret refers to /key, /key-backend-1; delete what is new")
	kind, _ := server.Get("/key-backend-3")
	assert.Empty(t, kind)
}

func TestABalancedNameLeavesRoomForItsBackends(t *testing.T) {
	assert.Len(t, run(t, keygen.Options{Name: strings.Repeat("a", 37), Backends: 8, Plain: true}).manifests, 9)
	assert.Contains(t, run(t, keygen.Options{Name: strings.Repeat("a", 38), Backends: 1, Plain: true}).message,
		"cannot name an OnionBalancedService; use at most 37")
}

func TestAnInterruptedRunCanBeRunAgain(t *testing.T) {
	server := paramstest.Start(t)
	var puts atomic.Int32
	server.Refuse = func(paramstest.Call) *paramstest.Error {
		if puts.Add(1) == 3 {
			return paramstest.Denied
		}
		return nil
	}
	options := keygen.Options{Name: "shop", Parameter: "/key", Backends: 2, Output: "keys.yaml"}
	assert.Contains(t, run(t, options).message, "no Secret refers to /key, /key-backend-1 yet; run the same command again")
	assert.NoFileExists(t, "keys.yaml")
	front := storedKey(t, server, "/key")

	imported := options
	imported.Import, imported.Stdin = "-", bytes.NewReader(onionkey.Generate().File())
	assert.Contains(t, runHere(t, imported).message, "/key exists already", "an imported key is never swapped for another")
	assert.FileExists(t, "keys.yaml.pending")

	p := runHere(t, options)
	require.Empty(t, p.message)
	assert.Equal(t, front, storedKey(t, server, "/key"))
	for i, parameter := range []string{"/key", "/key-backend-1", "/key-backend-2"} {
		address := addressOf(t, storedKey(t, server, parameter))
		assert.Equal(t, address, p.secret(t, i).Annotations[api.OnionAddressAnnotation])
		assert.Contains(t, p.notes, address)
	}
	assert.NoFileExists(t, "keys.yaml.pending")

	options.Output = "staging.yaml"
	for range 2 {
		assert.Contains(t, runHere(t, options).message, "/key exists already", "a finished run's key is not taken")
		assert.NoFileExists(t, "staging.yaml.pending", "nothing is left to finish")
	}
}
