package render_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/testing/rendertest"
)

func TestAnAnnotationThatNothingReadsIsAnError(t *testing.T) {
	t.Parallel()
	const (
		secret     = "apiVersion: v1\nkind: Secret\nstringData: {password: demo-password}\nmetadata: {name: db, "
		deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, "
		onPods     = "spec: {template: {metadata: {annotations: {precast.dev/roll: 'true'}}, spec: {containers: []}}}"
		gateway    = "apiVersion: egress.monzo.com/v1\nkind: ExternalService\n" +
			"spec: {dnsName: example.com, ports: [{port: 443}]}\nmetadata: {name: bank, "
	)
	for input, want := range map[string]string{
		secret + `annotations: {precast.dev/sealed: "true"}}`:      "did you mean precast.dev/seal?",
		secret + `annotations: {precast.io/seal: "true"}}`:         "did you mean precast.dev/seal?",
		secret + `annotations: {aws-ssm/aws-param-names: /db}}`:    "did you mean aws-param-name?",
		secret + `labels: {precast.dev/seal: "true"}}`:             "move it to metadata.annotations of the Secret",
		gateway + `annotations: {precast.dev/namespaces: shop}}`:   "use one of precast.dev/allowed-namespaces",
		deployment + `annotations: {precast.dev/roll: "true"}}`:    "no effect on the kind Deployment; move it to the Secret",
		deployment + `annotations: {precast.dev/restart: always}}`: "unknown annotation",

		deployment + "}\n" + onPods: "spec.template.metadata.annotations[precast.dev/roll]: this has no effect here",
	} {
		result := rendertest.Render(t, input, "")
		assert.True(t, result.Failed, input)
		assert.Contains(t, result.Messages, want)
		assert.Empty(t, result.Output)
	}
}

func TestOtherProjectsAnnotationsPass(t *testing.T) {
	t.Parallel()
	result := rendertest.Render(t, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, annotations: "+
		`{precast.example.com/seal: x, knative.dev/roll: x, precast.dev/ignore-references: "true"}}`, "")
	assert.Empty(t, result.Messages)
}
