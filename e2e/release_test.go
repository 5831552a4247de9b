//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/precast-krm/precast/e2e/harness"
)

// publishCheckout commits the checkout as it is now to a Git server, as main and the tag [harness.ReleaseVersion].
func publishCheckout(t *testing.T) harness.GitServer {
	t.Helper()
	server := harness.StartGitServer(t)
	remote := folder(server.Dir)
	remote.git(t, "--work-tree="+harness.RepoPath(), "add", "--all")
	remote.git(t, "--work-tree="+harness.RepoPath(), "commit", "--message=The checkout as it is now")
	remote.git(t, "tag", harness.ReleaseVersion)
	return server
}

func TestWorkflowsAndScriptsPassTheirLinters(t *testing.T) {
	t.Parallel()
	checkout := folder(harness.RepoPath())
	// actionlint reads an action's file only through a workflow that uses it.
	user := folder(t.TempDir())
	user.git(t, "init")
	user.write(t, "action.yml", checkout.read(t, "action.yml"))
	user.write(t, ".github/workflows/use.yaml",
		"on: pull_request\njobs:\n  use:\n    runs-on: ubuntu-latest\n    steps: [{uses: ./, with: {base: main}}]\n")
	for _, name := range []string{".github/workflows/test.yaml", ".github/workflows/release.yaml"} {
		user.write(t, name, checkout.read(t, name))
	}
	assert.Empty(t, harness.Command{Dir: string(user), Args: []string{"actionlint"}}.Run(t))
	assert.Empty(t, harness.Command{Dir: string(checkout), Args: []string{
		"shellcheck", "release/archives", "release/images", "release/push", "action/install", "action/review",
	}}.Run(t))
}

func TestWorkflowForPullRequestsNamesTargetsOfTheMakefile(t *testing.T) {
	t.Parallel()
	const file = ".github/workflows/test.yaml"
	var workflow struct {
		Jobs map[string]struct {
			Strategy struct{ Matrix struct{ Target []string } }
		}
	}
	checkout := folder(harness.RepoPath())
	checkout.decode(t, file, &workflow)
	targets := workflow.Jobs["make"].Strategy.Matrix.Target
	require.Subset(t, targets, []string{"test", "lint"})
	for _, target := range targets {
		r := newRunner(t, checkout, map[string]string{"matrix.target": target})
		r.env = append(r.env, "MAKEFLAGS=n") // The run that this test is part of has made them for real.
		r.runWorkflow(t, file)
	}
}

const manifestLists = "application/vnd.oci.image.index.v1+json, " +
	"application/vnd.docker.distribution.manifest.list.v2+json"

const registryConfig = `version: 0.1
log: {level: error, accesslog: {disabled: true}}
http: {addr: %q}
storage: {filesystem: {rootdirectory: %q}}
`

// startRegistry returns the address of a container registry that lets anybody push.
func startRegistry(t *testing.T) string {
	t.Helper()
	address := harness.FreeAddress(t)
	dir := folder(t.TempDir())
	dir.write(t, "config.yaml", fmt.Sprintf(registryConfig, address, dir))
	registry := harness.Command{Args: []string{"docker-registry", "serve", dir.path("config.yaml")}}.Start(t)
	registry.WaitUntil(t, "the registry", func() bool {
		response, err := http.Get("http://" + address + "/v2/")
		return err == nil && response.Body.Close() == nil
	})
	return address
}

// No image can be pulled here, so Debian's is stood in for by one whose programs do nothing.
func buildStandInForDebian(t *testing.T, images harness.Engine) string {
	t.Helper()
	root := folder(t.TempDir())
	root.write(t, "main.go", "package main\n\nfunc main() {}\n")
	harness.Command{Dir: string(root), Args: []string{"go", "build", "-o", "sh", "main.go"}}.MustRun(t)
	root.write(t, "Dockerfile", "FROM scratch\nCOPY sh /bin/sh\n")
	images.Podman("build", "--tag=localhost/debian", string(root)).MustRun(t)
	return "localhost/debian"
}

func TestWorkflowForATagPublishesEverything(t *testing.T) {
	t.Parallel()
	harness.DistDir(t) // fills the build cache
	clone, tools, images, registry := folder(t.TempDir()), folder(t.TempDir()), harness.NewEngine(t), startRegistry(t)
	clone.git(t, "clone", "--branch", harness.ReleaseVersion, publishCheckout(t).URL, ".")
	clone.edit(t, "Makefile", "\tgo test ./...", "\ttrue") // The run that this test is part of has done that.
	require.NoError(t, os.WriteFile(tools.path("gh"), []byte("#!/bin/sh\necho \"$@\" >\"$0.args\"\n"), 0o755))
	tools.write(t, "registries.conf", fmt.Sprintf("[[registry]]\nlocation = %q\ninsecure = true\n", registry))
	images.Env = append(images.Env, "CONTAINERS_REGISTRIES_CONF="+tools.path("registries.conf"))

	r := newRunner(t, clone, map[string]string{"github.ref_name": harness.ReleaseVersion, "github.token": writingToken})
	r.tools = string(tools)
	r.env = append(append(r.env, images.Env...), "REGISTRY="+registry, "DOCKER=podman", "BUILDAH_ISOLATION=chroot",
		"DEBIAN_IMAGE="+buildStandInForDebian(t, images), "PLATFORMS=linux/"+runtime.GOARCH, "BUILD_FLAGS=")
	r.runWorkflow(t, ".github/workflows/release.yaml")

	archive := filepath.Base(harness.ReleaseArchive(t))
	files := "dist/" + archive + " dist/install.yaml dist/checksums.txt\n"
	assert.Regexp(t, "^release create "+harness.ReleaseVersion+" .* "+files, tools.read(t, "gh.args"))
	puller := harness.NewEngine(t)
	for _, name := range []string{"", "-onion", "-egress", "-ssm", "-status", "-onionbalance"} {
		list := harness.MustRun(t, "curl", "--fail", "--header", "Accept: "+manifestLists,
			"http://"+registry+"/v2/precast"+name+"/manifests/"+harness.ReleaseVersion)
		assert.Regexp(t, `"architecture": ?"`+runtime.GOARCH, list, name)
	}
	install := clone.read(t, "dist/install.yaml")
	writer := harness.ObjectsOfKind[appsv1.Deployment](t, install, "Deployment")[0].Spec.Template.Spec.Containers[0]
	assert.Contains(t, puller.Podman("run", "--rm", "--network=none", "--tls-verify=false", writer.Image,
		"--version").MustRun(t), harness.ReleaseVersion)
	assertSameObjects(t, harness.MustRun(t, "kustomize", "build", harness.RepoPath("deploy")),
		strings.Replace(install, writer.Image, "precast-status", 1))
}

func TestPreCommitHookNeedsNoAWS(t *testing.T) {
	t.Parallel()
	harness.PrecastBinary(t) // fills the build cache
	repository := twoEnvironments(t)
	repository.write(t, ".pre-commit-config.yaml", fmt.Sprintf("repos:\n- {repo: %q, rev: %s, hooks: [{id: precast}]}\n",
		publishCheckout(t).URL, harness.ReleaseVersion))
	repository.write(t, "envs/prod/cert.pem", harness.SealingKey().Certificate)
	repository.write(t, "envs/prod/precast.yaml",
		"apiVersion: precast.dev/v1alpha1\nkind: Precast\nspec: {sealing: {certificateFile: cert.pem}}\n")
	repository.write(t, "envs/prod/kustomization.yaml", "resources: [../../apps]\nnamespace: shop\n"+
		"secretGenerator: [{name: db, literals: ['password=ref+awsssm://shop/db']}]\n")
	modules := strings.TrimSpace(harness.MustRun(t, "go", "env", "GOMODCACHE"))
	inRepository := func(args ...string) harness.Command {
		return harness.Command{Dir: string(repository), Args: args, Env: append([]string{
			"PRE_COMMIT_HOME=" + repository.path(".git/pre-commit"), "GOMODCACHE=" + modules, "GOFLAGS=-ldflags=-s",
			"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_ENDPOINT_URL=http://127.0.0.1:1",
		}, harness.GitEnv...)}
	}
	inRepository("pre-commit", "install").MustRun(t)
	repository.git(t, "add", "--all")
	assert.Regexp(t, `precast\.+Passed`, inRepository("git", "commit", "--message=Seal").Run(t).Stderr)

	repository.write(t, gatewayFile, gatewayTo("bank.example.com:443"))
	assert.Contains(t, inRepository("git", "commit", "--all", "--message=Break").MustFail(t),
		gatewayFile+":5: error: in envs/dev, envs/prod: ExternalService bank: spec.dnsName: has a port")
}
