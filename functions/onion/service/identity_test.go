package service_test

import (
	"encoding/base64"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

const (
	keyName   = "site-tor-secret"
	sealedKey = "encryptedData: {privateKeyFile: AgA=}"
)

func assertPinned(t *testing.T, result rendertest.Result) {
	t.Helper()
	require.Empty(t, result.Messages)
	deployment := deploymentOf(t, result)
	assert.EqualValues(t, key.Address(), deployment.Annotations[api.OnionAddressAnnotation])
	assert.Equal(t, []string{"start", "0", string(key.Address())}, deployment.Spec.Template.Spec.Containers[0].Args)
}

func TestWhatPinsTheAddress(t *testing.T) {
	t.Parallel()
	unpinned := site(markPublic, oneRule)
	for name, objects := range map[string][]string{
		"the service":         {site(pin+public, oneRule)},
		"a plain key":         {unpinned, secret(keyName, "", keyData)},
		"all three, agreeing": {site(pin+public, oneRule), secret(keyName, pin, keyData)},
		"a SealedSecret":      {unpinned, sealedSecret(keyName, pin, sealedKey)},
		"kubeseal's template": {
			unpinned,
			sealedSecret(keyName, "", sealedKey+", template: {metadata: {annotations: {"+pin+"}}}"),
		},
		"a SOPS Secret": {
			unpinned,
			secret(keyName, pin, `data: {privateKeyFile: "ENC[AES256_GCM,data:AA==,type:str]"}`+"\nsops: {}"),
		},
		"a Secret for Flux": {unpinned, secret(keyName, pin, `data: {privateKeyFile: "${KEY}"}`)},
		"not an encrypted pin": {
			site(pin+public, oneRule),
			secret(keyName, `precast.dev/onion-address: "ENC[x]"`, `data: {privateKeyFile: "ENC[x]"}`),
		},
		"not a key kept at home": {
			unpinned, secret(keyName, otherPin+`, config.kubernetes.io/local-config: "true"`, keyData),
			sealedSecret(keyName, pin, sealedKey),
		},
	} {
		t.Run(name, func(t *testing.T) { assertPinned(t, renderWeb(t, objects...)) })
	}
}

func TestAKeyInSSMRendersTheSameAgain(t *testing.T) {
	t.Parallel()
	certificate, err := os.ReadFile("../../../examples/onion/cert.pem")
	require.NoError(t, err)
	const settings = "ssm: {parametersFile: parameters.yaml}\nsealing: {certificateFile: cert.pem, seed: /seed}"
	files := []rendertest.File{{Path: "cert.pem", Text: string(certificate)}, {Path: "parameters.yaml", Text: `
- {Name: /seed, Type: SecureString, Value: a-seed-that-is-long-enough-for-a-test}
- {Name: /site/privateKeyFile, Type: SecureString, Value: ` + base64.StdEncoding.EncodeToString(key.File()) + "}\n"}}

	const reference = "ref+awsssm://site/privateKeyFile?decode=base64"
	for name, objects := range map[string][]string{
		"a reference": {site(markPublic, oneRule), secret(keyName, pin, "stringData: {privateKeyFile: "+`"`+reference+`"}`)},
		"a reference in data": {
			site(markPublic, oneRule),
			secret(keyName, pin, "data: {privateKeyFile: "+base64.StdEncoding.EncodeToString([]byte(reference))+"}"),
		},
		"a plain key that is sealed with a reference": {
			site(pin+public, oneRule),
			secret(keyName, "", keyData+"\nstringData: {other: "+`"`+reference+`"}`),
		},
	} {
		t.Run(name, func(t *testing.T) {
			first := rendertest.Render(t, stream(append(objects, backend)...), settings, files...)
			assertPinned(t, first)
			assert.Equal(t, first.Output, rendertest.Render(t, first.Output, settings, files...).Output)
		})
	}
}

func TestNoPinIsAWarningWithBothCures(t *testing.T) {
	t.Parallel()
	unpinned := site("", oneRule)
	for _, objects := range [][]string{{unpinned}, {unpinned, sealedSecret(keyName, "", sealedKey)}} {
		result := renderWeb(t, objects...)
		assertOnly(t, result, "warning", "set the annotation precast.dev/onion-address to its address; for a new service, "+
			"run `precast keygen site -n web -o FILE`")
		assert.NotContains(t, deploymentOf(t, result).Annotations, api.OnionAddressAnnotation)
	}
}

func TestBadIdentities(t *testing.T) {
	t.Parallel()
	unpinned := site(markPublic, oneRule)
	short := base64.StdEncoding.EncodeToString(key.File()[:90])
	for message, objects := range map[string][]string{
		"is for " + string(key.Address()) + ", but":        {site(otherPin+public, oneRule), secret(keyName, "", keyData)},
		"pins " + string(otherKey.Address()) + "; restore": {unpinned, secret(keyName, otherPin, keyData)},
		"pins " + string(otherKey.Address()) +
			"; correct one": {site(pin+public, oneRule), sealedSecret(keyName, otherPin, sealedKey)},
		"onion-address]: the address is not 56": {site("precast.dev/onion-address: example.com"+public, oneRule)},
		"of SealedSecret web/site-tor-secret": {
			unpinned,
			sealedSecret(keyName, `precast.dev/onion-address: ""`, sealedKey),
		},
		"did you mean precast.dev/onion-address?": {site(pin+public+", precast.dev/onionAddress: x", oneRule)},
		"has no entry privateKeyFile (it has a, b)": {
			unpinned,
			secret(keyName, "", "data: {b: AA==}\nstringData: {a: x}"),
		},
		"has no entry identity (it has privateKeyFile)": {
			site(markPublic, oneRule, "privateKeySecret: {key: identity}"),
			sealedSecret(keyName, pin, sealedKey),
		},
		"has 90 bytes, not 96": {
			unpinned,
			secret(keyName, "", "data: {privateKeyFile: "+short+"}"),
		},
		"is empty; it must hold": {
			unpinned,
			secret(keyName, "", keyData+"\nstringData: {privateKeyFile: ''}"),
		},
		`privateKeySecret.name: "a/b" is not a Secret`: {site(pin+public, oneRule, "privateKeySecret: {name: a/b}")},
		"privateKeySecret.key: this is not the name":   {site(pin+public, oneRule, "privateKeySecret: {key: ../x}")},
		"this is the service's own address": {site(pin+public, oneRule,
			"masterOnionAddress: "+string(key.Address()))},
	} {
		t.Run(message, func(t *testing.T) {
			result := renderWeb(t, objects...)
			assertOnly(t, result, "error", message)
			assert.NotContains(t, result.Messages, short[44:80])
		})
	}
}

func TestAParameterWithoutATypeYieldsOnlyTheEntryString(t *testing.T) {
	t.Parallel()
	result := renderWeb(t, site(markPublic, oneRule), secret(keyName, pin+", aws-ssm/aws-param-name: /site/key", ""))
	assert.Contains(t, result.Messages, "has no entry privateKeyFile (it has String)")
}

func TestTwoServicesMayNotShareAKey(t *testing.T) {
	t.Parallel()
	named := func(name, annotations, key string) string {
		return strings.Replace(site(annotations, oneRule, "privateKeySecret: {"+key+"}"), "name: site", "name: "+name, 1)
	}
	const clash = "error: OnionService web/b: b has the key of OnionService web/a"
	elsewhere := func(service string) string { return strings.Replace(service, "namespace: web", "namespace: dev", 1) }
	assert.Contains(t, renderWeb(t, named("a", pin+public, ""), named("b", pin+public, "")).Messages, clash)
	assert.Contains(t, renderWeb(t, named("a", "", ""), named("b", "", "name: a-tor-secret")).Messages, clash)
	assert.True(t, renderWeb(t, named("a", pin+public, ""), elsewhere(named("a", pin+public, ""))).Failed)

	assert.False(t, renderWeb(t, named("a", "", "name: keys, key: a"), named("b", "", "name: keys, key: b")).Failed)
	assert.False(t, renderWeb(t, named("a", "", ""), elsewhere(named("a", "", ""))).Failed)
}

func TestASecretOfASimilarNameIsNotTakenForARenamedKey(t *testing.T) {
	t.Parallel()
	old := strings.Replace(site(pin+public, oneRule), "name: site", "name: site-old", 1)
	assert.Empty(t, renderWeb(t, old, secret("site-tor-secret-old", "", keyData)).Messages)
}
