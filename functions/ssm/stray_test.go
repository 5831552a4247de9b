package ssm_test

import (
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
		result := render(t, kind+"\nmetadata: {"+metadata+"}\n", shop)
		assert.Contains(t, result.Messages, "metadata.annotations.note: "+strayReference, kind)
	}
}

func TestAReferenceThatYAMLSpellsInAnotherWay(t *testing.T) {
	for _, text := range []string{
		`"ref\u002Bawsssm://key"`, `"\x72ef+awsssm:\u002F/key"`,
		"\"ref+aws\\\n    ssm://key\"",
	} {
		configMap := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  k: " + text + "\n"
		assertOnlyError(t, render(t, configMap, shop), "data.k: "+strayReference)
		result := requireClean(t, render(t, secretYAML("name: s", "stringData:\n  k: "+text), shop))
		assert.Equal(t, marker, entries(unseal(t, result, "s"))["k"])
	}
}
