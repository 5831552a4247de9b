//go:build e2e

package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
)

const (
	thisRepository = "acme/platform"
	writingToken   = "may-write"
)

type comment struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
	User struct {
		Type string `json:"type"`
	} `json:"user"`
}

// commentServer stands in for the part of GitHub's API that holds the comments on pull request 7.
type commentServer struct {
	url string

	mu       sync.Mutex
	comments []comment
}

func startCommentServer(t *testing.T) *commentServer {
	t.Helper()
	s, mux := &commentServer{}, http.NewServeMux()
	const issues = " /repos/" + thisRepository + "/issues/"
	bodyOf := func(r *http.Request) string {
		var sent comment
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&sent))
		return sent.Body
	}
	mux.HandleFunc("GET"+issues+"7/comments", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		size, _ := strconv.Atoi(r.FormValue("per_page"))
		all := append([]comment{}, s.comments...)
		assert.NoError(t, json.NewEncoder(w).Encode(all[min(len(all), (page-1)*size):min(len(all), page*size)]))
	})
	mux.HandleFunc("POST"+issues+"7/comments", func(_ http.ResponseWriter, r *http.Request) { s.add("Bot", bodyOf(r)) })
	mux.HandleFunc("PATCH"+issues+"comments/{id}", func(_ http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		s.comments[id].Body = bodyOf(r)
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if r.Method != http.MethodGet && r.Header.Get("Authorization") != "Bearer "+writingToken {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *commentServer) add(authorType, body string) {
	added := comment{ID: len(s.comments), Body: body}
	added.User.Type = authorType
	s.comments = append(s.comments, added)
}

// byBots returns the text of each comment that no person wrote.
func (s *commentServer) byBots() (bodies []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.comments {
		if c.User.Type == "Bot" {
			bodies = append(bodies, c.Body)
		}
	}
	return bodies
}

// checkOut returns a runner with a branch's last commit, as actions/checkout leaves it.
// For a pull request, head is the repository that it comes from.
func (s *commentServer) checkOut(t *testing.T, url, branch, event, head string) *runner {
	t.Helper()
	clone := folder(t.TempDir())
	clone.git(t, "clone", "--depth=1", "--branch", branch, url, ".")
	archive := harness.ReleaseArchive(t)
	digest := sha256.Sum256([]byte(folder(filepath.Dir(archive)).read(t, filepath.Base(archive))))
	r := newRunner(t, clone, map[string]string{
		"github.event_name": event, "github.base_ref": "", "github.token": writingToken, "github.action_ref": "v0.1.2",
		"vars.PRECAST_ARCHIVE_URL": "file://" + archive, "vars.PRECAST_ARCHIVE_SHA256": fmt.Sprintf("%x", digest),
	})
	r.env = append(r.env, "GITHUB_API_URL="+s.url, "GITHUB_REPOSITORY="+thisRepository)
	r.temp.write(t, "GITHUB_EVENT_PATH", "{}")
	if event == "pull_request" {
		r.context["github.base_ref"] = "main"
		r.temp.write(t, "GITHUB_EVENT_PATH", `{"pull_request": {"number": 7, "head": {"repo": {"full_name": "`+head+`"}}}}`)
	}
	return r
}

var fromTheArchive = map[string]string{
	"archive-url": "${{ vars.PRECAST_ARCHIVE_URL }}", "archive-sha256": "${{ vars.PRECAST_ARCHIVE_SHA256 }}",
}

const gatewayFile = "apps/gateway.yaml"

func gatewayTo(host string) string {
	return "apiVersion: egress.monzo.com/v1\nkind: ExternalService\nmetadata: {name: bank}\n" +
		"spec:\n  dnsName: " + host + "\n  ports: [{port: 443}]\n"
}

// twoEnvironments returns a Git repository in which dev and prod share one gateway.
func twoEnvironments(t *testing.T) folder {
	t.Helper()
	repository := folder(harness.WriteFiles(t, map[string]string{
		"precast.yaml":                 "apiVersion: precast.dev/v1alpha1\nkind: Precast\nspec: {environments: [envs/*]}\n",
		"apps/kustomization.yaml":      "resources: [gateway.yaml]\n",
		"envs/dev/kustomization.yaml":  "resources: [../../apps]\n",
		"envs/prod/kustomization.yaml": "resources: [../../apps]\n",
		gatewayFile:                    gatewayTo("bank.example.com"),
	}))
	repository.git(t, "init", "--initial-branch=main")
	repository.git(t, "add", "--all")
	repository.git(t, "commit", "--message=Start")
	return repository
}

func TestActionKeepsOneCommentUpToDate(t *testing.T) {
	t.Parallel()
	repository, url, api := twoEnvironments(t), harness.StartGitServer(t).URL, startCommentServer(t)
	push := func(branch, file, text string) {
		repository.write(t, file, text)
		repository.git(t, "commit", "--all", "--message=Change")
		repository.git(t, "push", url, "HEAD:refs/heads/"+branch)
	}
	// Main moves on after the branch has left it, which the review must not show.
	push("main", "envs/dev/kustomization.yaml", "resources: []\n")
	repository.git(t, "checkout", "HEAD~")
	for range 150 {
		api.add("User", "<!-- precast / -->\nA person's comment, which no review may replace.")
	}
	others := slices.Clone(api.comments)
	review := func(head, token string) (*runner, harness.Result) {
		r := api.checkOut(t, url, "change", "pull_request", head)
		r.context["github.token"] = token
		return r, r.runAction(t, fromTheArchive)
	}

	push("change", gatewayFile, gatewayTo("first.example.com"))
	r, result := review(thisRepository, writingToken)
	require.Zero(t, result.ExitCode, result.Stderr)
	assert.Equal(t, []string{"<!-- precast / -->\n" + r.summary(t)}, api.byBots())
	assert.Contains(t, r.summary(t), "first.example.com")
	assert.Contains(t, r.summary(t), "0 added")

	push("change", gatewayFile, gatewayTo("https://second.example.com"))
	_, result = review(thisRepository, writingToken)
	assert.Equal(t, 1, result.ExitCode)
	assert.Contains(t, result.Stderr, "::error title=precast,file="+gatewayFile+",line=5::")
	require.Len(t, api.byBots(), 1)
	assert.Contains(t, api.byBots()[0], "is a URL")

	push("change", gatewayFile, gatewayTo("third.example.com"))
	r, result = review("somebody/platform", "read-only")
	require.Zero(t, result.ExitCode, result.Stderr)
	assert.Contains(t, r.summary(t), "third.example.com")

	_, result = review(thisRepository, "read-only")
	assert.Equal(t, 1, result.ExitCode)
	assert.Contains(t, result.Stdout, "pull-requests: write")
	assert.NotContains(t, api.byBots()[0], "third.example.com")
	assert.Equal(t, others, api.comments[:len(others)])
}

func TestActionOnlyInstallsOutsideAPullRequest(t *testing.T) {
	t.Parallel()
	url := "file://" + string(twoEnvironments(t))
	for version, inputs := range map[string]map[string]string{harness.ReleaseVersion: fromTheArchive, "v0.1.2": nil} {
		r := startCommentServer(t).checkOut(t, url, "main", "push", "")
		r.env = append(r.env, "BUILD_FLAGS=") // With -trimpath, every dependency would be compiled again.
		result := r.runAction(t, inputs)
		require.Zero(t, result.ExitCode, result.Stderr)
		assert.Contains(t, r.shell(t, "precast --version", "").Stdout, version)
		assert.Empty(t, r.summary(t))
	}

	r := startCommentServer(t).checkOut(t, url, "main", "push", "")
	r.context["vars.PRECAST_ARCHIVE_SHA256"] = fmt.Sprintf("%x", sha256.Sum256(nil))
	assert.NotZero(t, r.runAction(t, fromTheArchive).ExitCode)
	assert.Empty(t, r.temp.read(t, "GITHUB_PATH"))
}

func TestGitLabRecipeWritesTheReview(t *testing.T) {
	t.Parallel()
	var pipeline struct{ Precast struct{ Script []string } }
	folder(harness.RepoPath()).decode(t, "action/gitlab-ci.yaml", &pipeline)
	repository := twoEnvironments(t)
	base := repository.git(t, "rev-parse", "HEAD")
	repository.write(t, gatewayFile, gatewayTo("other.example.com"))
	harness.Command{
		Dir:  string(repository),
		Env:  []string{"PRECAST_ARCHIVE_URL=file://" + harness.ReleaseArchive(t), "CI_MERGE_REQUEST_DIFF_BASE_SHA=" + base},
		Args: []string{"bash", "-e", "-o", "pipefail", "-c", strings.Join(pipeline.Precast.Script, "\n")},
	}.MustRun(t)
	assert.Contains(t, repository.read(t, "review.md"), "other.example.com")
}
