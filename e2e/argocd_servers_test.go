//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/e2e/harness"
)

// The programs named argocd-* are Argo CD's own code, which e2e/install builds from e2e/argocd.

// askArgo runs one of the calls of Argo CD's controller. An error is what Argo CD would show in the app's conditions.
func askArgo[Result any](tb testing.TB, program string, request map[string]any) (result Result, err error) {
	tb.Helper()
	stdin, err := json.Marshal(request)
	require.NoError(tb, err)
	r := harness.Command{Args: []string{program}, Stdin: string(stdin)}.Run(tb)
	if r.ExitCode != 0 {
		return result, fmt.Errorf("%s: %s", program, r.Stderr)
	}
	require.NoError(tb, json.Unmarshal([]byte(r.Stdout), &result))
	return result, nil
}

// repoServer is a real argocd-repo-server, with a cache of its own.
type repoServer struct {
	address string
	// sockets is the folder that it shares with its sidecars.
	sockets folder
}

func startRepoServer(tb testing.TB, flags ...string) repoServer {
	tb.Helper()
	port, scratch := harness.FreePort(tb), folder(tb.TempDir())
	r := repoServer{address: harness.Loopback(port), sockets: worldWritable(tb)}
	server := harness.Command{
		Args: append([]string{
			"argocd-repo-server", "--disable-tls", "--address=127.0.0.1", fmt.Sprint("--port=", port),
			"--metrics-address=127.0.0.1", fmt.Sprint("--metrics-port=", harness.FreePort(tb)),
		}, flags...),
		Env: []string{
			"TMPDIR=" + string(scratch), "ARGOCD_ASK_PASS_SOCK=" + scratch.path("ask.sock"),
			"ARGOCD_GPG_ENABLED=false", "ARGOCD_PLUGINSOCKFILEPATH=" + string(r.sockets),
		},
	}.Start(tb)
	tb.Cleanup(server.Kill)
	server.WaitUntil(tb, "the repo-server to listen", func() bool { return harness.Listening(r.address) })
	return r
}

func worldWritable(tb testing.TB) folder {
	tb.Helper()
	dir := tb.TempDir()
	require.NoError(tb, os.Chmod(dir, 0o777))
	return folder(dir)
}

// namedPlugin is the folder of the plugin that deploy/argocd ships, which is known as precast-v1.
var namedPlugin = harness.RepoPath("deploy/argocd/named-plugin")

// startPlugin runs a real argocd-cmp-server, outside a container, with the plugin.yaml in a folder.
func (r repoServer) startPlugin(tb testing.TB, definition string, env ...string) *harness.Process {
	tb.Helper()
	own := []string{"TMPDIR=" + tb.TempDir(), "ARGOCD_PLUGINSOCKFILEPATH=" + string(r.sockets)}
	server := harness.Command{
		Args: []string{"argocd-cmp-server", "--config-dir-path", definition},
		Env:  slices.Concat(own, precastOnPath(tb), env),
	}.Start(tb)
	tb.Cleanup(server.Kill) // It does not exit on SIGTERM.
	awaitServing(tb, server)
	return server
}

func awaitServing(tb testing.TB, cmpServer *harness.Process) {
	tb.Helper()
	cmpServer.WaitUntil(tb, "the plugin's socket", func() bool { return strings.Contains(cmpServer.Log(), "serving on") })
}

// newGitRepository commits files, by path.
func newGitRepository(tb testing.TB, files map[string]string) folder {
	tb.Helper()
	return folder(harness.WriteFiles(tb, files)).committed(tb)
}

// committed makes the folder a Git repository, if it is none yet, and commits all that it holds.
func (f folder) committed(tb testing.TB) folder {
	tb.Helper()
	f.git(tb, "init")
	f.git(tb, "add", "--all")
	f.git(tb, "commit", "--message=Change the apps")
	return f
}

// argoApp is an Application, and what Argo CD knows of its destination.
type argoApp struct {
	Repository folder
	Path       string
	// Source is the rest of spec.source, as YAML.
	Source string
	// Namespace is shop unless it is set.
	Namespace string
	// GeneratePaths is the annotation manifest-generate-paths.
	GeneratePaths string
	// APIs are those that the cluster serves besides the built-in ones.
	APIs        []string
	HardRefresh bool
}

const byName = "plugin: {name: precast-v1}"

// argoManifests is what a repo-server made of an app.
type argoManifests struct {
	// SourceType is Plugin, or one of Argo CD's own tools.
	SourceType string
	Manifests  []string
}

func (r repoServer) generate(tb testing.TB, app argoApp) (argoManifests, error) {
	tb.Helper()
	url := "file://" + string(app.Repository)
	source := map[string]any{"repoURL": url, "path": app.Path}
	require.NoError(tb, yaml.Unmarshal([]byte(cmp.Or(app.Source, "{}")), &source))
	return askArgo[argoManifests](tb, "argocd-generate", map[string]any{
		"repoServer":                      r.address,
		"repo":                            map[string]any{"repo": url},
		"revision":                        app.Repository.git(tb, "rev-parse", "HEAD"),
		"applicationSource":               source,
		"appName":                         filepath.Base(app.Path),
		"appLabelKey":                     "app.kubernetes.io/instance",
		"trackingMethod":                  "annotation",
		"namespace":                       cmp.Or(app.Namespace, "shop"),
		"kubeVersion":                     "1.34",
		"apiVersions":                     append([]string{"v1", "v1/Service", "apps/v1"}, app.APIs...),
		"projectSourceRepos":              []string{"*"},
		"kustomizeOptions":                map[string]any{},
		"annotationManifestGeneratePaths": app.GeneratePaths,
		"noCache":                         app.HardRefresh,
	})
}

func (r repoServer) mustGenerate(tb testing.TB, app argoApp) argoManifests {
	tb.Helper()
	manifests, err := r.generate(tb, app)
	require.NoError(tb, err)
	return manifests
}

// refusal returns the error of an app that must fail.
func (r repoServer) refusal(tb testing.TB, app argoApp) string {
	tb.Helper()
	_, err := r.generate(tb, app)
	require.Error(tb, err)
	return err.Error()
}

func (m argoManifests) String() string { return strings.Join(m.Manifests, "\n---\n") }

// ids returns each object's "Kind namespace/name", sorted.
func (m argoManifests) ids(tb testing.TB) []string {
	tb.Helper()
	var ids []string
	for _, o := range harness.ParseManifests(tb, m.String()) {
		ids = append(ids, o.GetKind()+" "+o.GetNamespace()+"/"+o.GetName())
	}
	return slices.Sorted(slices.Values(ids))
}
