package ssm_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

const (
	strayReference = "a reference works only in a Secret's data or stringData"
	ignoreCure     = `set the annotation precast.dev/ignore-references: "true"`
	ignoring       = `name: s, annotations: {precast.dev/ignore-references: "true"}`
	sealCure       = `set the annotation precast.dev/seal: "true"`
	sealingAsIs    = `name: s, annotations: {precast.dev/seal: "true"}`
)

func TestAReferenceInAParentThatIsLocalConfig(t *testing.T) {
	const metadata = `name: p, annotations: {config.kubernetes.io/local-config: "true", note: "ref+awsssm://key"}`
	for _, kind := range []string{
		"apiVersion: v1\nkind: Secret",
		"apiVersion: tor.k8s.torproject.org/v1alpha2\nkind: OnionService",
		"apiVersion: egress.monzo.com/v1\nkind: ExternalService",
	} {
		result := renderOn(t, kind+"\nmetadata: {"+metadata+"}\n", shop)
		assert.Contains(t, result.Messages, "metadata.annotations.note: "+strayReference, kind)
	}
}

func TestAReferenceThatYAMLSpellsInAnotherWay(t *testing.T) {
	for _, text := range []string{
		`"ref\u002Bawsssm://key"`, `"\x72ef+awsssm:\u002F/key"`,
		"\"ref+aws\\\n    ssm://key\"",
	} {
		configMap := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  k: " + text + "\n"
		assertOnlyError(t, renderOn(t, configMap, shop), "data.k: "+strayReference)
		result := requireClean(t, renderOn(t, secretYAML("name: s", "stringData:\n  k: "+text), shop))
		assert.Equal(t, marker, entries(unseal(t, result, "s"))["k"])
	}
}

func configMap(data string) string {
	return "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: " + data + "\n"
}

func TestAReferenceThatWouldGoThroughUnresolved(t *testing.T) {
	const reference = "ref+awsssm://key"
	for _, c := range []struct{ mapping, want, elsewhere string }{
		{"{k: 'redis://" + marker + ":" + url.QueryEscape(reference) + "@cache'}", "urlquery", "percent-encoded"},
		{"{k: '" + url.PathEscape(reference) + "'}", "urlquery", "percent-encoded"},
		{"{k: 'Basic " + encoded(marker+":"+reference) + "'}", "encode=base64", "nested in base64"},
		{"{'" + reference + "': " + marker + "}", "a reference cannot be a key", ""},
	} {
		assertOnlyError(t, renderOn(t, secretYAML("name: s", "stringData: "+c.mapping), shop), c.want)
		beside := secretYAML("name: s", "data: {other: "+encoded(reference)+"}\nstringData: "+c.mapping)
		assertOnlyError(t, renderOn(t, beside, shop), c.want)

		public := strings.NewReplacer(marker, "user", encoded(marker+":"+reference), encoded(reference)).Replace(c.mapping)
		if result := renderOn(t, configMap(public), shop); c.elsewhere == "" {
			requireClean(t, result)
		} else {
			assertOnlyError(t, result, c.elsewhere)
		}
		requireClean(t, renderOn(t, secretYAML(ignoring, "stringData: "+public), shop))
	}
}

func TestASlipAtTheStartIsRefusedOutsideASecretToo(t *testing.T) {
	for _, text := range []string{"ref+awssm://a", "ref+awsssm:/a", "ref+awsssm://${env}/a", "ref+awsssm://{{env}}"} {
		assertOnlyError(t, renderOn(t, configMap("{k: '"+text+"'}"), shop), ignoreCure)
	}
	requireClean(t, renderOn(t, configMap("{k: 'references start with ref+awsssm:// here'}"), shop))
}

func TestEntriesFromInTheWrongPlace(t *testing.T) {
	for _, section := range []string{"data", "stringData"} {
		assertOnlyError(t, renderOn(t, secretYAML("name: s", section+": ref+awsssm://key"), shop),
			section+": this must be a mapping of keys to values; for an entry for each key of a JSON or YAML value, "+
				"move the reference to the annotation precast.dev/entries-from")
	}
	input := strings.Replace(entriesFrom("ref+awsssm://key", "", ""), "Secret", "ConfigMap", 1)
	assertOnlyError(t, renderOn(t, input, shop), "move it to the Secret")
}

func TestAReferenceInASecretIsNeverDeployedAsText(t *testing.T) {
	const vault = "ref+vault://kv/db#/password"
	for want, body := range map[string]string{
		"backends, vault;":       "stringData: {k: '" + vault + "'}",
		"data[k]: precast does":  "data: {k: " + encoded(vault) + "}",
		"the start is misspelt":  "stringData: {k: 'ref+awssm://key'}",
		"is encrypted with SOPS": "stringData: {k: 'ref+awsssm://key'}\nsops: {version: 3.9.0}",
	} {
		result := renderOn(t, secretYAML("name: s", body), shop)
		assertOnlyError(t, result, want)
		assert.Contains(t, result.Messages, ignoreCure)
		assert.Contains(t, requireClean(t, renderOn(t, secretYAML(ignoring, body), shop)).Output, body)
	}
	requireClean(t, renderOn(t, configMap("{k: '"+vault+"'}"), shop))
	assertOnlyError(t, renderOn(t, configMap("{k: 'ref+awssecrets://db'}"), shop), strayReference)
}

func TestAFluxVariableIsSealedOnlyOnRequest(t *testing.T) {
	const host = "db.${cluster:=x}." + marker
	const body = "stringData: {k: 'ref+awsssm://key', host: '" + host + "'}"
	result := renderOn(t, secretYAML("name: s", body), shop)
	assertOnlyError(t, result, "stringData[host]: Flux cannot fill in a ${variable}")
	assert.Contains(t, result.Messages, sealCure)
	assertOnlyError(t, renderOn(t, referring("ref+awsssm://gone?default=${x}"), shop), sealCure)
	for _, metadata := range []string{sealingAsIs, "name: s, labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}"} {
		assert.Equal(t, host, entries(unseal(t, requireClean(t, renderOn(t, secretYAML(metadata, body), shop)), "s"))["host"])
	}
	requireClean(t, renderOn(t, referring("${passes_through}"), shop))
}

func TestAFileThatSOPSEncryptedIsLeftForFlux(t *testing.T) {
	const value = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]"
	file := `{"data": "` + value + `", "sops": {"mac": "` + value + `", "version": "3.9.0"}}`
	entry := "token: " + encoded(file)
	sealAll := func(input string) rendertest.Result {
		return renderWith(t, render.Options{}, input, withPlainSecrets("seal"), shop.file())
	}
	for _, data := range []string{entry, "A: " + encoded(value) + ", sops_version: " + encoded("3.9.0")} {
		assert.Contains(t, requireClean(t, sealAll(secretYAML("name: s", "data: {"+data+"}"))).Output, data)
	}
	for _, other := range []string{marker, "ref+awsssm://key"} {
		mixed := secretYAML("name: s", "data: {"+entry+", other: "+encoded(other)+"}")
		assertOnlyError(t, sealAll(mixed), "data[token]: SOPS encrypted this")
	}
	result := requireClean(t, sealAll(secretYAML(sealingAsIs, "data: {"+entry+"}")))
	assert.Equal(t, file, entries(unseal(t, result, "s"))["token"])
}

func TestHelmsPostRendererAnnotationStaysOutOfTheTemplate(t *testing.T) {
	const key = "postrenderer.helm.sh/postrender-filename"
	child := sealed(t, requireClean(t, renderOn(t, annotated("/key", "String", key+": a.yaml", ""), shop)), "s")
	assert.Equal(t, "a.yaml", child.Annotations[key])
	assert.Empty(t, child.Spec.Template.Metadata.Annotations)
}
