package render_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/source"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

const blankList = "  authorizedClients:\n  # - name: alice\n"

// onion has the label role, by which patches find it under any name.
func onion(name, role, rest string) string {
	return fmt.Sprintf(`---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {name: %s, labels: {role: %s}, annotations: {note: %[2]s}}
spec:
  rules: [{port: {number: 80}, backend: {service: {name: app, port: {number: 80}}}}]
%s`, name, role, rest)
}

// randomLayer returns a kustomization's fields that disguise the private service.
func randomLayer(random *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	patch := func(role, text string) string {
		return fmt.Sprintf("patches: [{target: {labelSelector: role=%s}, patch: %q}]\n", role, text)
	}
	merge := func(fields string) string { return patch("private", "{apiVersion: v1, kind: Any, "+fields+"}") }
	rename := fmt.Sprintf("- {op: replace, path: /metadata/name, value: %s-%d}", pick("docs", "wiki", "internal"), depth)
	replace := func(path string) string {
		return fmt.Sprintf("replacements: [{source: {name: decoy, fieldPath: %s}, targets: [{select: "+
			"{labelSelector: role=private}, fieldPaths: [%[1]s], options: {create: true}}]}]\n", path)
	}
	return pick("", "namePrefix: internal-\n", "namePrefix: x-\n", "nameSuffix: -old\n", "namespace: other\n") + pick(
		merge("metadata: {name: any}, spec: {serviceMonitor: true}"),
		merge("metadata: {name: any, annotations: null}"),
		patch("private", rename),
		patch("private", fmt.Sprintf("- {op: replace, path: /metadata, value: {name: n%d, labels: {role: private}}}", depth)),
		patch("decoy", "- {op: add, path: /spec/serviceMonitor, value: true}"),
		replace("metadata.annotations"),
	)
}

// layered renders a service with that client list under random layers, beside public ones of similar names.
func layered(t *testing.T, seed uint64, clients string) rendertest.Result {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	services := []string{
		onion("wiki", "private", clients), onion("decoy", "decoy", ""), onion("internal-wiki", "public", ""),
		onion("wiki-old", "public", ""), onion("w", "public", ""),
	}
	random.Shuffle(len(services), func(i, j int) { services[i], services[j] = services[j], services[i] })
	files := []rendertest.File{
		{Path: "0/onions.yaml", Text: strings.Join(services, "")},
		{Path: "0/kustomization.yaml", Text: "resources: [onions.yaml]"},
	}
	top := 1 + random.IntN(4)
	for depth := 1; depth <= top; depth++ {
		text := fmt.Sprintf("resources: [../%d]\n%s", depth-1, randomLayer(random, depth))
		files = append(files, rendertest.File{Path: fmt.Sprintf("%d/kustomization.yaml", depth), Text: text})
	}
	dir := rendertest.Write(t, files...)
	return rendertest.RunIn(t, dir, render.Options{Paths: []string{filepath.Join(dir, fmt.Sprint(top))}})
}

func TestNoLayersMakeABlankClientListPublic(t *testing.T) {
	built := 0
	for seed := range uint64(60) {
		control := layered(t, seed, "")
		result := layered(t, seed, blankList)
		require.True(t, result.Failed, "seed %d", seed)
		if !control.Failed { // kustomize refuses some layers, such as those that make two names equal
			built++
			assert.Regexp(t, `(?m)^0/onions.yaml:\d+: error: .* spec.authorizedClients: the list is empty`, result.Messages)
			assert.Equal(t, 1, strings.Count(result.Messages, ": error: "), "seed %d: %s", seed, result.Messages)
			assert.NotContains(t, control.Output, "precast.dev/source")
		}
	}
	assert.Greater(t, built, 40)
}

// transform runs the function as kustomize would in a folder with those services, on one item.
func transform(t *testing.T, written, name, annotations string) string {
	t.Helper()
	return transformPatched(t, written, "", name, annotations)
}

func transformPatched(t *testing.T, written, patch, name, annotations string) string {
	t.Helper()
	t.Chdir(rendertest.Write(t,
		rendertest.File{Path: "kustomization.yaml", Text: "resources: [onions.yaml]\npatches: [{path: patch.yaml}]"},
		rendertest.File{Path: "patch.yaml", Text: patch},
		rendertest.File{Path: "onions.yaml", Text: written}))
	item := strings.Replace(onion(name, "any", ""), "note: any", "kustomize.config.k8s.io/id: x, "+annotations, 1)
	list, err := source.ReadResourceList(strings.NewReader("kind: ResourceList\nitems:\n-" +
		strings.ReplaceAll(item[3:], "\n", "\n  ")))
	require.NoError(t, err)
	return fmt.Sprint(render.Transform(t.Context(), list, nil).Findings)
}

func TestAFunctionTracesOnlyByExactNames(t *testing.T) {
	const wasWiki = "internal.config.kubernetes.io/previousNames: wiki"
	written := onion("wiki", "public", "") + onion("internal-wiki", "public", "")
	assert.Contains(t, transform(t, written, "internal-wiki", wasWiki), "onions.yaml:2: warning: OnionService internal-wiki")
	assert.Contains(t, transform(t, written, "internal-wiki", ""), "onions.yaml:8: warning: OnionService internal-wiki")
	assert.NotContains(t, transform(t, written, "docs", ""), "onions.yaml", "the line would be a guess")
}

func TestAFunctionFindsABlankListInAnyFile(t *testing.T) {
	assert.Contains(t, transform(t, onion("wiki", "private", blankList), "docs", ""),
		"onions.yaml:7: error: OnionService wiki: spec.authorizedClients: the list is empty")
	written := onion("wiki", "private", "  authorizedClients: [{name: alice}]\n")
	assert.Contains(t, transformPatched(t, written, "spec:\n"+blankList, "wiki", ""),
		"patch.yaml:2: error: spec.authorizedClients: the list is empty")
	const public = `precast.dev/private: "false"`
	assert.NotContains(t, transformPatched(t, written, "spec: {authorizedClients: null}", "wiki", public), "error:")
}
