//go:build e2e

package e2e

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/e2e/harness"
)

// folder is a temporary folder that a test edits as a user would.
type folder string

// copyExample returns a copy of one of the examples, outside any repository.
func copyExample(tb testing.TB, name string) folder {
	tb.Helper()
	dir := filepath.Join(tb.TempDir(), name)
	require.NoError(tb, os.CopyFS(dir, os.DirFS(harness.RepoPath("examples", name))))
	return folder(dir)
}

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) read(tb testing.TB, name string) string {
	tb.Helper()
	text, err := os.ReadFile(f.path(name))
	require.NoError(tb, err)
	return string(text)
}

func (f folder) decode(tb testing.TB, name string, into any) {
	tb.Helper()
	require.NoError(tb, yaml.Unmarshal([]byte(f.read(tb, name)), into))
}

func (f folder) write(tb testing.TB, name, text string) {
	tb.Helper()
	require.NoError(tb, os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	require.NoError(tb, os.WriteFile(f.path(name), []byte(text), 0o644))
}

// edit replaces the first occurrence of old, which must be there.
func (f folder) edit(tb testing.TB, name, old, replacement string) {
	tb.Helper()
	text := f.read(tb, name)
	require.Contains(tb, text, old)
	f.write(tb, name, strings.Replace(text, old, replacement, 1))
}

// files returns the text of every file, by path.
func (f folder) files(tb testing.TB) map[string]string {
	tb.Helper()
	files := map[string]string{}
	require.NoError(tb, fs.WalkDir(os.DirFS(string(f)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = f.read(tb, name)
		}
		return err
	}))
	return files
}

// renderCommand is `precast render`, run in a folder.
func renderCommand(tb testing.TB, in folder, args ...string) harness.Command {
	tb.Helper()
	return harness.Command{Dir: string(in), Args: append([]string{harness.PrecastBinary(tb), "render"}, args...)}
}

// precastOnPath is the environment of a host that runs precast by name.
func precastOnPath(tb testing.TB) []string {
	tb.Helper()
	return []string{harness.PathWith(filepath.Dir(harness.PrecastBinary(tb)))}
}

// deployedObjects returns all but the local config, by "Kind namespace/name".
func deployedObjects(tb testing.TB, manifests string) map[string]*unstructured.Unstructured {
	tb.Helper()
	objects := map[string]*unstructured.Unstructured{}
	for _, o := range harness.ParseManifests(tb, manifests) {
		if o.GetAnnotations()["config.kubernetes.io/local-config"] != "true" {
			id := o.GetKind() + " " + o.GetNamespace() + "/" + o.GetName()
			require.NotContains(tb, objects, id)
			objects[id] = o
		}
	}
	return objects
}

// assertSameObjects compares two streams, but not their order or layout.
func assertSameObjects(tb testing.TB, expected, actual string) {
	tb.Helper()
	want, got := deployedObjects(tb, expected), deployedObjects(tb, actual)
	require.Equal(tb, slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got)))
	for id := range want {
		assert.Equal(tb, want[id].Object, got[id].Object, id)
	}
}

// assertAllThreeKinds checks that each of the functions has yielded children.
func assertAllThreeKinds(tb testing.TB, manifests string) {
	tb.Helper()
	parents := map[string]bool{}
	for _, o := range harness.ParseManifests(tb, manifests) {
		if kind, _, isChild := strings.Cut(o.GetAnnotations()["precast.dev/owner"], "/"); isChild {
			parents[kind] = true
		}
	}
	assert.Equal(tb, []string{"ExternalService", "OnionService", "Secret"}, slices.Sorted(maps.Keys(parents)))
}

// assertSealed checks that one SealedSecret holds the examples' entry, sealed for [harness.SealingKey].
func assertSealed(tb testing.TB, manifests, id, password string) {
	tb.Helper()
	objects := deployedObjects(tb, manifests)
	require.Contains(tb, objects, "SealedSecret "+id)
	sealed, err := objects["SealedSecret "+id].MarshalJSON()
	require.NoError(tb, err)
	assert.Equal(tb, password, string(harness.RecoveryUnseal(tb, string(sealed)).Data["DB_PASSWORD"]))
	assert.NotContains(tb, manifests, password)
}

var theExamplesMoto harness.Shared[*harness.Moto]

// examplesMoto returns a server that holds what the examples' parameters files hold.
func examplesMoto(tb testing.TB) *harness.Moto {
	tb.Helper()
	return theExamplesMoto.Get(tb, func(tb testing.TB) *harness.Moto {
		tb.Helper()
		server := harness.StartMoto(tb)
		for _, example := range []string{"argocd", "flux", "kpt", "kustomize/prod"} {
			var parameters []struct{ Name, Value string }
			folder(harness.RepoPath("examples", example)).decode(tb, "parameters.yaml", &parameters)
			for _, p := range parameters {
				server.Put(tb, p.Name, p.Value)
			}
		}
		return server
	})
}
