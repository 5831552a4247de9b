package outdir_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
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
	return outdir.Folder{Path: dir}.Write(parse(t, documents...))
}

func differences(t *testing.T, dir string, documents ...string) []outdir.Difference {
	t.Helper()
	found, err := outdir.Folder{Path: dir}.Check(parse(t, documents...))
	require.NoError(t, err)
	return found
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
	assert.Equal(t, []outdir.Difference{
		{Path: filepath.Join(dir, "old/configmap_gone.yaml"), Problem: "no longer rendered"},
		{Path: filepath.Join(dir, "web/configmap_edited.yaml"), Problem: "out of date"},
		{Path: filepath.Join(dir, "web/configmap_new.yaml"), Problem: "missing"},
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

func TestObjectsWithoutANameGetAFileEach(t *testing.T) {
	job := func(metadata string) string { return object("batch/v1", "Job", metadata) }
	dir := t.TempDir()
	require.NoError(t, write(t, dir,
		job("namespace: shop, generateName: migrate"), job("namespace: shop, name: migrate"),
		job("namespace: shop, generateName: notify-"), job("namespace: shop, generateName: notify-"),
		job("namespace: alone, generateName: notify-")))
	assert.Equal(t, []string{
		"alone/job.batch_.yaml",
		"shop/job.batch__migrate.yaml",
		"shop/job.batch__notify-.yaml",
		"shop/job.batch__notify-_2.yaml",
		"shop/job.batch_migrate.yaml",
	}, paths(t, dir))
}

func TestTheKustomizationListsEveryFileAndGoesWithItsFlag(t *testing.T) {
	dir := t.TempDir()
	folder := outdir.Folder{Path: dir, Kustomization: true}
	documents := []string{object("v1", "Namespace", "name: billing"), configMap("billing", "a"), configMap("A", "b")}
	require.NoError(t, folder.Write(parse(t, documents...)))
	assert.Equal(t, `# Rendered by precast as kustomization.yaml. Do not edit.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- '%41/configmap_b.yaml'
- billing/configmap_a.yaml
- namespace_billing.yaml
`, contents(t, dir)["kustomization.yaml"])

	require.ErrorContains(t, folder.Write(parse(t, object("batch/v1", "Job", "generateName: a-"))),
		"Job (see input.yaml:1) has no name, and kustomize refuses such an object")
	require.NoError(t, write(t, dir, documents...))
	assert.NoFileExists(t, filepath.Join(dir, "kustomization.yaml"))

	put(t, dir, "kustomization.yaml", "resources: [mine.yaml]")
	require.ErrorContains(t, folder.Write(parse(t, documents...)), "kustomization.yaml is in the way")
}

func TestRunsAtOnceLeaveExactlyOneRunsContent(t *testing.T) {
	renders := make([][]string, 4)
	for i := range renders {
		for n := range 40 {
			renders[i] = append(renders[i],
				configMap("shared", fmt.Sprint("map-", n))+fmt.Sprintf("data: {run: run-%d}\n", i),
				configMap("own", fmt.Sprint("map-", i, "-", n)))
		}
	}
	dir := filepath.Join(t.TempDir(), "new")
	var runs sync.WaitGroup
	for _, render := range renders {
		objects := parse(t, render...)
		runs.Go(func() { assert.NoError(t, outdir.Folder{Path: dir}.Write(objects)) })
	}
	runs.Wait()
	stale := func(render []string) bool { return len(differences(t, dir, render...)) > 0 }
	assert.Len(t, slices.DeleteFunc(renders, stale), 1)
}
