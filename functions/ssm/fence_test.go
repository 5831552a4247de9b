package ssm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/pipeline"
)

func TestARepositorysOwnFence(t *testing.T) {
	const spec = sealing + `ssm: {allow: ["/dev/{namespace}/", /shared]}`
	server := serve(t, store{"/dev/web/key": marker + "own", "/shared/key": marker + "shared"})
	for input, want := range map[string]string{
		referring("ref+awsssm://prod/web/key"): "stringData[k]: ssm.allow does not allow /prod/web/key; " +
			"use a name under /dev/web/ or /shared",
		referring("ref+awsssm://dev/pay/key"):  "does not allow /dev/pay/key",
		referring("ref+awsssm://dev#/pay/key"): "does not allow /dev/pay/key",
		referring("ref+awsssm://shared2/key"):  "does not allow /shared2/key",
		annotated("/dev", "Directory", "", ""): "does not allow /dev;",
	} {
		assertOnlyError(t, renderWith(t, pipeline.Options{}, input, spec), want)
	}
	assert.Empty(t, server.Calls())

	// The seed lies outside the fence, and is read all the same.
	result := renderWith(t, pipeline.Options{}, referring("ref+awsssm://dev/web/key ref+awsssm://shared/key"), spec)
	assert.Equal(t, marker+"own "+marker+"shared", entries(unseal(t, requireClean(t, result), "s"))["k"])
}

func TestAFenceFailsClosed(t *testing.T) {
	serve(t, store{"/apps/key": marker})
	good := referring("ref+awsssm://apps/key")
	assertOnlyError(t, renderWith(t, pipeline.Options{}, good, sealing+"ssm: {allow: []}"),
		"have a prefix added to ssm.allow, which is empty")
	assertOnlyError(t, renderWith(t, pipeline.Options{}, good, sealing+"ssm: {allow: [/apps, dev]}"),
		"spec.ssm.allow[1]: a path starts with a slash")

	homeless := secretYAML(`name: s, annotations: {sealedsecrets.bitnami.com/cluster-wide: "true"}`,
		"stringData: {k: 'ref+awsssm://apps/key'}")
	const spec = "sealing: {certificateFile: cert.pem, seed: " + seedName + "}\nssm: {allow: ['/apps/{namespace}']}"
	assertOnlyError(t, renderWith(t, pipeline.Options{}, homeless, spec), "ssm.allow does not allow /apps/key")
}

func TestAFenceDoesNotWidenLimits(t *testing.T) {
	share(t, usualLimits)
	assertOnlyError(t, renderWith(t, pipeline.Options{}, referring("ref+awsssm://apps/pay/key"), "ssm: {allow: [/]}"),
		"limits do not allow /apps/pay/key")
}
