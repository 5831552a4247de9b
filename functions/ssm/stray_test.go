package ssm_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const strayReference = "a reference works only in a Secret's data or stringData"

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
	for _, c := range []struct{ mapping, want, note string }{
		{"{k: 'redis://" + marker + ":" + url.QueryEscape(reference) + "@cache'}", "encode=url", "percent-encoded"},
		{"{k: '" + url.PathEscape(reference) + "'}", "encode=url", "percent-encoded"},
		{"{k: 'Basic " + encoded(marker+":"+reference) + "'}", "encode=base64", "nested in base64"},
		{"{'" + reference + "': " + marker + "}", "a reference cannot be a key", "a reference in a key"},
	} {
		assertOnlyError(t, renderOn(t, secretYAML("name: s", "stringData: "+c.mapping), shop), c.want)
		beside := secretYAML("name: s", "data: {other: "+encoded(reference)+"}\nstringData: "+c.mapping)
		assertOnlyError(t, renderOn(t, beside, shop), c.want)

		public := strings.NewReplacer(marker, "user", encoded(marker+":"+reference), encoded(reference)).Replace(c.mapping)
		assertOnlyNote(t, renderOn(t, configMap(public), shop), c.note)
		ignoring := `name: s, annotations: {precast.dev/ignore-references: "true"}`
		requireClean(t, renderOn(t, secretYAML(ignoring, "stringData: "+public), shop))
	}
}

func TestASlipAtTheStartGetsANoteOutsideASecret(t *testing.T) {
	for _, text := range []string{"ref+awssm://a", "ref+awsssm:/a", "ref+awsssm://${env}/a", "ref+awsssm://{{env}}"} {
		assertOnlyNote(t, renderOn(t, configMap("{k: '"+text+"'}"), shop), "a slip in how it starts")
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

func TestAnotherBackendsReference(t *testing.T) {
	for scheme, want := range map[string]string{"vault": "backends, vault,", "awssecrets": "secretsManager.enabled"} {
		text := "ref+" + scheme + "://app/db#/password"
		result := renderOn(t, referring(text), shop)
		assertOnlyNote(t, result, want)
		assert.Contains(t, result.Output, text)
		assertOnlyError(t, renderOn(t, referring(text+" ref+awsssm://key"), shop), want)
		requireClean(t, renderOn(t, configMap("{k: '"+text+"'}"), shop))
	}
	result := renderUnder(t, "secretsManager: {enabled: true}", configMap("{k: 'ref+awssecrets://db'}"), shop)
	assertOnlyError(t, result, strayReference)
}

func TestAFluxVariableInSealedTextGetsANote(t *testing.T) {
	input := secretYAML("name: s", "stringData: {k: 'ref+awsssm://key', host: 'db.${"+marker[:6]+":=x}."+marker+"'}")
	assertOnlyNote(t, renderOn(t, input, shop), "stringData[host]: a ${variable} in a sealed entry stays as it is")
	requireClean(t, renderOn(t, referring("${passes_through}"), shop))
}

func TestHelmsPostRendererAnnotationStaysOutOfTheTemplate(t *testing.T) {
	const key = "postrenderer.helm.sh/postrender-filename"
	child := sealed(t, requireClean(t, renderOn(t, annotated("/key", "String", key+": a.yaml", ""), shop)), "s")
	assert.Equal(t, "a.yaml", child.Annotations[key])
	assert.Empty(t, child.Spec.Template.Metadata.Annotations)
}
