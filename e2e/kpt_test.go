//go:build e2e

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
)

// kptRender runs from outside the package, where a function is furthest from its files.
func kptRender(tb testing.TB, pkg folder) harness.Command {
	tb.Helper()
	return harness.Command{
		Dir: tb.TempDir(), Env: precastOnPath(tb),
		Args: []string{"kpt", "fn", "render", "--allow-exec", string(pkg)},
	}
}

func kptWithImages(tb testing.TB, args ...string) harness.Command {
	tb.Helper()
	return harness.Command{
		Env:  slices.Concat(harness.BuiltImages(tb).Env, examplesMoto(tb).Env),
		Args: append([]string{"kpt", "fn"}, args...),
	}
}

// kptObjects returns a package's resources as kpt reads them.
func kptObjects(tb testing.TB, pkg folder) string {
	tb.Helper()
	return harness.MustRun(tb, "kpt", "fn", "source", "--output=unwrap", string(pkg))
}

func childrenFiles(tb testing.TB, pkg folder) []string {
	tb.Helper()
	names := slices.Sorted(maps.Keys(pkg.files(tb)))
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, ".precast.yaml") })
}

func TestKptRenderByExec(t *testing.T) {
	t.Parallel()
	pkg := copyExample(t, "kpt")
	rendered := renderCommand(t, pkg, ".").Quietly(t)
	assertAllThreeKinds(t, rendered)

	kptRender(t, pkg).MustRun(t)
	assertSameObjects(t, rendered, kptObjects(t, pkg))
	assert.Equal(t, []string{
		"externalservice_mail.precast.yaml", "onionservice_blog.precast.yaml",
		"secret_database.precast.yaml",
	}, childrenFiles(t, pkg))
	assertSameObjects(t, rendered, renderCommand(t, pkg, ".").Quietly(t))

	first := pkg.files(t)
	kptRender(t, pkg).MustRun(t)
	assert.Equal(t, first, pkg.files(t), "a second render changed the package")
}

func TestKptEvalByExec(t *testing.T) {
	t.Parallel()
	pkg := copyExample(t, "kpt")
	rendered := renderCommand(t, pkg, ".").Quietly(t)
	eval := func(args ...string) {
		harness.Command{
			Dir: string(pkg), Env: precastOnPath(t),
			Args: append([]string{"kpt", "fn", "eval", "--exec"}, args...),
		}.MustRun(t)
	}

	eval("precast", "--", "ssm.parametersFile=parameters.yaml", "sealing.certificateFile=cert.pem",
		"sealing.seed=/precast/seal-seed")
	assertSameObjects(t, rendered, kptObjects(t, pkg))

	// Paths follow the settings file, and the other functions' children stay.
	pkg.write(t, "settings/precast.yaml", strings.ReplaceAll(pkg.read(t, "precast.yaml"), "File: ", "File: ../"))
	require.NoError(t, os.Remove(pkg.path("precast.yaml")))
	eval("precast fn ssm", "--fn-config", "settings/precast.yaml")
	assertSameObjects(t, rendered, kptObjects(t, pkg))
}

func TestKptByImage(t *testing.T) {
	t.Parallel()
	pkg, certificate := copyExample(t, "kpt"), harness.SealingKey().Certificate
	pkg.write(t, "cert.pem", certificate)
	rendered := renderCommand(t, pkg, ".").Quietly(t)
	pkg.edit(t, "Kptfile", "exec: precast\n    configPath: precast.yaml",
		`image: localhost/precast
    configMap:
      ssm.offline: "true"
      sealing.certificate: `+strconv.Quote(certificate))
	render := kptWithImages(t, "render", string(pkg))
	assert.Contains(t, render.MustFail(t), "the input has no SealedSecret of this name to keep")

	kptWithImages(t, "eval", string(pkg), "--image=localhost/precast-ssm", "--network",
		"-e", "AWS_ACCESS_KEY_ID", "-e", "AWS_SECRET_ACCESS_KEY", "-e", "AWS_ENDPOINT_URL", "-e", "AWS_REGION",
		"--", "sealing.certificate="+certificate, "sealing.seed=/precast/seal-seed").MustRun(t)
	assert.Equal(t, []string{"secret_database.precast.yaml"}, childrenFiles(t, pkg))
	assertSealed(t, kptObjects(t, pkg), "blog/database", "demo-db-password")

	render.MustRun(t)
	assertSameObjects(t, rendered, kptObjects(t, pkg))
	first := pkg.files(t)
	render.MustRun(t)
	assert.Equal(t, first, pkg.files(t), "a second render changed the package")
}

func TestKptRemovesTheChildrenOfParentsThatChange(t *testing.T) {
	t.Parallel()
	pkg := copyExample(t, "kpt")
	pkg.edit(t, "onion.yaml", "spec:\n", "spec:\n  serviceMonitor: true\n")
	kptRender(t, pkg).MustRun(t)
	require.Contains(t, pkg.read(t, "onionservice_blog.precast.yaml"), "kind: ServiceMonitor")

	pkg.edit(t, "egress.yaml", "name: mail", "name: post")
	require.NoError(t, os.Remove(pkg.path("secret.yaml")))
	pkg.edit(t, "onion.yaml", "  serviceMonitor: true\n", "")
	require.NoError(t, os.Mkdir(pkg.path("tor"), 0o755))
	require.NoError(t, os.Rename(pkg.path("onion.yaml"), pkg.path("tor/onion.yaml")))
	kptRender(t, pkg).MustRun(t)

	assert.Equal(t, []string{"externalservice_post.precast.yaml", "tor/onionservice_blog.precast.yaml"},
		childrenFiles(t, pkg))
	objects := kptObjects(t, pkg)
	for _, gone := range []string{"ExternalService/mail", "kind: SealedSecret", "kind: ServiceMonitor"} {
		assert.NotContains(t, objects, gone)
	}
}

func TestKptFailingRenderChangesNoResource(t *testing.T) {
	t.Parallel()
	pkg := copyExample(t, "kpt")
	kptRender(t, pkg).MustRun(t)
	pkg.edit(t, "egress.yaml", "name: mail", "name: post")
	pkg.edit(t, "onion.yaml", "name: http", "name: https")
	before := pkg.files(t)

	messages := kptRender(t, pkg).MustFail(t)

	assert.Contains(t, messages, `"onion.yaml:17: error: OnionService blog/blog: spec.rules[0].backend.service.port`)
	after := pkg.files(t)
	after["Kptfile"] = before["Kptfile"] // later releases of kpt record the failure there
	assert.Equal(t, before, after)
}

func TestKptKeepsCommentsAndAnchors(t *testing.T) {
	t.Parallel()
	const gateway = `# Reviewed each quarter.
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata:
  name: mail # the relay
  labels: &owner
    team: blog
spec:
  dnsName: smtp.example.com
  ports:
    - &submission
      port: 587
      protocol: TCP
    # Implicit TLS.
    - <<: *submission
      port: 465
  resources:
    requests: &size {cpu: 100m, memory: 64Mi}
    limits: *size
`
	const secret = `# Rotated by the database team.
apiVersion: v1
kind: Secret
metadata:
  name: database
  namespace: blog
stringData:
  DB_PASSWORD: &password ref+awsssm://blog/db/password # both clients read it
  PGPASSWORD: *password
`
	pkg := copyExample(t, "kpt")
	pkg.write(t, "egress.yaml", gateway)
	pkg.write(t, "secret.yaml", secret)
	rendered := renderCommand(t, pkg, ".").Quietly(t)

	kptRender(t, pkg).MustRun(t)

	// kpt's own writer spells out the merge key's tag, whatever the function does.
	assert.Equal(t, gateway, strings.Replace(pkg.read(t, "egress.yaml"), "!!merge ", "", 1))
	const mark = "  annotations:\n    config.kubernetes.io/local-config: \"true\"\n" +
		"    precast.dev/added-local-config: \"true\"\n"
	assert.Equal(t, secret, strings.Replace(pkg.read(t, "secret.yaml"), mark, "", 1))
	assertSameObjects(t, rendered, kptObjects(t, pkg))
}

func TestKptSelectors(t *testing.T) {
	t.Parallel()
	pkg := copyExample(t, "kpt")
	pkg.edit(t, "egress.yaml", "  name: mail\n", "  name: mail\n  labels: {team: blog}\n")
	pkg.write(t, "Kptfile", pkg.read(t, "Kptfile")+"    selectors:\n    - labels: {team: blog}\n")
	kptRender(t, pkg).MustRun(t)
	require.Equal(t, []string{"externalservice_mail.precast.yaml"}, childrenFiles(t, pkg))
	first := pkg.files(t)
	kptRender(t, pkg).MustRun(t)
	assert.Equal(t, first, pkg.files(t), "a second render changed the package")

	pkg.edit(t, "egress.yaml", "team: blog", "team: other")
	hidden := kptRender(t, pkg).Run(t)
	assert.Zero(t, hidden.ExitCode)
	assert.Contains(t, hidden.Stderr, "ExternalService mail is gone, or the function's selectors hide it")
	assert.Equal(t, first["externalservice_mail.precast.yaml"], pkg.read(t, "externalservice_mail.precast.yaml"))
}

func TestKptSelectorsThatHideChildrenAreAnError(t *testing.T) {
	t.Parallel()
	pkg := copyExample(t, "kpt")
	pkg.write(t, "Kptfile", pkg.read(t, "Kptfile")+"    selectors:\n    - kind: ExternalService\n")
	kptRender(t, pkg).MustRun(t)
	assert.Contains(t, kptRender(t, pkg).MustFail(t),
		"externalservice_mail.precast.yaml: error: the function's selectors hide children")
}

func TestKptSubpackages(t *testing.T) {
	t.Parallel()
	sub := copyExample(t, "kpt")
	top := folder(filepath.Dir(string(sub)))
	top.write(t, "Kptfile", "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: top\n"+
		"pipeline:\n  mutators:\n  - exec: precast fn egress\n    configMap: {egress.namespace: gateways}\n")
	top.write(t, "egress.yaml", strings.Replace(sub.read(t, "egress.yaml"), "name: mail", "name: post", 1))

	kptRender(t, top).MustRun(t)

	assert.Equal(t, []string{
		"externalservice_post.precast.yaml", "kpt/externalservice_mail.precast.yaml",
		"kpt/onionservice_blog.precast.yaml", "kpt/secret_database.precast.yaml",
	}, childrenFiles(t, top))
	assert.NotContains(t, kptObjects(t, top), "egress-operator-system", "the outer package's settings come last")
	first := top.files(t)
	kptRender(t, top).MustRun(t)
	assert.Equal(t, first, top.files(t), "a second render changed the package")

	sub.edit(t, "Kptfile", "exec: precast", "exec: precast fn onion")
	sub.edit(t, "egress.yaml", "587", "0")
	assert.Contains(t, kptRender(t, top).MustFail(t),
		`"kpt/egress.yaml:8: error: ExternalService mail: spec.ports[0].port`)
}

func TestKptAcceptsTheSettingsThatInitWrites(t *testing.T) {
	t.Parallel()
	pkg := folder(harness.WriteFiles(t, map[string]string{"egress.yaml": argoParent, "Kptfile": `apiVersion: kpt.dev/v1
kind: Kptfile
metadata: {name: mail, annotations: {config.kubernetes.io/local-config: "true"}}
pipeline: {mutators: [{exec: precast, configPath: precast.yaml}]}
`}))
	harness.MustRun(t, harness.PrecastBinary(t), "init", "--region", "eu-west-1", string(pkg))

	kptRender(t, pkg).MustRun(t)

	assert.FileExists(t, pkg.path("externalservice_mail.precast.yaml"))
}
