package ssm_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/paramstest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

const (
	roleARN     = "arn:aws:iam::123456789012:role/"
	usualLimits = `{parameters: ["/apps/{namespace}/", /shared/one, /precast, "` + paramstest.ARNPrefix + `/partner/"], ` +
		`roles: ["` + roleARN + `{namespace}"]}`
)

// share makes the test a shared renderer, at work for the app in the namespace web.
func share(t *testing.T, limits string) *paramstest.Server {
	t.Helper()
	spec := "sealing: {certificateFile: cert.pem, seed: " + seedName + "}\nlimits: " + limits
	dir := rendertest.Write(t, certificate(), rendertest.Settings(spec))
	t.Setenv("PRECAST_CONFIG", filepath.Join(dir, "precast.yaml"))
	t.Setenv("ARGOCD_APP_NAMESPACE", "web")
	return serve(t, store{
		"/apps/web/key": marker + "own", "/shared/one": marker + "one",
		"/precast/other": marker + "other", "/partner/key": marker + "partner",
	})
}

func TestWhatLimitsAllow(t *testing.T) {
	share(t, usualLimits)
	const namespaceWide = `sealedsecrets.bitnami.com/namespace-wide: "true"`
	own := map[string]string{"k": marker + "own"}
	for input, want := range map[string]map[string]string{
		referring("ref+awsssm://apps/web/key"):                                       own,
		referring("ref+awsssm://apps#/web/key"):                                      own,
		referring("ref+awsssm://apps/web/key?version=1&role_arn=" + roleARN + "web"): own,

		referring("ref+awsssm://shared/one ref+awsssm://precast/other"):    {"k": marker + "one " + marker + "other"},
		referring("ref+awsssm://" + paramstest.ARNPrefix + "/partner/key"): {"k": marker + "partner"},
		annotated("/apps/web", "Directory", namespaceWide, ""):             {"key": marker + "own"},
	} {
		result := requireClean(t, renderWith(t, render.Options{}, input, ""))
		assert.Equal(t, want, entries(unseal(t, result, "s")), input)
	}
}

func TestWhatLimitsRefuse(t *testing.T) {
	const outside, theSeed = "limits.parameters does not allow", "keep the sealing seed out of Secrets"
	const malformed = "empty, . or .."
	const clusterWide = `sealedsecrets.bitnami.com/cluster-wide: "true"`
	elsewhere := secretYAML("name: s, namespace: pay", "stringData: {k: 'ref+awsssm://apps/web/key'}")
	server := share(t, usualLimits)
	for input, want := range map[string]string{
		referring("ref+awsssm://apps/web2/key"): "allow /apps/web2/key; use a name under /apps/web/ or /shared/one",

		referring("ref+awsssm://apps/Web/key"):                                              outside,
		referring("ref+awsssm://apps/web"):                                                  outside,
		referring("ref+awsssm://shared/one2"):                                               outside,
		referring("ref+awsssm://apps#/pay/key"):                                             outside,
		referring("ref+awsssm://apps?mode=singleparam#/web/key"):                            outside,
		referring("ref+awsssm://apps/web/key ref+awsssm://apps/pay/key:1"):                  outside,
		referring("ref+awsssm://partner/key"):                                               outside,
		referring("ref+awsssm://" + paramstest.ARNPrefix + "/apps/pay/key"):                 outside,
		referring("ref+awsssm://arn:aws:ssm:eu-west-1:999999999999:parameter/apps/web/key"): outside,
		referring("ref+awsssm://apps/web/../pay/key"):                                       malformed,
		referring("ref+awsssm://apps/web/%2E%2E/pay/key"):                                   malformed,
		referring("ref+awsssm://apps/web#/../pay/key"):                                      malformed,
		referring("ref+awsssm://apps/pay/key:/apps/web/key"):                                "no version or label",
		secretYAML("name: s", "data: {k: "+encoded("ref+awsssm://apps/pay/key")+"}"):        outside,
		annotated("/apps/pay/key", "String", "", ""):                                        outside,
		annotated("/apps", "Directory", "", ""):                                             outside,
		annotated("/", "Directory", "", ""):                                                 outside,
		annotated("/apps/web2", "Directory", "", ""):                                        outside,
		annotated("/apps/web/..", "Directory", "", ""):                                      malformed,

		referring("ref+awsssm://precast/seed"):                            theSeed,
		referring("ref+awsssm://precast/seed?version=1&region=us-east-1"): theSeed,
		referring("ref+awsssm://precast#/seed"):                           theSeed,
		annotated("/precast/", "Directory", "", ""):                       theSeed,

		referring("ref+awsssm://apps/web/key?role_arn=" + roleARN + "pay"):              "do not allow the role",
		annotated("/apps/web/key", "String", "aws-iam/role-arn: '"+roleARN+"web2'", ""): "do not allow the role",
		referring("ref+awsssm://apps/web/key?profile=admin"):                            "do not allow choosing a profile",

		annotated("/apps/web/key", "String", clusterWide, ""): "refuse the scope cluster-wide",
		elsewhere: "seal only for the namespace web",
	} {
		assertOnlyError(t, renderWith(t, render.Options{}, input, ""), want)
		assertOnlyError(t, renderWith(t, render.Options{Mode: krm.Describe}, input, ""), want)
	}
	assert.Empty(t, server.Calls())
}

func TestARepositorysSettingsDoNotLoosenLimits(t *testing.T) {
	share(t, usualLimits)
	input := referring("ref+awsssm://apps/web/key")
	want := requireClean(t, renderWith(t, render.Options{}, input, "")).Output
	const own = "namespace: pay\nsealing: {seed: /apps/web/key, certificateFile: own.pem}"
	assert.Equal(t, want, renderWith(t, render.Options{}, input, own).Output)
	assertOnlyError(t, renderWith(t, render.Options{}, input, "sealing: {scope: cluster-wide}"),
		"refuse the scope cluster-wide")
}

func TestTheSharedFileCanSayWhereTheSeedIsRead(t *testing.T) {
	server := share(t, usualLimits+"\nssm: {region: "+paramstest.Region+`, parametersFile: ""}`)
	input := referring("ref+awsssm://apps/web/key")
	own := store{"/apps/web/key": "a test value", seedName: "a seed that the repository has chosen"}
	result := requireClean(t, renderWith(t, render.Options{}, input,
		"ssm: {region: us-east-1, parametersFile: parameters.json}", own.file()))
	assert.Equal(t, requireClean(t, renderWith(t, render.Options{}, input, "")).Output, result.Output)
	for _, call := range server.Calls() {
		assert.Equal(t, paramstest.Region, call.Region)
	}
}

func TestLimitsFailClosed(t *testing.T) {
	for _, c := range []struct{ limits, namespace, want string }{
		{"{}", "web", "limits.parameters is empty"},
		{usualLimits, "", "limits need the app's namespace"},
		{`{parameters: ["/apps/{ns}/", /apps]}`, "web", "spec.limits.parameters[0]: the name has a character"},
		{`{parameters: [/apps, "` + paramstest.ARNPrefix + `/a:1"]}`, "web", "parameters[1]: a prefix has no version"},
		{`{parameters: [/apps], roles: ["*"]}`, "web", "spec.limits.roles[0]: the role is not"},
	} {
		t.Run(c.want, func(t *testing.T) {
			server := share(t, c.limits)
			t.Setenv("ARGOCD_APP_NAMESPACE", c.namespace)
			assertOnlyError(t, renderWith(t, render.Options{}, referring("ref+awsssm://apps/web/key"), "namespace: web"),
				c.want)
			assert.Empty(t, server.Calls())
		})
	}
}

func TestUnderArgoCDNothingIsReadWithoutLimits(t *testing.T) {
	server := serve(t, store{"/apps/web/key": marker})
	t.Setenv("ARGOCD_APP_NAME", "web")
	const refusal = "nothing is read until limits say what may be"
	for _, input := range []string{
		referring("ref+awsssm://apps/web/key"), referring("ref+awssecrets://key"), annotated("/apps", "Directory", "", ""),
		secretYAML(`name: s, annotations: {precast.dev/seal: "true"}`, "stringData: {k: "+marker+"}"),
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {k: 'ref+awsssm://apps/web/key'}",
	} {
		assertOnlyError(t, renderWith(t, render.Options{}, input, sealing+"ssm: {plain: [/apps]}"), refusal)
	}
	assertOnlyError(t, renderOn(t, referring("ref+awsssm://key"), shop), refusal)
	requireClean(t, renderFromAWS(t, secretYAML("name: empty", "")))
	assert.Empty(t, server.Calls())
}

func TestOneTeamMaySealForAnyNamespace(t *testing.T) {
	share(t, `{parameters: ["/"], anyNamespace: true}`)
	t.Setenv("ARGOCD_APP_NAME", "all")
	t.Setenv("ARGOCD_APP_NAMESPACE", "")
	const entry = "stringData: {k: 'ref+awsssm://partner/key'}"
	input := secretYAML("name: s, namespace: pay", entry) +
		secretYAML(`name: wide, namespace: web, annotations: {sealedsecrets.bitnami.com/cluster-wide: "true"}`, entry)
	result := requireClean(t, renderWith(t, render.Options{}, input, ""))
	assert.Equal(t, marker+"partner", entries(unseal(t, result, "s"))["k"])
	assert.Equal(t, marker+"partner", entries(unseal(t, result, "wide"))["k"])
	assertOnlyError(t, renderWith(t, render.Options{}, referring("ref+awsssm:/"+seedName), "namespace: web"),
		"keep the sealing seed out of Secrets")
}

func TestUnderLimitsARepositoryHasNoSayOverTheSeed(t *testing.T) {
	server := share(t, usualLimits)
	input := referring("ref+awsssm://apps/web/key")
	own := store{"/apps/web/key": marker, seedName: "a seed that the repository has chosen"}
	assertOnlyError(t, renderWith(t, render.Options{}, input, "ssm: {parametersFile: parameters.json}", own.file()),
		"spec.ssm.parametersFile: under limits, a repository cannot")

	requireClean(t, renderWith(t, render.Options{}, input, "ssm: {region: us-east-1}"))
	regions := map[string]string{}
	for _, call := range server.Calls() {
		regions[call.Names[0]] = call.Region
	}
	assert.Equal(t, map[string]string{"/apps/web/key": "us-east-1", seedName: paramstest.Region}, regions)
}

func TestAnExternalIDReachesSTS(t *testing.T) {
	server := serve(t, store{"/key": marker})
	const role = roleARN + "partner"
	for _, input := range []string{
		referring("ref+awsssm://key?role_arn=" + role + "&external_id=tenant-7"),
		secretYAML("name: s, annotations: {aws-iam/role-arn: '"+role+"'}",
			"stringData: {k: 'ref+awsssm://key?external_id=tenant-7'}"),
	} {
		assert.Equal(t, marker, entries(unseal(t, requireClean(t, renderFromAWS(t, input)), "s"))["k"])
		locked := requireClean(t, newLockedCheckout(t, input, underLock).render(t))
		assert.Equal(t, marker, entries(unseal(t, locked, "s"))["k"])
	}
	for _, call := range server.Calls("AssumeRole") {
		assert.Equal(t, "tenant-7", call.ExternalID)
	}
	assert.Len(t, server.Calls("AssumeRole"), 6)
	assertOnlyError(t, renderFromAWS(t, referring("ref+awsssm://key?external_id=tenant-7")), "add role_arn")
}
