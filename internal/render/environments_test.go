package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

// With -race, this also shows that runs share no state, kustomize's included.
func TestEnvironmentsSideBySideGiveWhatEachGivesAlone(t *testing.T) {
	files := []rendertest.File{
		rendertest.Settings("environments: [envs/*]\npatches:\n" +
			"- {target: {kind: Deployment}, patch: 'spec: {minReadySeconds: 7}'}\n" +
			"- {target: {kind: Deployment, name: absent}, patch: 'spec: {paused: true}'}"),
		{Path: "base/kustomization.yaml", Text: "resources: [app.yaml]\nconfigMapGenerator: [{name: a, literals: [b=c]}]"},
		{Path: "base/app.yaml", Text: input},
	}
	var names []string
	for i := range 8 {
		names = append(names, fmt.Sprint("envs/", i))
		files = append(files, rendertest.File{Path: names[i] + "/kustomization.yaml", Text: fmt.Sprintf(
			"resources: [../../base]\nnamePrefix: e%d-\nnamespace: n%[1]d\n"+
				"patches: [{patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: mine}, spec: {replicas: %[1]d}}'}]",
			i)})
	}
	// A build with a schema of its own runs alone.
	files[len(files)-1].Text += "\nopenapi: {version: v1.21.2}"
	environments, findings := render.Environments(render.Options{Paths: []string{rendertest.Write(t, files...)}})
	require.Empty(t, findings)
	run := func(e render.Environment) (string, []krm.Finding) {
		result := rendertest.Run(t, e.Options)
		return result.Output, result.Findings
	}

	var progress strings.Builder
	outputs, findings := render.Each(environments, &progress, run)

	require.Len(t, outputs, len(names))
	for i, e := range environments {
		alone, _ := run(e)
		assert.Equal(t, alone, outputs[i])
		assert.Contains(t, outputs[i], fmt.Sprintf("name: e%d-pay\n", i))
	}
	require.Len(t, findings, 1)
	assert.Equal(t, names, findings[0].Environments)
	assert.True(t, strings.HasSuffix(progress.String(), "8 of 8 environments done\r\x1b[K"), progress.String())
}
