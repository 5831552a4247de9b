package ssm_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/paramstest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

func withPlainSecrets(value string) string {
	return strings.Replace(fromFile, "sealing:\n", "sealing:\n  plainSecrets: "+value+"\n", 1)
}

func TestSealingASecretThatNamesNoParameter(t *testing.T) {
	literal := func(annotation string) string {
		return secretYAML("name: s, annotations: {"+annotation+"}", "stringData: {k: "+marker+"}")
	}
	const yes, no = `precast.dev/seal: "true"`, `precast.dev/seal: "false"`
	for _, c := range []struct{ setting, input, refusal string }{
		{"allow", literal(yes), ""},
		{"refuse", literal(yes), ""},
		{"seal", literal(""), ""},
		{"seal", literal(no), ""},
		{"refuse", literal(no), "sealing.plainSecrets refuses"},
		{"refuse", secretYAML("name: s", "stringdata: {k: "+marker+"}"), "sealing.plainSecrets refuses"},
		{"seal", secretYAML("name: s", "stringdata: {k: "+marker+"}"), `did you mean "stringData"?`},
		{"allow", literal(`precast.dev/seal: "yes"`), `unknown value "yes"`},
		{"sael", literal(""), `spec.sealing.plainSecrets: unknown value "sael"; did you mean seal?`},
	} {
		result := renderWith(t, render.Options{}, c.input, withPlainSecrets(c.setting), shop.file())
		if c.refusal != "" {
			assertOnlyError(t, result, c.refusal)
			continue
		}
		assert.Equal(t, map[string]string{"k": marker}, entries(unseal(t, requireClean(t, result), "s")))
	}
	online := renderOn(t, literal(yes), shop).Output
	assertOnlyError(t, renderOffline(t, literal(yes), online), "has literal text or a default")
	assertOnlyError(t, renderOn(t, secretYAML(`name: s, annotations: {precast.dev/sael: "true"}`, ""), shop),
		"did you mean precast.dev/seal?")
}

func TestSecretsThatShowNothingAreNeitherSealedNorRefused(t *testing.T) {
	input := secretYAML("name: empty", "type: kubernetes.io/service-account-token\ndata: {}") +
		secretYAML("name: sops", "data: {a: 'ENC[AES256_GCM,data:x]'}\nsops: {version: 3.9.0}") +
		secretYAML(`name: local, annotations: {config.kubernetes.io/local-config: "true"}`, "stringData: {k: v}")
	for _, setting := range []string{"seal", "refuse"} {
		result := requireClean(t, renderWith(t, render.Options{}, input, withPlainSecrets(setting)))
		assert.Len(t, result.Objects, 2)
		assert.NotContains(t, result.Output, "SealedSecret")
	}
}

func TestASecretThatAnEarlierRunSealedIsSealedAgain(t *testing.T) {
	const marks = `config.kubernetes.io/local-config: "true", precast.dev/added-local-config: "true"`
	input := secretYAML("name: s, annotations: {"+marks+"}", "stringData: {k: "+marker+"}")
	result := requireClean(t, renderWith(t, render.Options{}, input, withPlainSecrets("seal"), shop.file()))
	assert.Equal(t, marker, entries(unseal(t, result, "s"))["k"])
}

const plainSetting = "ssm: {plain: [/config/, /precast/]}\n"

func servePlain(t *testing.T) *paramstest.Server {
	t.Helper()
	server := serve(t, store{"/config/secure": marker})
	server.PutAs("String", "/config/port", "5432")
	server.PutAs("StringList", "/config/hosts", "a,b")
	server.PutAs("String", "/config/nested", marker+" ref+awsssm://config/port")
	server.PutAs("String", "/other", marker)
	server.PutAs("String", seedName, seed)
	return server
}

func TestAConfigMapGetsPlainParameters(t *testing.T) {
	server := servePlain(t)
	input := configMap(`
  # kept
  port: ref+awsssm://config/port
  a.json: '{"hosts": "ref+awsssm://config/hosts?encode=json"}'
  gone: ref+awsssm://config/gone?optional=true
  own: text`)
	// There is no certificate, and the seed is not read.
	result := requireClean(t, renderWith(t, render.Options{}, input, plainSetting+"sealing: {seed: /absent}"))
	assert.Equal(t, map[string]string{"port": "5432", "a.json": `{"hosts": "a,b"}`, "own": "text"},
		rendertest.Get[corev1.ConfigMap](t, result, "ConfigMap", "c").Data)
	assert.Contains(t, result.Output, "# kept")
	assert.Len(t, server.Calls(), 1)
	assert.Equal(t, result.Output, renderWith(t, render.Options{}, result.Output, plainSetting).Output)

	shown := describe(t, "  plain: [/config/]\nvariables: {v: port}", configMap("{k: 'at ref+awsssm://config/{v}'}"))
	assert.Contains(t, requireClean(t, shown).Output, "at ref+awsssm://config/port")
}

func TestWhatIsNeverWrittenInTheClear(t *testing.T) {
	servePlain(t)
	const settings = sealing + plainSetting
	for data, want := range map[string]string{
		"{k: 'ref+awsssm://config/secure'}":               "is not of the type String or StringList",
		"{k: 'ref+awsssm://config/secure?decode=base64'}": "is not of the type String or StringList",
		"{k: 'ref+awsssm://other'}":                       "ssm.plain does not allow /other; use a name under /config/",
		"{k: 'ref+awsssm://precast/seed:1'}":              "the sealing seed is never written in the clear",
		"{k: 'ref+awssecrets:///config/port'}":            "Secrets Manager is never written in the clear",
		"{k: 'ref+awsssm://config/nested'}":               "holds a reference itself",
		"{k: {a: 'ref+awsssm://config/port'}}":            "not a list or a mapping",
		"{}\nbinaryData: {k: 'ref+awsssm://config/port'}": strayReference,
	} {
		assertOnlyError(t, renderWith(t, render.Options{}, configMap(data), settings), want)
	}
	port := configMap("{k: 'ref+awsssm://config/port'}")
	untyped := rendertest.File{Path: "parameters.json", Text: "- {Name: /config/port, Value: " + marker + "}"}
	assertOnlyError(t, renderWith(t, render.Options{}, port, fromFile+"  plain: [/]", untyped), "give the item its Type")
	assertOnlyError(t, renderWith(t, render.Options{}, port, "ssm: {plain: [/], offline: true}"), "ssm.offline is set")
	assertOnlyError(t, renderWith(t, render.Options{}, port, "ssm: {plain: [/], allow: [/x/]}"), "ssm.allow does not")
	assertOnlyError(t, transform(t, plainSetting, port), "ssm.plain does not work in a function")
}

func TestPlainParametersUnderLimits(t *testing.T) {
	own := configMap("{k: 'ref+awsssm://apps/web/host'}")
	share(t, usualLimits)
	assertOnlyError(t, renderWith(t, render.Options{}, own, "ssm: {plain: [/]}"), "only the file that PRECAST_CONFIG")

	share(t, usualLimits+"\nssm: {plain: [/apps/]}").PutAs("String", "/apps/web/host", "db.example.com")
	assert.Contains(t, requireClean(t, renderWith(t, render.Options{}, own, "")).Output, "db.example.com")
	others := configMap("{k: 'ref+awsssm://apps/shop/host'}")
	assertOnlyError(t, renderWith(t, render.Options{}, others, ""), "limits.parameters does not allow /apps/shop/host")
}
