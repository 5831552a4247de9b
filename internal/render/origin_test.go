package render_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/source"
	"github.com/precast-krm/precast/internal/testing/oniontest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

const blankList = "  authorizedClients:\n  # - name: alice\n"

func onion(name, role, rest string) string {
	return fmt.Sprintf(`---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {name: %s, labels: {role: %s}, annotations: {note: %[2]s}}
spec:
  rules: [{port: {number: 80}, backend: {service: {name: app, port: {number: 80}}}}]
%s`, name, role, rest)
}

// underEachHost renders a repository's folder "top" by path, as a transformer, and as one that can read no file.
func underEachHost(t *testing.T, files []rendertest.File) map[string]render.Result {
	t.Helper()
	top := filepath.Join(rendertest.Write(t, files...), "top")
	results := map[string]render.Result{"render": render.Paths(t.Context(), render.Options{Paths: []string{top}})}

	// This transformer only records what kustomize sends it.
	recorder := filepath.Join(top, "record")
	require.NoError(t, os.WriteFile(recorder, []byte("#!/bin/sh\ntee sent\n"), 0o755))
	kustomization := files[len(files)-1].Text + oniontest.Transformer(recorder)
	require.NoError(t, os.WriteFile(filepath.Join(top, "kustomization.yaml"), []byte(kustomization), 0o644))
	options := krusty.MakeDefaultOptions()
	options.PluginConfig = types.EnabledPluginConfig(types.BploUseStaticallyLinked)
	options.PluginConfig.FnpLoadingOptions.EnableExec = true
	if _, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), top); err != nil {
		return results
	}
	sent, err := os.ReadFile(filepath.Join(top, "sent"))
	require.NoError(t, err)
	for host, dir := range map[string]string{"exec": top, "container": t.TempDir()} {
		t.Chdir(dir)
		list, err := source.ReadResourceList(bytes.NewReader(sent))
		require.NoError(t, err)
		results[host] = render.Transform(t.Context(), list, nil)
	}
	return results
}

func TestNoLayersMakeAPinnedServicePublic(t *testing.T) {
	compared := 0
	for seed := range uint64(28) {
		loss := oniontest.Losses[int(seed)%len(oniontest.Losses)]
		controls := underEachHost(t, oniontest.Layers(seed, oniontest.NoLoss))
		for host, result := range underEachHost(t, oniontest.Layers(seed, loss)) {
			require.True(t, result.Failed, "seed %d, %s, %s: %v", seed, loss.Name, host, result.Findings)
			if !controls[host].Failed { // kustomize refuses some layers, such as those that make two names equal
				compared++
				assert.Regexp(t, `error: .*(there is no client|the list is empty)`, fmt.Sprint(result.Findings))
			}
		}
	}
	assert.Greater(t, compared, 70)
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
	assert.Contains(t, transform(t, written, "internal-wiki", wasWiki),
		"onions.yaml:2: warning: OnionService internal-wiki")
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
