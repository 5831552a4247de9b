package keygen_test

import (
	"bytes"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/functions/onion/keygen"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/testing/paramstest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
	"github.com/precast-krm/precast/internal/testing/sealtest"
	"github.com/precast-krm/precast/internal/testing/secrettest"
)

// printed is what the command would print or write.
type printed struct {
	manifests      [][]byte
	notes, message string
}

// run runs keygen in a new repository whose settings have a namespace and a certificate.
func run(t *testing.T, options keygen.Options) printed {
	t.Helper()
	t.Chdir(rendertest.Write(t,
		rendertest.Settings("namespace: web\nsealing: {certificateFile: cert.pem}"),
		rendertest.File{Path: "cert.pem", Text: sealtest.Shared().Certificate}))
	return runHere(t, options)
}

// runHere runs keygen in the working directory.
func runHere(t *testing.T, options keygen.Options) printed {
	t.Helper()
	var stdout bytes.Buffer
	options.Stdout = &stdout
	result := keygen.Run(t.Context(), options)
	p := printed{notes: strings.Join(result.Notes, "\n")}
	for _, finding := range result.Findings {
		p.message += finding.String() + "\n"
	}
	file, _ := os.ReadFile(options.Output)
	stdout.Write(file)
	if stdout.Len() > 0 {
		p.manifests = bytes.Split(stdout.Bytes(), []byte("---\n"))
	}
	return p
}

func (p printed) secret(t *testing.T, i int) *corev1.Secret {
	t.Helper()
	require.Greater(t, len(p.manifests), i, p.message)
	var secret corev1.Secret
	require.NoError(t, yaml.UnmarshalStrict(p.manifests[i], &secret))
	return &secret
}

func addressOf(t *testing.T, file []byte) string {
	t.Helper()
	key, err := onionkey.Parse(file)
	require.NoError(t, err)
	return string(key.Address())
}

func storedKey(t *testing.T, server *paramstest.Server, parameter string) []byte {
	t.Helper()
	kind, value := server.Get(parameter)
	require.Equal(t, "SecureString", kind, parameter)
	file, err := base64.StdEncoding.DecodeString(value)
	require.NoError(t, err)
	return file
}

func TestAPlainKeyIsPinnedToItsOwnAddress(t *testing.T) {
	p := run(t, keygen.Options{Name: "site", Plain: true})
	secret := p.secret(t, 0)
	address := addressOf(t, secret.Data[onionkey.KeyFileEntry])
	assert.Equal(t, "web/site-tor-secret", secret.Namespace+"/"+secret.Name)
	assert.Equal(t, map[string]string{api.OnionAddressAnnotation: address}, secret.Annotations)
	assert.Contains(t, p.notes, "The address is "+address)
}

func TestASealedKeyOpensToItsPin(t *testing.T) {
	p := run(t, keygen.Options{Name: "site"})
	require.Len(t, p.manifests, 1, p.message)
	secret, err := sealtest.Shared().Unseal(t, p.manifests[0])
	require.NoError(t, err)
	address := addressOf(t, secret.Data[onionkey.KeyFileEntry])
	assert.Contains(t, string(p.manifests[0]), api.OnionAddressAnnotation+": "+address)
	assert.Empty(t, secrettest.Leak(string(p.manifests[0])+p.notes, string(secret.Data["privateKey"])))
}

func TestAnImportedKeyKeepsItsAddress(t *testing.T) {
	key := onionkey.Generate()
	file := filepath.Join(t.TempDir(), "hs_ed25519_secret_key")
	require.NoError(t, os.WriteFile(file, key.File(), 0o600))
	for _, source := range []string{file, "-"} {
		p := run(t, keygen.Options{Name: "site", Plain: true, Import: source, Stdin: bytes.NewReader(key.File())})
		assert.Equal(t, key.Entries(), p.secret(t, 0).Data, source)
	}
}

func TestAStoredKeyIsOnlyReferredTo(t *testing.T) {
	server := paramstest.Start(t)
	p := run(t, keygen.Options{Name: "site", Parameter: "/web/site/key"})
	secret := p.secret(t, 0)
	assert.Empty(t, secret.Data)
	assert.Equal(t, map[string]string{"privateKeyFile": "ref+awsssm://web/site/key?decode=base64"}, secret.StringData)
	assert.Equal(t, addressOf(t, storedKey(t, server, "/web/site/key")), secret.Annotations[api.OnionAddressAnnotation])
}

func TestAStoredKeyIsNeverReplaced(t *testing.T) {
	server := paramstest.Start(t)
	options := keygen.Options{Name: "site", Parameter: "/web/site/key"}
	first := run(t, options)
	file := storedKey(t, server, options.Parameter)

	second := run(t, options)
	assert.Empty(t, second.manifests)
	assert.Contains(t, second.message, "exists already, and may be a service's only key")
	assert.Equal(t, file, storedKey(t, server, options.Parameter))

	options.Import, options.Stdin = "-", bytes.NewReader(file)
	assert.Equal(t, first.manifests, run(t, options).manifests, "storing the same key again succeeds")
}

func TestAnErrorStoresAndPrintsNothing(t *testing.T) {
	server := paramstest.Start(t)
	for message, options := range map[string]keygen.Options{
		"cannot name an OnionService":   {Name: strings.Repeat("a", 48), Parameter: "/key"},
		"--import absent cannot be":     {Name: "site", Parameter: "/key", Import: "absent"},
		"--import - is empty":           {Name: "site", Plain: true, Import: "-", Stdin: strings.NewReader("")},
		"--ssm: the name has a":         {Name: "site", Parameter: "not a name"},
		"AWS keeps the names":           {Name: "site", Parameter: "/AWS-prod/key"},
		"that start with":               {Name: "site", Parameter: "ssmkey"},
		"unknown variable {env}":        {Name: "site", Parameter: "/{env}/key"},
		"absent is no folder":           {Name: "site", Parameter: "/key", Output: "absent/key.yaml"},
		"--address is not 56 letters":   {Name: "alice", Client: true, Address: "example.com"},
		`"../alice" cannot name a Secr`: {Name: "../alice", Client: true},
	} {
		p := run(t, options)
		assert.Contains(t, p.message, message)
		assert.Empty(t, p.manifests, message)
		assert.Empty(t, p.notes, message)
		assert.NoFileExists(t, options.Name+".auth_private")
	}
	assert.Empty(t, server.Calls())
}

func TestADeniedWriteIsAnError(t *testing.T) {
	paramstest.Start(t).Refuse = func(paramstest.Call) *paramstest.Error { return paramstest.Denied }
	p := run(t, keygen.Options{Name: "site", Parameter: "/key"})
	assert.Empty(t, p.manifests)
	assert.Contains(t, p.message, "ssm:PutParameter")
}

func TestAnExistingFileStopsTheRunBeforeAnyKeyIsStored(t *testing.T) {
	server := paramstest.Start(t)
	p := run(t, keygen.Options{Name: "site", Parameter: "/key", Output: "cert.pem"})
	assert.Contains(t, p.message, "cert.pem exists already")
	assert.Empty(t, server.Calls())
}

func TestTheFilesOwnEnvironmentGivesTheVariables(t *testing.T) {
	server := paramstest.Start(t)
	prod := rendertest.Settings("namespace: shop\nvariables: {env: prod}")
	prod.Path = "prod/precast.yaml"
	t.Chdir(rendertest.Write(t, rendertest.Settings("namespace: web\nvariables: {env: dev}"), prod))

	options := keygen.Options{Name: "site", Parameter: "/{env}/{namespace}/key", Output: "prod/key.yaml"}
	secret := runHere(t, options).secret(t, 0)
	assert.Equal(t, "ref+awsssm://{env}/{namespace}/key?decode=base64", secret.StringData["privateKeyFile"])
	assert.Equal(t, addressOf(t, storedKey(t, server, "/prod/shop/key")), secret.Annotations[api.OnionAddressAnnotation])

	outside := filepath.Join(t.TempDir(), "key.yaml")
	assert.Equal(t, "web", runHere(t, keygen.Options{Name: "site", Plain: true, Output: outside}).secret(t, 0).Namespace)
}
