package ssm_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/render"
)

const clientKey = "N2NU7BSRL6YODZCYPN4CREB54TYLKGIE2KYOQWLFYC23ZJVCE5DQ"

var toFolder = render.Options{OutputDir: "rendered"}

func TestAFolderRefusesASecretWithValues(t *testing.T) {
	t.Parallel()
	for _, rest := range []string{
		"stringData: {k: " + marker + "}",
		"data: {k: " + encoded(marker) + ", empty: ''}",
		"data: {k: " + encoded(marker) + "}\nstringData: {k: ''}",
		"stringData: {k: {nested: " + marker + "}}",
		"stringData: [" + marker + "]",
		"stringdata: {k: " + marker + "}",
		"stringData: {publicKey: " + marker + "}",
		"stringData: {publicKey: " + clientKey + ", privateKey: " + clientKey + "}",
		"stringData: {authKey: 'site:descriptor:x25519:" + clientKey + "'}",
	} {
		result := renderWith(t, toFolder, secretYAML("name: s", rest), fromFile)
		assertOnlyError(t, result, `set sealing.plainSecrets: seal, or the annotation precast.dev/seal: "true"`)
	}
}

func TestWhatLetsASecretIntoAFolder(t *testing.T) {
	t.Parallel()
	const entry = "stringData: {k: no-secret}"
	plain := secretYAML("name: s", entry)
	optedOut := secretYAML(`name: s, annotations: {precast.dev/seal: "false"}`, entry)
	assert.Contains(t, requireClean(t, renderWith(t, render.Options{}, plain, fromFile)).Output, entry)
	assert.Contains(t, requireClean(t, renderWith(t, toFolder, optedOut, fromFile)).Output, entry)
	assert.Contains(t, requireClean(t, renderWith(t, toFolder, plain, withPlainSecrets("allow"))).Output, entry)
	result := requireClean(t, renderWith(t, toFolder, plain, withPlainSecrets("seal"), shop.file()))
	assert.Equal(t, map[string]string{"k": "no-secret"}, entries(unseal(t, result, "s")))
}

func TestWhatIsNoSecretPassesUnderEverySetting(t *testing.T) {
	t.Parallel()
	for _, rest := range []string{
		"type: kubernetes.io/tls\ndata: {tls.crt: '', tls.key: }",
		"type: kubernetes.io/dockerconfigjson\ndata: {.dockerconfigjson: " + encoded("{}") + "}",
		"data: {k: 'ENC[AES256_GCM,data:x]'}\nsops: {version: 3.9.0}",
		"stringData: {publicKey: " + clientKey + "}",
		"stringData: {keyType: x25519, authKey: " + strings.ToLower(clientKey) + "}",
		"data: {alice: " + encoded("descriptor:x25519:"+clientKey+"\n") + "}",
	} {
		for _, settings := range []string{fromFile, withPlainSecrets("seal"), withPlainSecrets("refuse")} {
			result := requireClean(t, renderWith(t, toFolder, secretYAML("name: s", rest), settings))
			assert.NotNil(t, result.Find("Secret", "s"), rest)
		}
	}
}
