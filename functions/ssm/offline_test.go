package ssm_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/rendertest"
	"github.com/precast-krm/precast/internal/testing/sealtest"
)

const offline = "namespace: web\nsealing: {certificateFile: cert.pem}\nssm: {offline: true}\n"

var offlineSource = secretYAML("name: s, labels: {team: shop}, annotations: {note: a, aws-ssm/aws-param-name: /key}",
	"type: Opaque\nstringData:\n  k: ref+awsssm://key\n  two: ref+awsssm://key+ref+awsssm://encoded")

// renderOffline renders a source beside the SealedSecret of an earlier run.
func renderOffline(t *testing.T, source, kept string, files ...rendertest.File) rendertest.Result {
	t.Helper()
	return renderWith(t, render.Options{RequireSeed: true}, source+"---\n"+kept, offline, files...)
}

func TestOfflineKeepsWhatIsUnchanged(t *testing.T) {
	for _, source := range []string{
		offlineSource, annotated("/list", "StringList", "", ""),
		annotated("/dir/a", "Directory", "", ""),
	} {
		online := requireClean(t, renderOn(t, source, shop)).Output
		assert.Equal(t, online, requireClean(t, renderOffline(t, source, online)).Output)
	}
}

func TestOfflineSeesThroughSpelling(t *testing.T) {
	online := requireClean(t, renderOn(t, offlineSource, shop)).Output
	respelt := strings.Replace(offlineSource, "  k: ref+awsssm://key\n", "",
		1) + "data: {k: " + encoded("secretref+awsssm:///key+") + "}\n"
	assert.Equal(t, online, requireClean(t, renderOffline(t, respelt, online)).Output)
}

func TestOfflineDoesNotPatchTwice(t *testing.T) {
	const patch = "patches:\n- target: {kind: SealedSecret}\n" +
		"  patch: '[{op: move, from: /spec/template/metadata/labels/team, path: /spec/template/metadata/labels/crew}]'"
	online := requireClean(t, renderWith(t, render.Options{}, offlineSource, fromFile+patch, shop.file())).Output
	assert.Equal(t, online,
		requireClean(t, renderWith(t, render.Options{}, offlineSource+"---\n"+online, offline+patch)).Output)
}

func TestOfflineNoticesEveryChange(t *testing.T) {
	const changed, edited, absent = "is not what its SealedSecret (see input.yaml:", "have been edited",
		"the input has no SealedSecret of this name"
	online := requireClean(t, renderOn(t, offlineSource, shop))
	for _, c := range []struct{ old, replacement, want string }{
		{"k: ref+awsssm://key", "k: ref+awsssm://other", changed},
		{"k: ref+awsssm://key", "k: ref+awsssm://key?version=1", changed},
		{"k: ref+awsssm://key", "k: ref+awsssm://key?region=us-east-1", changed},
		{"k: ref+awsssm://key", "k: ref+awsssm://key?profile=p", changed},
		{"k: ref+awsssm://key", "k: ref+awsssm://key?decode=base64", changed},
		{"k: ref+awsssm://key", "k: ref+awsssm://key?mode=singleparam#/a", changed},
		{"k: ref+awsssm://key", "l: ref+awsssm://key", changed},
		{"k: ref+awsssm://key", "", changed},
		{"key+ref+awsssm://encoded", "encoded+ref+awsssm://key", changed},
		{"name: /key", "name: /other", changed},
		{"name: /key", "name: /key, aws-ssm/aws-param-type: SecureString", changed},
		{"note: a", "note: a, aws-iam/role-arn: '" + roleARN + "r'", changed},
		{"note: a", `note: a, sealedsecrets.bitnami.com/namespace-wide: "true"`, changed},
		{"note: a", "note: b", changed},
		{"team: shop", "team: pay", changed},
		{"type: Opaque", "type: example.com/other", changed},
		{"type: Opaque", "type: Opaque\nimmutable: true", changed},
		{"name: s,", "name: t,", absent},
		{
			"k: ref+awsssm://key", "k: ref+awsssm://key " + marker,
			changed,
		},
	} {
		require.Contains(t, offlineSource, c.old)
		assertOnlyError(t, renderOffline(t, strings.Replace(offlineSource, c.old, c.replacement, 1), online.Output), c.want)
	}

	otherKey := rendertest.File{Path: "cert.pem", Text: sealtest.NewKey(2048).Certificate}
	assertOnlyError(t, renderOffline(t, offlineSource, online.Output, otherKey), changed)
	moveBoth := strings.NewReplacer("name: s,", "name: t,", "name: s\n", "name: t\n").Replace
	assertOnlyError(t, renderOffline(t, moveBoth(offlineSource), moveBoth(online.Output)), changed)

	line := "    k: " + sealed(t, online, "s").Spec.EncryptedData["k"] + "\n"
	for _, replacement := range []string{"", "    k: TODO\n", line + strings.Replace(line, "k:", "extra:", 1)} {
		assertOnlyError(t, renderOffline(t, offlineSource, strings.Replace(online.Output, line, replacement, 1)), edited)
	}
}

func TestTheHashCoversNoValue(t *testing.T) {
	hash := func(text, value string) string {
		return sealed(t, renderOn(t, referring(text), store{"/key": value}), "s").Annotations["precast.dev/source-hash"]
	}
	assert.Equal(t, hash("ref+awsssm://key one", "one"), hash("ref+awsssm://key two", "two"))
	assert.NotEqual(t, hash("ref+awsssm://key one", "one"), hash("ref+awsssm://key", "one"),
		"dropping a literal would go unnoticed offline")
}

func TestOfflineNoticesAChangedRegion(t *testing.T) {
	in := func(region string) string { return strings.Replace(offline, "true", "true, region: "+region, 1) }
	source := referring("ref+awsssm://key")
	online := requireClean(t, renderUnder(t, "  region: eu-west-1", source, shop)).Output
	keep := func(source, kept, spec string) rendertest.Result {
		return renderWith(t, render.Options{}, source+"---\n"+kept, spec)
	}
	assertOnlyError(t, keep(source, online, in("us-east-1")), `has values from "eu-west-1", while ssm.region is us-east-1`)
	assert.Equal(t, online, requireClean(t, keep(source, online, in("eu-west-1"))).Output)
	assert.Equal(t, online, requireClean(t, keep(source, online, offline)).Output)

	unrecorded := requireClean(t, renderOn(t, source, shop)).Output
	assert.Equal(t, unrecorded, requireClean(t, keep(source, unrecorded, in("us-east-1"))).Output)

	own := referring("ref+awsssm://key?region=eu-west-1")
	requireClean(t, keep(own, renderUnder(t, "  region: eu-west-1", own, shop).Output, in("us-east-1")))
}

func TestOfflineAcceptsLiteralTextThatHasNotChanged(t *testing.T) {
	const annotation, isOffline = "precast.dev/literal-hash", "ssm: {offline: true}"
	serve(t, store{"/key": marker})
	source := secretYAML("name: s",
		"stringData: {url: 'postgres://shop:ref+awsssm://key+@db/shop', level: 'ref+awsssm://none?default=info'}")
	online := requireClean(t, transform(t, "", source))
	assert.Equal(t, online.Output, requireClean(t, transform(t, isOffline, online.Output)).Output)

	// Only the source, which no cluster gets, has the hash.
	assert.Equal(t, 1, strings.Count(online.Output, annotation))
	assert.Contains(t, online.Find("Secret", "s").Annotations, annotation)
	assert.True(t, online.Find("Secret", "s").IsLocalConfig())
	assert.NotContains(t, requireClean(t, renderOffline(t, "", online.Output)).Output, annotation)

	const changed = "has literal text or a default that is new"
	for old, replacement := range map[string]string{"@db/": "@other/", "default=info": "default=debug"} {
		edited := strings.Replace(online.Output, old, replacement, 1)
		assertOnlyError(t, transform(t, isOffline, edited), changed)

		// As after a merge that takes the Secret from one side, and its SealedSecret from the other.
		resealed := requireClean(t, transform(t, "", edited)).Output
		newSource, _, _ := strings.Cut(resealed, "\n---\n")
		_, oldSealed, _ := strings.Cut(online.Output, "\n---\n")
		assertOnlyError(t, transform(t, isOffline, newSource+"\n---\n"+oldSealed), changed)
	}

	unsealed := strings.NewReplacer("ref+awsssm://key+", "", "ref+awsssm://none?default=", "").Replace(online.Output)
	assert.NotContains(t, requireClean(t, transform(t, "", unsealed)).Output, annotation)
}
