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

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
)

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
