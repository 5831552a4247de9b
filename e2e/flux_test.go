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
	manager := ssa.NewResourceManager(c.Client, poller, ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})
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
	c.Kubectl(t, "label", "--namespace=gateways", "service/mail", "egress.monzo.com/hijack-dns=true", "--overwrite", "--field-manager=precast-status")
	second := pass()
	assert.Len(t, second[ssa.UnchangedAction], count, second[ssa.ConfiguredAction])
}

// runWorkflow runs the shell steps of the example's workflow in a new clone, as a runner would.
func runWorkflow(t *testing.T, remote folder) harness.Result {
	t.Helper()
	clone, temp := folder(t.TempDir()), folder(t.TempDir())
	clone.git(t, "clone", string(remote), ".")
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	clone.decode(t, ".github/workflows/render.yaml", &workflow)
	archive := harness.ReleaseArchive(t)
	digest := sha256.Sum256([]byte(folder(filepath.Dir(archive)).read(t, filepath.Base(archive))))
	env := slices.Concat(gitEnv, examplesMoto(t).Env, []string{
		"RUNNER_TEMP=" + string(temp), "GITHUB_PATH=" + temp.path("path"),
		"ARCHIVE_URL=file://" + archive, fmt.Sprintf("ARCHIVE_SHA256=%x", digest),
	})
	temp.write(t, "path", "")
	for _, step := range workflow.Jobs["render"].Steps {
		path := harness.PathWith(strings.TrimSpace(temp.read(t, "path")))
		r := harness.Command{Dir: string(clone), Env: append(env, path), Args: []string{"bash", "-e", "-c", step.Run}}.Run(t)
		if r.ExitCode != 0 {
			return r
		}
	}
	return harness.Result{}
}

func TestFluxWorkflowCommitsWhenAParameterChanges(t *testing.T) {
	t.Parallel()
	example, remote := copyExample(t, "flux"), folder(t.TempDir())
	example.write(t, "cert.pem", harness.SealingKey().Certificate)
	remote.git(t, "init", "--bare", "--initial-branch=main")
	remote.git(t, "--work-tree="+string(example), "add", "--all")
	remote.git(t, "--work-tree="+string(example), "commit", "--message=Add the sources")
	commitsAfterARun := func() string {
		require.Zero(t, runWorkflow(t, remote))
		return remote.git(t, "rev-list", "--count", "main")
	}

	assert.Equal(t, "2", commitsAfterARun())
	assert.Equal(t, "2", commitsAfterARun(), "nothing had changed")
	examplesMoto(t).Put(t, "/news/db/password", "rotated-password")
	assert.Equal(t, "3", commitsAfterARun())

	const sealed = "rendered/news/sealedsecret.bitnami.com_database.yaml"
	assert.Equal(t, "1\t1\t"+sealed, remote.git(t, "diff", "--numstat", "main~", "main"))
	assertSealed(t, remote.git(t, "show", "main:"+sealed), "news/database", "rotated-password")
}
