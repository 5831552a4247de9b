package service_test

import (
	"encoding/base64"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/testing/oniontest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

const (
	keyName   = "site-tor-secret"
	sealedKey = "encryptedData: {privateKeyFile: AgA=}"
)

func assertPinned(t *testing.T, result rendertest.Result) {
	t.Helper()
	require.Empty(t, result.Messages)
	deployment := oniontest.DeploymentOf(t, result)
	assert.EqualValues(t, oniontest.Key.Address(), deployment.Annotations[api.OnionAddressAnnotation])
	assert.Equal(t, []string{"start", "0", string(oniontest.Key.Address())},
		deployment.Spec.Template.Spec.Containers[0].Args)
}

func TestWhatPinsTheAddress(t *testing.T) {
	t.Parallel()
	unpinned := oniontest.Site(oniontest.MarkPublic, oniontest.OneRule)
	for name, objects := range map[string][]string{
		"the service": {oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule)},
		"a plain key": {unpinned, oniontest.Secret(keyName, "", oniontest.KeyData)},
		"all three, agreeing": {
			oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule),
			oniontest.Secret(keyName, oniontest.Pin, oniontest.KeyData),
		},
		"a SealedSecret": {unpinned, oniontest.SealedSecret(keyName, oniontest.Pin, sealedKey)},
		"kubeseal's template": {
			unpinned,
			oniontest.SealedSecret(keyName, "", sealedKey+", template: {metadata: {annotations: {"+oniontest.Pin+"}}}"),
		},
		"a SOPS Secret": {
			unpinned,
			oniontest.Secret(keyName, oniontest.Pin,
				`data: {privateKeyFile: "ENC[AES256_GCM,data:AA==,type:str]"}`+"\nsops: {}"),
		},
		"a Secret for Flux": {unpinned, oniontest.Secret(keyName, oniontest.Pin, `data: {privateKeyFile: "${KEY}"}`)},
		"not an encrypted pin": {
			oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule),
			oniontest.Secret(keyName, `precast.dev/onion-address: "ENC[x]"`, `data: {privateKeyFile: "ENC[x]"}`),
		},
		"not a key kept at home": {
			unpinned, oniontest.Secret(keyName, oniontest.OtherPin+`, config.kubernetes.io/local-config: "true"`,
				oniontest.KeyData),
			oniontest.SealedSecret(keyName, oniontest.Pin, sealedKey),
		},
	} {
		t.Run(name, func(t *testing.T) { assertPinned(t, oniontest.RenderWeb(t, objects...)) })
	}
}

func TestAKeyInSSMRendersTheSameAgain(t *testing.T) {
	t.Parallel()
	certificate, err := os.ReadFile("../../../examples/onion/cert.pem")
	require.NoError(t, err)
	const settings = "ssm: {parametersFile: parameters.yaml}\nsealing: {certificateFile: cert.pem, seed: /seed}"
	files := []rendertest.File{{Path: "cert.pem", Text: string(certificate)}, {Path: "parameters.yaml", Text: `
- {Name: /seed, Type: SecureString, Value: a-seed-that-is-long-enough-for-a-test}
- {Name: /site/privateKeyFile, Type: SecureString,
	Value: ` + base64.StdEncoding.EncodeToString(oniontest.Key.File()) + "}\n"}}

	const reference = "ref+awsssm://site/privateKeyFile?decode=base64"
	for name, objects := range map[string][]string{
		"a reference": {
			oniontest.Site(oniontest.MarkPublic, oniontest.OneRule),
			oniontest.Secret(keyName, oniontest.Pin, "stringData: {privateKeyFile: "+`"`+reference+`"}`),
		},
		"a reference in data": {
			oniontest.Site(oniontest.MarkPublic, oniontest.OneRule),
			oniontest.Secret(keyName, oniontest.Pin,
				"data: {privateKeyFile: "+base64.StdEncoding.EncodeToString([]byte(reference))+"}"),
		},
		"a plain key that is sealed with a reference": {
			oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule),
			oniontest.Secret(keyName, "", oniontest.KeyData+"\nstringData: {other: "+`"`+reference+`"}`),
		},
	} {
		t.Run(name, func(t *testing.T) {
			first := rendertest.Render(t, oniontest.Stream(append(objects, oniontest.Backend)...), settings, files...)
			assertPinned(t, first)
			assert.Equal(t, first.Output, rendertest.Render(t, first.Output, settings, files...).Output)
		})
	}
}

func TestNoPinIsAWarningWithBothCures(t *testing.T) {
	t.Parallel()
	unpinned := oniontest.Site("", oniontest.OneRule)
	for _, objects := range [][]string{{unpinned}, {unpinned, oniontest.SealedSecret(keyName, "", sealedKey)}} {
		result := oniontest.RenderWeb(t, objects...)
		oniontest.AssertOnly(t, result, "warning",
			"set the annotation precast.dev/onion-address to its address; for a new service, "+
				"run `precast keygen site -n web -o FILE`")
		assert.NotContains(t, oniontest.DeploymentOf(t, result).Annotations, api.OnionAddressAnnotation)
	}
}

func TestBadIdentities(t *testing.T) {
	t.Parallel()
	unpinned := oniontest.Site(oniontest.MarkPublic, oniontest.OneRule)
	short := base64.StdEncoding.EncodeToString(oniontest.Key.File()[:90])
	for message, objects := range map[string][]string{
		"is for " + string(oniontest.Key.Address()) + ", but": {
			oniontest.Site(oniontest.OtherPin+oniontest.Public, oniontest.OneRule),
			oniontest.Secret(keyName, "", oniontest.KeyData),
		},
		"pins " + string(oniontest.OtherKey.Address()) + "; restore": {
			unpinned, oniontest.Secret(keyName, oniontest.OtherPin, oniontest.KeyData),
		},
		"pins " + string(oniontest.OtherKey.Address()) +
			"; correct one": {
			oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule),
			oniontest.SealedSecret(keyName, oniontest.OtherPin, sealedKey),
		},
		"onion-address]: the address is not 56": {
			oniontest.Site("precast.dev/onion-address: example.com"+oniontest.Public, oniontest.OneRule),
		},
		"of SealedSecret web/site-tor-secret": {
			unpinned,
			oniontest.SealedSecret(keyName, `precast.dev/onion-address: ""`, sealedKey),
		},
		"did you mean precast.dev/onion-address?": {
			oniontest.Site(oniontest.Pin+oniontest.Public+", precast.dev/onionAddress: x", oniontest.OneRule),
		},
		"has no entry privateKeyFile (it has a, b)": {
			unpinned,
			oniontest.Secret(keyName, "", "data: {b: AA==}\nstringData: {a: x}"),
		},
		"has no entry identity (it has privateKeyFile)": {
			oniontest.Site(oniontest.MarkPublic, oniontest.OneRule, "privateKeySecret: {key: identity}"),
			oniontest.SealedSecret(keyName, oniontest.Pin, sealedKey),
		},
		"has 90 bytes, not 96": {
			unpinned,
			oniontest.Secret(keyName, "", "data: {privateKeyFile: "+short+"}"),
		},
		"is empty; it must hold": {
			unpinned,
			oniontest.Secret(keyName, "", oniontest.KeyData+"\nstringData: {privateKeyFile: ''}"),
		},
		`privateKeySecret.name: "a/b" is not a Secret`: {
			oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule, "privateKeySecret: {name: a/b}"),
		},
		"privateKeySecret.key: this is not the name": {
			oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule, "privateKeySecret: {key: ../x}"),
		},
		"this is the service's own address": {oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule,
			"masterOnionAddress: "+string(oniontest.Key.Address()))},
	} {
		t.Run(message, func(t *testing.T) {
			result := oniontest.RenderWeb(t, objects...)
			oniontest.AssertOnly(t, result, "error", message)
			assert.NotContains(t, result.Messages, short[44:80])
		})
	}
}

func TestAParameterWithoutATypeYieldsOnlyTheEntryString(t *testing.T) {
	t.Parallel()
	result := oniontest.RenderWeb(t, oniontest.Site(oniontest.MarkPublic, oniontest.OneRule),
		oniontest.Secret(keyName, oniontest.Pin+", aws-ssm/aws-param-name: /site/key", ""))
	assert.Contains(t, result.Messages, "has no entry privateKeyFile (it has String)")
}

func TestTwoServicesMayNotShareAKey(t *testing.T) {
	t.Parallel()
	named := func(name, annotations, key string) string {
		return strings.Replace(oniontest.Site(annotations, oniontest.OneRule, "privateKeySecret: {"+key+"}"), "name: site",
			"name: "+name, 1)
	}
	const clash = "error: OnionService web/b: b has the key of OnionService web/a"
	elsewhere := func(service string) string { return strings.Replace(service, "namespace: web", "namespace: dev", 1) }
	assert.Contains(t, oniontest.RenderWeb(t, named("a", oniontest.Pin+oniontest.Public, ""),
		named("b", oniontest.Pin+oniontest.Public, "")).Messages, clash)
	assert.Contains(t, oniontest.RenderWeb(t, named("a", "", ""), named("b", "", "name: a-tor-secret")).Messages, clash)
	assert.True(t, oniontest.RenderWeb(t, named("a", oniontest.Pin+oniontest.Public, ""),
		elsewhere(named("a", oniontest.Pin+oniontest.Public, ""))).Failed)

	assert.False(t, oniontest.RenderWeb(t, named("a", "", "name: keys, key: a"),
		named("b", "", "name: keys, key: b")).Failed)
	assert.False(t, oniontest.RenderWeb(t, named("a", "", ""), elsewhere(named("a", "", ""))).Failed)
}

func TestASecretOfASimilarNameIsNotTakenForARenamedKey(t *testing.T) {
	t.Parallel()
	old := strings.Replace(oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule), "name: site",
		"name: site-old", 1)
	assert.Empty(t, oniontest.RenderWeb(t, old, oniontest.Secret("site-tor-secret-old", "", oniontest.KeyData)).Messages)
}
