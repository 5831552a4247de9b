//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/e2e/harness"
)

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

// repoServer adds the calls that Argo CD's controller would make.
type repoServer struct{ harness.RepoServer }

func startRepoServer(tb testing.TB, flags ...string) repoServer {
	tb.Helper()
	return repoServer{harness.StartRepoServer(tb, flags...)}
}

// namedPlugin is the folder of the plugin that deploy/argocd ships, which is known as precast-v1.
var namedPlugin = harness.RepoPath("deploy/argocd/named-plugin")

func (r repoServer) startPlugin(tb testing.TB, definition string, env ...string) *harness.Process {
	tb.Helper()
	return r.StartPlugin(tb, definition, append(precastOnPath(tb), env...)...)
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
		"repoServer":                      r.Address,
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
