package kustomize

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/testing/repogen"
	"github.com/precast-krm/precast/internal/yamltree"
)

type files = map[string]string

const (
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
	onion     = "apiVersion: tor.k8s.torproject.org/v1alpha2\nkind: OnionService\nmetadata: {name: wiki}\nspec:\n"
)

func write(t *testing.T, texts files) string {
	t.Helper()
	return (&repogen.Repository{Files: texts}).Write(t)
}

// build returns the objects of top/dir as text, and the findings with their paths from top.
// Each object also has a note, which shows its origin.
func build(top, dir string) (output, messages string) {
	reader := krm.Reader{Findings: new(krm.Findings)}
	for _, o := range Build(filepath.Join(top, dir), repo.Root(repo.Real(top)), settings.Kustomize{}, nil, &reader) {
		text, _ := o.YAML()
		output += "---\n" + string(text)
		reader.Findings.On(o).Notef(nil, "is here")
	}
	for _, finding := range reader.Findings.Sorted() {
		messages += strings.TrimPrefix(finding.String(), top+"/") + "\n"
	}
	return output, messages
}

func TestResultsKeepTheirFileAndLine(t *testing.T) {
	top := write(t, files{
		"base/kustomization.yaml": "resources: [a.yaml]\nsecretGenerator:\n- {name: b}\n- {name: c}\n",
		"base/a.yaml":             "# a comment\n" + configMap,
		"extra/kustomization.yaml": component +
			"configMapGenerator: [{name: d, options: {annotations: {mine: kept}, disableNameSuffixHash: true}}]\n",
		"top/kustomization.yaml": "resources: [../base]\ncomponents: [../extra]\nnamePrefix: x-\n" +
			"generatorOptions: {disableNameSuffixHash: true}\nsecretGenerator: [{name: c, behavior: merge}]\n",
	})
	output, messages := build(top, "top")
	assert.Regexp(t, `^base/a.yaml:2: note: ConfigMap x-a: is here
base/kustomization.yaml:3: note: Secret x-b-\w{10}: is here
extra/kustomization.yaml:3: note: ConfigMap x-d: is here
top/kustomization.yaml:5: note: Secret x-c: is here
$`, messages)
	assert.NotContains(t, output, "precast.dev")
	assert.Equal(t, 1, strings.Count(output, "annotations:"))
	assert.Contains(t, output, "annotations:\n    mine: kept\n")
}

func TestAnErrorNamesTheKustomizationAtFault(t *testing.T) {
	for fault, want := range map[string]string{
		"namePrefx: a":                `unknown field "namePrefx"`,
		"resources: [absent.yaml]":    "absent.yaml: no such file or directory",
		"patches: [{path: bad.yaml}]": `unable to parse SM or JSON patch from [path: "bad.yaml"]`,
		"patches: [{path: a.yaml}]":   "no matches for Id ConfigMap.v1.[noGrp]/a.[noNs]",
	} {
		for list, head := range map[string]string{"resources": "", "components": component} {
			_, messages := build(write(t, files{
				"top/kustomization.yaml":    "resources: [../sound, ../middle]",
				"sound/kustomization.yaml":  "resources: []",
				"middle/kustomization.yaml": list + ": [../base]",
				"base/kustomization.yaml":   head + fault,
				"base/bad.yaml":             "hunter2",
				"base/a.yaml":               configMap,
			}), "top")
			assert.Regexp(t, `^base/kustomization.yaml: error: kustomize: `, messages, "%s in %s", fault, list)
			assert.Contains(t, messages, want)
			assert.NotContains(t, messages, "hunter2")
		}
	}
}

func TestABrokenSchemaIsAnErrorAndNoPanic(t *testing.T) {
	broken := withSchema("openapi: {path: schema.json}")
	broken["base/schema.json"] = "hunter2"
	_, messages := build(write(t, broken), "top")
	assert.Contains(t, messages, "error: kustomize: invalid schema file; run")
}

var deprecated = files{
	"base/kustomization.yaml": "resources: [a.yaml]\ncommonLabels: {a: b}\n",
	"base/a.yaml":             configMap,
	"top/kustomization.yaml": "bases: [../base]\n" +
		"vars: [{name: UNUSED, objref: {apiVersion: v1, kind: ConfigMap, name: a}}]",
}

func TestKustomizesWarningsAreNotes(t *testing.T) {
	stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	require.NoError(t, err)
	defer func(was *os.File) { os.Stderr = was }(os.Stderr)
	os.Stderr = stderr
	FilterStderr()

	_, messages := build(write(t, deprecated), "top")
	assert.Regexp(t, `
base/kustomization.yaml:2: note: kustomize: 'commonLabels' is deprecated. Please use 'labels' instead.*
top/kustomization.yaml: note: kustomize: well-defined vars that were never replaced: UNUSED
top/kustomization.yaml:1: note: kustomize: 'bases' is deprecated.*
top/kustomization.yaml:2: note: kustomize: 'vars' is deprecated.*
$`, messages)
	fmt.Fprint(os.Stderr, "MFA code: ")
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		printed, err := os.ReadFile(stderr.Name())
		require.NoError(t, err)
		assert.Equal(t, "MFA code: ", string(printed))
	}, time.Minute, time.Millisecond)
}

func TestBuildsThatShareAChartPullItOnce(t *testing.T) {
	top := write(t, files{
		"kustomization.yaml": "helmCharts: [{name: a, repo: 'https://charts.invalid', version: 1.0.0}]",
		"bin/helm": `#!/bin/sh
case $1 in
version) echo v3.19.0 ;;
pull) mkdir -p "$4" && mkdir "$4/a" && sleep 0.3 && echo '{}' > "$4/a/values.yaml" ;;
template) echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}' ;;
esac`,
	})
	buildAll := func() (findings *krm.Findings) {
		findings = new(krm.Findings)
		ParseSchema()
		parallel.Map(make([]int, 4), func(int) []*krm.Object {
			reader := krm.Reader{Findings: findings}
			return Build(top, repo.Root(repo.Real(top)), settings.Kustomize{EnableHelm: true}, nil, &reader)
		})
		return findings
	}
	path := os.Getenv("PATH")
	t.Setenv("PATH", top)
	assert.Contains(t, fmt.Sprint(buildAll().Sorted()), "there is no helm on PATH; install Helm")

	require.NoError(t, os.Chmod(top+"/bin/helm", 0o700))
	t.Setenv("PATH", top+"/bin:"+path)
	assert.Empty(t, buildAll().Sorted())
}

func TestALabelThatAClusterWouldRefuseIsAnError(t *testing.T) {
	output, messages := build(write(t, files{
		"kustomization.yaml": "resources: [a.yaml]\nbuildMetadata: [managedByLabel]", "a.yaml": configMap,
	}), ".")
	assert.Contains(t, messages, "error: kustomize's library knows no version")
	assert.Empty(t, output)
}

// withSchema patches a list of a custom kind. Under the schema the lists merge, and without it they do not.
func withSchema(field string) files {
	const thing = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\nitems: "
	return files{
		"top/kustomization.yaml":  "resources: [../base]\ncommonLabels: {a: b}",
		"base/kustomization.yaml": "resources: [thing.yaml]\npatches: [{path: patch.yaml}]\n" + field,
		"base/thing.yaml":         thing + "[{name: written}]",
		"base/patch.yaml":         thing + "[{name: patched}]",
		"base/schema.json": `{"definitions": {"thing": {
			"x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Thing"}],
			"properties": {"items": {"type": "array", "items": {"type": "object"},
				"x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}`,
	}
}

// Under the race detector, this also proves that builds share nothing unguarded.
func TestBuildsAtOnceGiveWhatEachGivesAlone(t *testing.T) {
	type job struct{ top, dir string }
	jobs := []job{
		{write(t, withSchema("openapi: {path: schema.json}")), "top"},
		{write(t, withSchema("")), "top"},
		{write(t, deprecated), "top"},
	}
	for _, shape := range repogen.Shapes {
		generated := shape.Generate(1, 2)
		jobs = append(jobs, job{generated.Write(t), generated.Builds[0]})
	}
	var alone []string
	for _, j := range jobs {
		alone = append(alone, fmt.Sprint(build(j.top, j.dir)))
		require.NotContains(t, alone[len(alone)-1], "error:")
	}
	assert.Contains(t, alone[0], "name: written")
	assert.NotContains(t, alone[1], "name: written", "the schema of one build reached the next")

	schemaParsed.Store(false)
	resetSchema()
	var group sync.WaitGroup
	for round := range 3 {
		for i, j := range jobs {
			group.Go(func() { assert.Equal(t, alone[i], fmt.Sprint(build(j.top, j.dir))) })
		}
		if round == 0 { // those so far take turns, and may be under way
			ParseSchema()
		}
	}
	group.Wait()
}

func TestABlankClientListInAnyFileIsAnError(t *testing.T) {
	const blank = onion + "  authorizedClients:\n  # - name: alice\n"
	inline := "|\n    " + strings.ReplaceAll(blank, "\n", "\n    ")
	const plugin = "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: a}\n"
	for _, c := range []struct{ kustomization, file, want string }{
		{"resources: [file.yaml]", strings.Replace(blank, "wiki", "other", 1), "file.yaml:5"},
		{"resources: [file.yaml]", "metadata: {name: b}\nspec: {template: {spec: {authorizedClients: }}}", "file.yaml:2"},
		{"patches: [{path: file.yaml}]", blank, "file.yaml:5"},
		{"patches: [{path: file.yaml}]", onion + "  {authorizedClients: }", "file.yaml:5"},
		{"patchesStrategicMerge: [file.yaml]", blank, "file.yaml:5"},
		{"patches:\n- patch: " + inline, "", "kustomization.yaml:4"},
		{"transformers: [file.yaml]", plugin + "patch: " + inline, "file.yaml:4"},
		{"transformers: [plugin.yaml]", blank, "file.yaml:5"},
	} {
		top := write(t, files{
			"kustomization.yaml":       "resources: [onion.yaml]\ncomponents: [extra]",
			"onion.yaml":               onion + "  authorizedClients: [{name: alice}]",
			"extra/kustomization.yaml": component + c.kustomization,
			"extra/plugin.yaml":        plugin + "path: file.yaml",
			"extra/file.yaml":          c.file,
		})
		want := "extra/" + c.want + ": error: .*the list is empty"
		output, messages := build(top, ".")
		assert.Regexp(t, want, messages, c.kustomization)
		assert.Empty(t, output)

		t.Chdir(top)
		findings := new(krm.Findings)
		Trace(nil, nil, findings)
		assert.Regexp(t, want, fmt.Sprint(findings.Sorted()), c.kustomization)
	}
}

// The rule on the object itself can then refuse it.
func TestANullClientListOutlastsPatches(t *testing.T) {
	const patch = "- {target: {name: wiki}, patch: '{kind: Any, metadata: {name: any}, spec: {version: 3}}'}\n"
	const blanking = "- {target: {name: wiki}, patch: '- {op: replace, path: /spec/authorizedClients, value: }'}\n"
	for list, first := range map[string]string{"null": "", "~": "", "[a]": blanking} {
		output, _ := build(write(t, files{
			"kustomization.yaml": "resources: [onion.yaml]\npatches:\n" + first + patch + patch,
			"onion.yaml":         onion + "  authorizedClients: " + list,
		}), ".")
		documents, _ := new(yamltree.Parser).Parse([]byte(output))
		require.Len(t, documents, 1)
		assert.NotNil(t, yamltree.Get(documents[0].Tree, "spec", "authorizedClients"), list)
	}
}
