package ssm_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	pemfile "encoding/pem"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

func newTLSPair(t *testing.T) (certificate, key string) {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	certificateDER, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{},
		private.Public(), private)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	return string(pemfile.EncodeToMemory(&pemfile.Block{Type: "CERTIFICATE", Bytes: certificateDER})),
		string(pemfile.EncodeToMemory(&pemfile.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}

func TestATLSKeyMustBeItsCertificates(t *testing.T) {
	t.Parallel()
	certificate, key := newTLSPair(t)
	otherCertificate, otherKey := newTLSPair(t)
	input := secretYAML("name: s",
		"type: kubernetes.io/tls\nstringData: {tls.crt: 'ref+awsssm://crt', tls.key: 'ref+awsssm://key'}")
	for name, c := range map[string]struct {
		certificate, key string
		works            bool
	}{
		"a pair":                  {certificate, key, true},
		"a chain":                 {certificate + otherCertificate, key, true},
		"saved on Windows":        {strings.ReplaceAll(certificate, "\n", "\r\n"), key, true},
		"an encrypted key":        {certificate, strings.ReplaceAll(key, "PRIVATE", "ENCRYPTED PRIVATE"), true},
		"placeholders":            {"later", "later", true},
		"half a renewal":          {certificate, otherKey, false},
		"a chain upside down":     {otherCertificate + certificate, key, false},
		"swapped":                 {key, certificate, false},
		"stored as base64":        {encoded(certificate), encoded(key), false},
		"without its line breaks": {certificate, strings.ReplaceAll(key, "\n", " "), false},
	} {
		result := renderOn(t, input, store{"/crt": c.certificate, "/key": c.key})
		assert.Equal(t, c.works, result.Messages == "", name)
		if !c.works {
			assertOnlyError(t, result, "stringData[tls.key]: tls.key is not the key of the first certificate")
			assertNoLeak(t, result.Messages, strings.Split(key, "\n")[2], strings.Split(otherKey, "\n")[2])
		}
	}
}

func TestASealedSecretThatIsTooLargeToApply(t *testing.T) {
	t.Parallel()
	withEntries := func(count int) rendertest.Result {
		var mapping strings.Builder
		for i := range count {
			fmt.Fprintf(&mapping, "k%d: v\n", i)
		}
		return renderOn(t, entriesFrom("ref+awsssm://p", "", ""), store{"/p": mapping.String()})
	}
	requireClean(t, withEntries(600))
	assertOnlyNote(t, withEntries(750), "more than 256 KiB, which a client-side apply refuses")
	assertOnlyError(t, withEntries(4300), "more than 1.5 MiB")
}

func TestFluxDoesNotSubstituteInAPlainValue(t *testing.T) {
	t.Parallel()
	const substitute = "kustomize.toolkit.fluxcd.io/substitute"
	fill := func(input, value string) rendertest.Result {
		file := rendertest.File{Path: "parameters.json", Text: "- {Name: /p, Type: String, Value: '" + value + "'}"}
		return renderWith(t, render.Options{}, input, fromFile+"  plain: [/]", file)
	}
	for value, want := range map[string]string{"${HOME}": "disabled", "pa$$word": "disabled", "$HOME": ""} {
		result := requireClean(t, fill(configMap("{k: 'ref+awsssm://p'}"), value))
		filled := rendertest.Get[corev1.ConfigMap](t, result, "ConfigMap", "c")
		assert.Equal(t, value, filled.Data["k"])
		assert.Equal(t, want, filled.Annotations[substitute], value)
	}
	both := configMap("{k: 'ref+awsssm://p', own: '${cluster}'}")
	assert.NotContains(t, requireClean(t, fill(both, "text")).Output, substitute)
	assertOnlyError(t, fill(both, "${HOME}"+marker), "as it does in data.own; move it to a ConfigMap of its own")
	requireClean(t, fill(strings.Replace(both, "name: c", "name: c, labels: {"+substitute+": disabled}", 1), "${HOME}"))
}

func TestAFetchedClientKeyMustBeOne(t *testing.T) {
	t.Parallel()
	input := secretYAML("name: alice", "stringData: {publicKey: 'ref+awsssm://key'}") + `---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: admin
  annotations: {precast.dev/private: "true", precast.dev/onion-address: ` + string(onionkey.Generate().Address()) + `}
spec:
  authorizedClients: [{name: alice}]
  rules: [{port: {number: 80}, backend: {service: {name: web, port: {number: 80}}}}]
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
`
	requireClean(t, renderOn(t, input, store{"/key": "375VDH53TAHFA64MGYUSZIJI2A32Q3J4PMDL4O2723N6FZRTXJSA"}))
	assertOnlyError(t, renderOn(t, input, store{"/key": marker}), "it must hold the client's public key")
}
