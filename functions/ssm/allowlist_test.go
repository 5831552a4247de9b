package ssm_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/rendertest"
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
		assertOnlyError(t, renderWith(t, render.Options{}, input, spec), want)
	}
	assert.Empty(t, server.Calls())

	// The seed lies outside the fence, and is read all the same.
	result := renderWith(t, render.Options{}, referring("ref+awsssm://dev/web/key ref+awsssm://shared/key"), spec)
	assert.Equal(t, marker+"own "+marker+"shared", entries(unseal(t, requireClean(t, result), "s"))["k"])
}

func TestAFenceFailsClosed(t *testing.T) {
	serve(t, store{"/apps/key": marker})
	good := referring("ref+awsssm://apps/key")
	assertOnlyError(t, renderWith(t, render.Options{}, good, sealing+"ssm: {allow: []}"),
		"ssm.allow is empty")
	assertOnlyError(t, renderWith(t, render.Options{}, good, sealing+"ssm: {allow: [/apps, dev]}"),
		"spec.ssm.allow[1]: a path starts with a slash")

	homeless := secretYAML(`name: s, annotations: {sealedsecrets.bitnami.com/cluster-wide: "true"}`,
		"stringData: {k: 'ref+awsssm://apps/key'}")
	const spec = "sealing: {certificateFile: cert.pem, seed: " + seedName + "}\nssm: {allow: ['/apps/{namespace}']}"
	assertOnlyError(t, renderWith(t, render.Options{}, homeless, spec), "ssm.allow does not allow /apps/key")
}

func TestAFenceDoesNotWidenLimits(t *testing.T) {
	share(t, usualLimits)
	assertOnlyError(t, renderWith(t, render.Options{}, referring("ref+awsssm://apps/pay/key"), "ssm: {allow: [/]}"),
		"limits.parameters does not allow /apps/pay/key")
}

func TestVariablesInTheFenceAndTheSeed(t *testing.T) {
	server := serve(t, store{"/dev/key": marker, "/dev/seed": seed})
	spec := func(seed, prefix string) string {
		return "namespace: web\nvariables: {env: dev}\n" +
			"sealing: {certificateFile: cert.pem, seed: '" + seed + "'}\nssm: {allow: ['" + prefix + "']}"
	}
	good := referring("ref+awsssm://{env}/key")
	requireClean(t, renderWith(t, render.Options{}, good, spec("/{env}/seed", "/{env}/")))
	assert.Equal(t, []string{"/dev/key", "/dev/seed"}, server.Calls()[0].Names)

	for _, c := range []struct{ input, spec, want string }{
		{referring("ref+awsssm://prod/key"), spec("/dev/seed", "/{env}/"), "use a name under /dev/"},
		{good, spec("/{stage}/seed", "/dev/"), "holds the seed, and unknown variable {stage} (known: env)"},
		{good, spec("/{namespace}/seed", "/dev/"), "one seed serves every namespace"},
		{good, spec("/dev/seed:{env}", "/dev/"), "a version or label takes no variable"},
		{secretYAML("name: s", ""), spec("/dev/seed", "/{stage}/"), "spec.ssm.allow[0]: unknown variable {stage}"},
	} {
		assertOnlyError(t, renderWith(t, render.Options{}, c.input, c.spec), c.want)
	}
}

func TestARepositorysVariablesDoNotReachTheSharedFile(t *testing.T) {
	input, own := referring("ref+awsssm://apps/web/key"), "variables: {env: apps/web}"
	share(t, `{parameters: [/apps/web, "/{env}/"]}`+"\nvariables: {env: prod}")
	assertOnlyError(t, renderWith(t, render.Options{}, input, own), "spec.limits.parameters[1]")

	dir := rendertest.Write(t, certificate(),
		rendertest.Settings("sealing: {certificateFile: cert.pem, seed: '/{env}/key'}"))
	t.Setenv("PRECAST_CONFIG", filepath.Join(dir, "precast.yaml"))
	assertOnlyError(t, renderWith(t, render.Options{}, input, own), "unknown variable {env}")
}
