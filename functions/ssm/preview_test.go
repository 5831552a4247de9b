package ssm_test

import (
	"crypto/rand"
	"crypto/rsa"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/rendertest"
	"github.com/precast-krm/precast/internal/testing/sealtest"
)

var (
	asPreview = render.Options{Mode: krm.Preview}
	asRender  = render.Options{Mode: krm.Describe, AsRender: true}
)

func (c checkout) run(t *testing.T, options render.Options) rendertest.Result {
	t.Helper()
	options.Paths = c.options().Paths
	result := rendertest.RunIn(t, string(c), options)
	assertNoLeak(t, result.Output+result.Messages, marker, seed)
	return result
}

func TestAPreviewIsTheRenderButForWhatValuesDecide(t *testing.T) {
	server := serve(t, store{"/key": marker, "/dir/a": marker, "/dir/deep/b": marker})
	c := newLockedCheckout(t, annotated("/dir", "Directory", "", "stringData: {literal: "+marker+"}")+
		secretYAML(`name: db, annotations: {precast.dev/roll: "true"}`,
			"immutable: true\nstringData: {url: 'postgres://shop:ref+awsssm://key+@db', k: 'ref+awsssm://key'}")+
		workload("Deployment", "app", ""), underLock)
	want := requireClean(t, c.render(t)).Output
	calls := len(server.Calls())
	got := requireClean(t, c.run(t, asPreview)).Output
	assert.Len(t, server.Calls(), calls)

	const label = "    precast.dev/preview: \"true\"\n"
	assert.Equal(t, 3, strings.Count(got, "kind: SealedSecret"))
	assert.Equal(t, 3, strings.Count(got, label))
	want = regexp.MustCompile(`: AQ[\w+/=]{300,}`).ReplaceAllString(want, ": (preview)")
	want = regexp.MustCompile(`db-[0-9a-f]{10}`).ReplaceAllString(want, "db-0000000000")
	want = regexp.MustCompile(`.*source-hash.*\n`).ReplaceAllString(want, "")
	assert.Equal(t, want, strings.ReplaceAll(got, label, ""))
}

func TestAPreviewSaysWhatItCannotKnow(t *testing.T) {
	t.Parallel()
	const bare = "namespace: web\n"
	requireClean(t, renderWith(t, asPreview, referring("ref+awsssm://key"), bare))
	assertOnlyNote(t, renderWith(t, asPreview, annotated("/dir", "Directory", "", ""), bare), "the preview lacks")
	assertOnlyNote(t, renderWith(t, asPreview, referring("ref+awsssm://key"), bare+lockSetting),
		"a render will fail: parameter /key in eu-west-1 is not in precast.lock")
	assertOnlyError(t, renderWith(t, asPreview, referring("ref+awsssm://key?verison=1"), bare), "version")

	const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {k: 'ref+awsssm://host'}"
	result := requireClean(t, renderWith(t, asPreview, configMap, bare+"ssm: {plain: [/]}"))
	assert.Equal(t, "true", result.Find("ConfigMap", "c").Labels["precast.dev/preview"])
}

func TestAPreviewIsNoCiphertextToKeep(t *testing.T) {
	t.Parallel()
	source := referring("ref+awsssm://key")
	assertOnlyError(t, renderOffline(t, source, renderWith(t, asPreview, source, sealing).Output), "render once")
}

func TestDescribingAsARenderFailsWhereARenderDoes(t *testing.T) {
	t.Parallel()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	expired := rendertest.File{Path: "cert.pem", Text: sealtest.Certify(key, time.Now().Add(-time.Hour))}
	without := func(text string) string { return strings.Replace(fromFile, text, `""`, 1) }
	usual := referring("ref+awsssm://key")
	halfAPair := secretYAML("name: s", "type: kubernetes.io/tls\nstringData: {tls.crt: 'ref+awsssm://key'}")
	notJSON := secretYAML(`name: s, annotations: {precast.dev/seal: "true"}`,
		"type: kubernetes.io/dockercfg\nstringData: {.dockercfg: v}")
	for want, c := range map[string]struct {
		input, spec string
		files       []rendertest.File
	}{
		"is not in precast.lock":      {input: usual, spec: fromFile + "  lockFile: precast.lock"},
		"sealing needs a certificate": {input: usual, spec: without("cert.pem")},
		"the certificate expired":     {input: usual, spec: fromFile, files: []rendertest.File{expired}},
		"absent.json: error":          {input: usual, spec: strings.Replace(fromFile, "parameters.json", "absent.json", 1)},
		"no SealedSecret of this":     {input: usual, spec: offline},
		"could test guesses":          {input: rolling, spec: without(seedName)},
		"differs in every run":        {input: usual, spec: without(seedName) + "strict: true"},
		"written in the clear":        {input: secretYAML("name: s", "stringData: {k: v}"), spec: fromFile},
		"needs the entry tls.key":     {input: halfAPair, spec: fromFile},
		"needs a JSON object":         {input: notJSON, spec: fromFile},
	} {
		run := func(options render.Options) rendertest.Result {
			options.OutputDir = "rendered"
			return renderWith(t, options, c.input, c.spec, append(c.files, shop.file())...)
		}
		rendered, described := run(render.Options{}), run(asRender)
		assert.Contains(t, rendered.Messages, want)
		assert.Equal(t, rendered.Messages, described.Messages)
		assert.True(t, described.Failed, want)
		assert.Equal(t, requireClean(t, run(render.Options{Mode: krm.Describe})).Output, described.Output)
	}
	requireClean(t, renderWith(t, asRender, usual, fromFile, shop.file()))
	requireClean(t, renderWith(t, asRender, usual+"---\n"+renderOn(t, usual, shop).Output, offline))
}
