package outdir_test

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

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/outdir"
	"github.com/precast-krm/precast/internal/yamltree"
)

func parse(t *testing.T, documents ...string) []*krm.Object {
	t.Helper()
	text := []byte(strings.Join(documents, "---\n"))
	objects, faults := yamltree.ParseEach(new(yamltree.Parser), text, func(d yamltree.Document) *krm.Object {
		return krm.NewObject(d, "input.yaml")
	})
	require.Empty(t, faults)
	return objects
}

func object(apiVersion, kind, metadata string) string {
	return "apiVersion: " + apiVersion + "\nkind: " + kind + "\nmetadata: {" + metadata + "}\n"
}

func configMap(namespace, name string) string {
	return object("v1", "ConfigMap", "name: "+name+", namespace: "+namespace)
}

func write(t *testing.T, dir string, documents ...string) error {
	t.Helper()
	plan, err := outdir.Compare(dir, parse(t, documents...))
	if err != nil {
		return err
	}
	return plan.Apply()
}

func differences(t *testing.T, dir string, documents ...string) []string {
	t.Helper()
	plan, err := outdir.Compare(dir, parse(t, documents...))
	require.NoError(t, err)
	return plan.Differences()
}

// contents returns the text of each file under dir, by its path.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files, folder := map[string]string{}, os.DirFS(dir)
	require.NoError(t, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := fs.ReadFile(folder, name)
		files[name] = string(text)
		return err
	}))
	return files
}

func paths(t *testing.T, dir string) []string {
	t.Helper()
	return slices.Sorted(maps.Keys(contents(t, dir)))
}

func put(t *testing.T, dir, name, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
}

func TestPathsAndFirstLinesAreAStoredFormat(t *testing.T) {
	for path, document := range map[string]string{
		"shop/deployment.apps_web.yaml":      object("apps/v1", "Deployment", "name: web, namespace: shop"),
		"namespace_shop.yaml":                object("v1", "Namespace", "name: shop"),
		"%2e./configmap_%2e.%2f%41%3ab.yaml": configMap("..", `"../A:b"`),
		"shop/job.batch_.yaml":               object("batch/v1", "Job", "generateName: migrate-, namespace: shop"),
	} {
		dir := t.TempDir()
		require.NoError(t, write(t, dir, document))
		want := "# Rendered by precast as " + path + ". Do not edit.\n" + document
		assert.Equal(t, map[string]string{path: want}, contents(t, dir))
	}
}

func TestAnUpdateTouchesOnlyPrecastsOwnFiles(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, write(t, dir, configMap("web", "kept"), configMap("web", "edited"), configMap("old", "gone")))
	put(t, dir, "web/copy.yaml", contents(t, dir)["old/configmap_gone.yaml"])
	put(t, dir, "web/.configmap_killed.yaml.precast-tmp", "half a fi")

	next := []string{configMap("web", "kept"), configMap("web", "edited") + "data: {}\n", configMap("web", "new")}
	assert.Equal(t, []string{
		filepath.Join(dir, "old/configmap_gone.yaml") + ": no longer rendered",
		filepath.Join(dir, "web/configmap_edited.yaml") + ": out of date",
		filepath.Join(dir, "web/configmap_new.yaml") + ": missing",
	}, differences(t, dir, next...))

	require.NoError(t, write(t, dir, next...))
	assert.Equal(t,
		[]string{"web/configmap_edited.yaml", "web/configmap_kept.yaml", "web/configmap_new.yaml", "web/copy.yaml"},
		paths(t, dir))
	assert.NoDirExists(t, filepath.Join(dir, "old"))
	assert.Empty(t, differences(t, dir, next...))
}

func TestLineEndsThatGitChangedAreNoDifference(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, write(t, dir, configMap("web", "a")))
	put(t, dir, "web/configmap_a.yaml", strings.ReplaceAll(contents(t, dir)["web/configmap_a.yaml"], "\n", "\r\n"))
	assert.Empty(t, differences(t, dir, configMap("web", "a")))
}

func TestEveryObstacleIsReportedAndNothingChanges(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	require.NoError(t, write(t, dir, configMap("web", "old")))
	put(t, dir, "web/configmap_mine.yaml", "mine")
	require.NoError(t, os.Symlink(elsewhere, filepath.Join(dir, "linked")))
	before := contents(t, dir)

	err := write(t, dir, configMap("web", "fine"), configMap("web", "mine"), configMap("linked", "a"))
	require.ErrorContains(t, err, "configmap_mine.yaml is in the way, and precast did not write it")
	require.ErrorContains(t, err, "linked is in the way, and is not a plain folder")
	require.ErrorContains(t, write(t, dir), "there are no objects")
	require.ErrorContains(t, write(t, dir, configMap("web", "a"), configMap("web", "a")),
		"would share the file web/configmap_a.yaml")
	assert.Equal(t, before, contents(t, dir))
	assert.Empty(t, contents(t, elsewhere))
}
