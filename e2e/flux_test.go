//go:build e2e

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/pkg/kustomize"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/precast-krm/precast/e2e/harness"
)

// fluxBuild does what kustomize-controller does before it applies, with the same libraries.
func fluxBuild(t *testing.T, c *harness.Cluster, repository folder) string {
	t.Helper()
	spec := *harness.ParseManifests(t, repository.read(t, "clusters/prod/apps.yaml"))[0]
	path, _, err := unstructured.NestedString(spec.Object, "spec", "path")
	require.NoError(t, err)
	artifact := folder(t.TempDir())
	require.NoError(t, os.CopyFS(string(artifact), os.DirFS(string(repository))))

	_, err = kustomize.NewGenerator(string(artifact), spec).WriteFile(artifact.path(path))
	require.NoError(t, err)
	built, err := kustomize.SecureBuild(string(artifact), artifact.path(path), false)
	require.NoError(t, err)
	for _, resource := range built.Resources() {
		_, err := kustomize.SubstituteVariables(t.Context(), c.Client, spec, resource, kustomize.SubstituteWithStrict(true))
		require.NoError(t, err)
	}
	manifests, err := built.AsYaml()
	require.NoError(t, err)
	return string(manifests)
}

// fluxApply returns the objects by what applying them did.
func fluxApply(t *testing.T, c *harness.Cluster, manifests string) map[ssa.Action][]string {
	t.Helper()
	poller := polling.NewStatusPoller(c.Client, c.Client.RESTMapper(), polling.Options{})
	owner := ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"}
	manager := ssa.NewResourceManager(c.Client, poller, owner)
	objects := harness.ParseManifests(t, manifests)
	require.NoError(t, normalize.UnstructuredList(objects))
	manager.SetOwnerLabels(objects, "apps", "flux-system")
	changes, err := manager.ApplyAllStaged(t.Context(), objects, ssa.DefaultApplyOptions())
	require.NoError(t, err)
	return changes.ToGroupedMap()
}

func TestFluxAppliesTheRenderedFolder(t *testing.T) {
	t.Parallel()
	c, example := harness.SharedCluster(t), copyExample(t, "flux")
	render := []string{"apps", "--parameters", "parameters.yaml"}
	rendered := renderCommand(t, example, render...).Quietly(t)
	assertAllThreeKinds(t, rendered)
	require.Contains(t, rendered, "${cluster_name}")
	count := len(harness.ParseManifests(t, rendered))
	pass := func() map[ssa.Action][]string {
		renderCommand(t, example, append(render, "--output", "rendered")...).Quietly(t)
		built := fluxBuild(t, c, example)
		assertSameObjects(t, strings.ReplaceAll(rendered, "${cluster_name}", "prod"), built)
		return fluxApply(t, c, built)
	}

	assert.Len(t, pass()[ssa.CreatedAction], count)

	// What the autoscaler and the status writer set is not Flux's to take back.
	c.Kubectl(t, "scale", "--namespace=gateways", "deployment/mail", "--replicas=7")
	c.Kubectl(t, "label", "--namespace=gateways", "service/mail", "egress.monzo.com/hijack-dns=true",
		"--overwrite", "--field-manager=precast-status")
	second := pass()
	assert.Len(t, second[ssa.UnchangedAction], count, second[ssa.ConfiguredAction])
}

const fluxWorkflow = ".github/workflows/render.yaml"

// standInForGH keeps the one pull request's text in a file, and logs each call.
const standInForGH = `#!/bin/sh
echo "$1 $2" >>"$GH_DIR/calls"
for last; do :; done
case $2 in
list) if [ -e "$GH_DIR/body" ]; then echo 1; else echo 0; fi ;;
*) cp "$last" "$GH_DIR/body" ;;
esac
`

// github stands in for GitHub: a Git remote, the runner, and the program gh.
type github struct {
	remote, gh folder
	moto       *harness.Moto
}

// run runs the shell steps of the example's workflow for an event, in a new clone, as a runner would.
func (g github) run(t *testing.T, event string) {
	t.Helper()
	clone, temp := folder(t.TempDir()), folder(t.TempDir())
	clone.git(t, "clone", string(g.remote), ".")
	var workflow struct {
		Env  map[string]string
		Jobs map[string]struct{ Steps []struct{ If, Run string } }
	}
	clone.decode(t, fluxWorkflow, &workflow)
	archive := harness.ReleaseArchive(t)
	digest := sha256.Sum256([]byte(folder(filepath.Dir(archive)).read(t, filepath.Base(archive))))
	env := slices.Concat(gitEnv, g.moto.Env, []string{
		"RUNNER_TEMP=" + string(temp), "GITHUB_PATH=" + temp.path("path"), "GH_DIR=" + string(g.gh),
		"ARCHIVE_URL=file://" + archive, fmt.Sprintf("ARCHIVE_SHA256=%x", digest),
	})
	for name, value := range workflow.Env {
		env = append(env, name+"="+value)
	}
	conditions := map[string]bool{
		"": true, "github.event_name == 'push'": event == "push", "github.event_name != 'push'": event != "push",
	}
	temp.write(t, "path", "")
	for _, step := range workflow.Jobs["render"].Steps {
		if require.Contains(t, conditions, step.If); conditions[step.If] {
			path := harness.PathWith(string(g.gh) + ":" + strings.TrimSpace(temp.read(t, "path")))
			script := []string{"bash", "-e", "-c", step.Run}
			harness.Command{Dir: string(clone), Env: append(env, path), Args: script}.MustRun(t)
		}
	}
}

func TestFluxWorkflowProposesARotation(t *testing.T) {
	t.Parallel()
	example := copyExample(t, "flux")
	harness.MustRun(t, "actionlint", example.path(fluxWorkflow))

	g := github{remote: folder(t.TempDir()), gh: folder(t.TempDir()), moto: harness.StartMoto(t)}
	require.NoError(t, os.WriteFile(g.gh.path("gh"), []byte(standInForGH), 0o755))
	g.moto.Put(t, "/precast/seal-seed", strings.Repeat("seed", 8))
	g.moto.Put(t, "/news/db/password", "first-password")
	example.write(t, "cert.pem", harness.SealingKey().Certificate)
	lock := []string{harness.PrecastBinary(t), "lock", "--update", "apps"}
	harness.Command{Dir: string(example), Env: g.moto.Env, Args: lock}.Quietly(t)
	g.remote.git(t, "init", "--bare", "--initial-branch=main")
	g.remote.git(t, "--work-tree="+string(example), "add", "--all")
	g.remote.git(t, "--work-tree="+string(example), "commit", "--message=Add the sources")
	const sealed = "rendered/news/sealedsecret.bitnami.com_database.yaml"

	g.run(t, "push")
	assertSealed(t, g.remote.git(t, "show", "main:"+sealed), "news/database", "first-password")
	rendered := g.remote.git(t, "rev-parse", "main")
	g.run(t, "schedule")
	assert.NoFileExists(t, g.gh.path("calls"), "nothing had changed")

	g.moto.Put(t, "/news/db/password", "rotated-password")
	g.run(t, "push")
	g.run(t, "schedule")
	assert.Equal(t, rendered, g.remote.git(t, "rev-parse", "main"), "main waits for the merge")
	assert.Equal(t, "2\t2\tprecast.lock", g.remote.git(t, "diff", "--numstat", "main", "precast-lock"))
	assert.Regexp(t, "/news/db/password.* is rotated", g.gh.read(t, "body"))
	proposed := g.remote.git(t, "rev-parse", "precast-lock")
	g.run(t, "schedule")
	assert.Equal(t, proposed, g.remote.git(t, "rev-parse", "precast-lock"))
	assert.Equal(t, "pr list\npr create\npr list\npr edit\n", g.gh.read(t, "calls"))

	g.remote.git(t, "update-ref", "refs/heads/main", proposed)
	g.run(t, "push")
	assert.Equal(t, sealed, g.remote.git(t, "diff", "--name-only", proposed, "main"))
	assertSealed(t, g.remote.git(t, "show", "main:"+sealed), "news/database", "rotated-password")
}
