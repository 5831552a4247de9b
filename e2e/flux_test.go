//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
)

const fluxWorkflow = ".github/workflows/render.yaml"

// standInForGH keeps the text of each branch's pull request in a file, and logs each call.
const standInForGH = `#!/bin/sh
echo "$1 $2" >>"$GH_DIR/calls"
for last; do :; done
case $2 in
list) if [ -e "$GH_DIR/$4" ]; then echo 1; else echo 0; fi ;;
create) cp "$last" "$GH_DIR/$4" ;;
edit) cp "$last" "$GH_DIR/$3" ;;
esac
`

const protectMain = `#!/bin/sh
[ "$1" != refs/heads/main ] || { echo "main is protected"; exit 1; }
`

// github stands in for GitHub: a Git server that refuses pushes to main, the runner, and the program gh.
type github struct {
	url        string
	remote, gh folder
	moto       *harness.Moto
	api        *commentServer
}

func newGitHub(t *testing.T) github {
	t.Helper()
	server := harness.StartGitServer(t)
	g := github{url: server.URL, remote: folder(server.Dir), gh: folder(t.TempDir()), moto: harness.StartMoto(t)}
	g.api = startCommentServer(t)
	require.NoError(t, os.WriteFile(g.gh.path("gh"), []byte(standInForGH), 0o755))
	require.NoError(t, os.MkdirAll(g.remote.path("hooks"), 0o755))
	require.NoError(t, os.WriteFile(g.remote.path("hooks/update"), []byte(protectMain), 0o755))
	return g
}

// merge presses a pull request's button, and runs the workflow for that push.
func (g github) merge(t *testing.T, branch string) {
	t.Helper()
	g.remote.git(t, "update-ref", "refs/heads/main", branch)
	g.remote.git(t, "update-ref", "-d", "refs/heads/"+branch)
	require.NoError(t, os.RemoveAll(g.gh.path(branch)))
	g.run(t, "push", "main")
}

func (g github) branches(t *testing.T) []string {
	t.Helper()
	return strings.Fields(g.remote.git(t, "branch", "--format=%(refname:short)"))
}

// run runs the shell steps of the example's workflow for an event, in a new clone, as a runner would.
// It returns the run's summary.
func (g github) run(t *testing.T, event, branch string) string {
	t.Helper()
	r := g.api.checkOut(t, g.url, branch, event, thisRepository)
	r.context["steps.app.outputs.token"] = writingToken
	r.tools, r.env = string(g.gh), append(r.env, "GH_DIR="+string(g.gh))
	if event != "pull_request" {
		r.env = append(r.env, g.moto.Env...)
	}
	r.runWorkflow(t, fluxWorkflow)
	return r.summary(t)
}

func TestFluxWorkflowDeploysThroughAProtectedBranch(t *testing.T) {
	t.Parallel()
	example := copyExample(t, "flux")
	harness.MustRun(t, "actionlint", example.path(fluxWorkflow))

	g := newGitHub(t)
	g.moto.Put(t, "/precast/seal-seed", strings.Repeat("seed", 8))
	g.moto.Put(t, "/news/db/password", "first-password")
	example.write(t, "envs/prod/cert.pem", harness.SealingKey().Certificate)
	lock := []string{harness.PrecastBinary(t), "lock", "--all", "--update"}
	harness.Command{Dir: string(example), Env: g.moto.Env, Args: lock}.MustRun(t)
	example.committed(t)
	push := harness.Command{
		Dir: string(example), Env: harness.GitEnv, Args: []string{"git", "push", g.url, "HEAD:refs/heads/main"},
	}
	require.Contains(t, push.MustFail(t), "main is protected")
	const sealed = "rendered/prod/news/sealedsecret.bitnami.com_database.yaml"

	// The sources' first render.
	example.git(t, "push", g.url, "HEAD:refs/heads/sources")
	g.merge(t, "sources")
	g.merge(t, "precast-render")
	assertSealed(t, g.remote.git(t, "show", "main:"+sealed), "news/database", "first-password")
	g.run(t, "schedule", "main")
	assert.Equal(t, []string{"main"}, g.branches(t), "nothing had changed")

	// A rotation waits in a pull request, which later runs leave alone.
	g.moto.Put(t, "/news/db/password", "rotated-password")
	g.run(t, "schedule", "main")
	assert.Equal(t, "envs/prod/precast.lock\n"+sealed, g.remote.git(t, "diff", "--name-only", "main", "precast-lock"))
	assert.Regexp(t, "/news/db/password.* is rotated", g.gh.read(t, "precast-lock"))
	assert.Regexp(t, "/news/db/password.* is rotated", g.run(t, "pull_request", "precast-lock"))
	proposed := g.remote.git(t, "rev-parse", "precast-lock")
	g.run(t, "push", "main")
	g.run(t, "schedule", "main")
	assert.Equal(t, proposed, g.remote.git(t, "rev-parse", "precast-lock"))
	assert.Equal(t, "pr list\npr create\npr list\npr create\npr list\npr edit\n", g.gh.read(t, "calls"))

	// Merging it is all that it takes.
	g.merge(t, "precast-lock")
	assertSealed(t, g.remote.git(t, "show", "main:"+sealed), "news/database", "rotated-password")
	assert.Equal(t, []string{"main"}, g.branches(t))

	// A change that is reverted before its render is merged leaves no proposal behind.
	example.git(t, "pull", g.url, "main")
	example.edit(t, "apps/news/egress.yaml", "port: 587", "port: 465")
	example.committed(t).git(t, "push", g.url, "HEAD:refs/heads/port")
	g.merge(t, "port")
	assert.Equal(t, []string{"main", "precast-render"}, g.branches(t))
	example.git(t, "revert", "--no-edit", "HEAD")
	example.git(t, "push", g.url, "HEAD:refs/heads/revert")
	g.merge(t, "revert")
	assert.Equal(t, []string{"main"}, g.branches(t))
}
