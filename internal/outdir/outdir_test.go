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
	objects, err := yamltree.ParseEach(new(yamltree.Parser), text, func(d yamltree.Document) *krm.Object {
		return krm.NewObject(d, "input.yaml")
	})
	require.NoError(t, err)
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
	return writeTo(outdir.Folder{Path: dir}, parse(t, documents...))
}

func writeTo(folder outdir.Folder, objects []*krm.Object) error {
	folder.Objects = objects
	_, err := outdir.Write(folder)
	return err
}

func differences(t *testing.T, dir string, documents ...string) []krm.Finding {
	t.Helper()
	found, err := outdir.Folder{Path: dir, Objects: parse(t, documents...)}.Check()
	require.NoError(t, err)
	return found
}

// contents returns the text of each file under dir, by its path, but for the record.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files, folder := map[string]string{}, os.DirFS(dir)
	require.NoError(t, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || name == ".precast-from" {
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
		"shop/job.batch__migrate-.yaml":      object("batch/v1", "Job", "generateName: migrate-, namespace: shop"),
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

	put(t, dir, ".sops.yaml", "creation_rules: []")
	stray := krm.Finding{
		Severity: krm.Error,
		File:     filepath.Join(dir, "web/copy.yaml"),
		Message:  "precast did not write this; move it to the source, or delete it",
	}
	stale := func(name, how string) krm.Finding {
		return krm.Finding{Severity: krm.Error, File: filepath.Join(dir, name), Message: how + "; render without --check"}
	}
	next := []string{configMap("web", "kept"), configMap("web", "edited") + "data: {}\n", configMap("web", "new")}
	assert.Equal(t, []krm.Finding{
		stale("old/configmap_gone.yaml", "no longer rendered"),
		stale("web/configmap_edited.yaml", "out of date"),
		stale("web/configmap_new.yaml", "missing"),
		stray,
	}, differences(t, dir, next...))

	require.NoError(t, write(t, dir, next...))
	assert.Equal(t,
		[]string{
			".sops.yaml", "web/configmap_edited.yaml", "web/configmap_kept.yaml", "web/configmap_new.yaml", "web/copy.yaml",
		},
		paths(t, dir))
	assert.NoDirExists(t, filepath.Join(dir, "old"))
	assert.Equal(t, []krm.Finding{stray}, differences(t, dir, next...))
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
		"alone/job.batch__notify-.yaml",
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
	require.NoError(t, writeTo(folder, parse(t, documents...)))
	assert.Equal(t, `# Rendered by precast as kustomization.yaml. Do not edit.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- '%41/configmap_b.yaml'
- billing/configmap_a.yaml
- namespace_billing.yaml
`, contents(t, dir)["kustomization.yaml"])

	require.ErrorContains(t, writeTo(folder, parse(t, object("batch/v1", "Job", "generateName: a-"))),
		"Job (see input.yaml:1) has no name, and kustomize refuses such an object")
	require.NoError(t, write(t, dir, documents...))
	assert.NoFileExists(t, filepath.Join(dir, "kustomization.yaml"))

	put(t, dir, "kustomization.yaml", "resources: [mine.yaml]")
	require.ErrorContains(t, writeTo(folder, parse(t, documents...)), "kustomization.yaml is in the way")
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
		runs.Go(func() { assert.NoError(t, writeTo(outdir.Folder{Path: dir}, objects)) })
	}
	runs.Wait()
	stale := func(render []string) bool { return len(differences(t, dir, render...)) > 0 }
	assert.Len(t, slices.DeleteFunc(renders, stale), 1)
}

func TestAFolderRemembersItsPaths(t *testing.T) {
	dir := t.TempDir()
	prod := outdir.Folder{Path: dir, From: []string{"prod", "common"}, Objects: parse(t, configMap("prod", "a"))}
	dev := outdir.Folder{Path: dir, From: []string{"dev"}, Objects: parse(t, configMap("dev", "a"))}
	_, err := outdir.Write(prod)
	require.NoError(t, err)
	record, err := os.ReadFile(filepath.Join(dir, ".precast-from"))
	require.NoError(t, err)
	assert.Equal(t, "# Rendered by precast as .precast-from. Do not edit.\nfrom: [\"common\",\"prod\"]\n", string(record))

	_, err = outdir.Write(dev)
	require.ErrorContains(t, err, `was rendered from ["common","prod"], and this run reads ["dev"]`)
	assert.Equal(t, []string{"prod/configmap_a.yaml"}, paths(t, dir))

	dev.Force = true
	summaries, err := outdir.Write(dev)
	require.NoError(t, err)
	assert.Equal(t, []string{dir + ": 1 written, 1 removed, 0 unchanged"}, summaries)
	_, err = prod.Check()
	require.ErrorContains(t, err, `was rendered from ["dev"]`)
}

func TestOneFolderThatFailsLeavesAllAsTheyWere(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "prod/web/configmap_a.yaml", "mine")
	objects := parse(t, configMap("web", "a"))

	_, err := outdir.Write(
		outdir.Folder{Path: filepath.Join(dir, "dev"), Objects: objects},
		outdir.Folder{Path: filepath.Join(dir, "prod"), Objects: objects})

	require.ErrorContains(t, err, "is in the way")
	assert.Equal(t, []string{"prod/web/configmap_a.yaml"}, paths(t, dir))
	assert.NoDirExists(t, filepath.Join(dir, "dev"))
}

func TestANamelessObjectsFileUnderItsOlderPathIsReplaced(t *testing.T) {
	dir, job := t.TempDir(), object("batch/v1", "Job", "generateName: a-")
	put(t, dir, "job.batch_.yaml", "# Rendered by precast as job.batch_.yaml. Do not edit.\n"+job)
	require.NoError(t, write(t, dir, job))
	assert.Equal(t, []string{"job.batch__a-.yaml"}, paths(t, dir))
}
