//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/testing/repogen"
)

func TestGeneratedKustomizationsGiveWhatKustomizeBuilds(t *testing.T) {
	t.Parallel()
	for _, shape := range repogen.Shapes {
		for seed := range 4 {
			t.Run(fmt.Sprint(shape.Name, "/", seed), func(t *testing.T) {
				t.Parallel()
				repository := shape.Generate(uint64(seed), 1+3*seed)
				repository.Files["cert.pem"] = harness.SealingKey().Certificate
				var flags []string
				if len(repository.Parameters) > 0 {
					flags = []string{"--config", "precast.yaml", "--parameters", "parameters.yaml"}
				}
				dir := repository.Builds[seed%len(repository.Builds)]
				assertRendersAsKustomizeBuilds(t, folder(repository.Write(t)), dir, flags)
			})
		}
	}
}

func assertRendersAsKustomizeBuilds(t *testing.T, top folder, dir string, flags []string) {
	t.Helper()
	// kustomize must be taught the fields of precast's kinds that name other objects.
	require.NoError(t, os.CopyFS(top.path("references"), os.DirFS(harness.RepoPath("examples/kustomize/references"))))
	top.write(t, "taught/kustomization.yaml", "resources: [../"+dir+"]\ncomponents: [../references]\n")
	built := harness.Command{Dir: string(top), Args: []string{"kustomize", "build", "taught"}}.MustRun(t)
	rendered := renderCommand(t, top, append(flags, dir)...).MustRun(t)

	objects := deployedObjects(t, rendered)
	for id, want := range deployedObjects(t, built) {
		if _, hasReferences := want.Object["stringData"]; !hasReferences {
			assert.Equal(t, want, objects[id], id)
		}
	}
	// The children, their order and every byte are the same too.
	piped := renderCommand(t, top, append(flags, "-")...)
	piped.Stdin = built
	assert.Equal(t, piped.MustRun(t), rendered)
}

func TestAChartIsPartOfTheBaseAndOfItsKustomization(t *testing.T) {
	t.Parallel()
	const plugin = "{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: a}, " +
		"name: forum, releaseName: forum, namespace: forum, chartHome: ../charts}"
	for name, kustomization := range map[string]string{
		"helmCharts": "helmGlobals: {chartHome: ../charts}\n" +
			"helmCharts: [{name: forum, releaseName: forum, namespace: forum}]",
		"inline": fmt.Sprintf("generators: [%q]", plugin),
		"file":   "generators: [plugin.yaml]",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			example := copyExample(t, "helm")
			example.write(t, "forum/kustomization.yaml", kustomization)
			example.write(t, "forum/plugin.yaml", plugin)
			example.write(t, "prod/kustomization.yaml", "resources: [../forum]")
			const commit = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a"
			harness.Command{Dir: string(example), Args: []string{"sh", "-c", commit}}.MustRun(t)
			diff := harness.Command{Dir: string(example), Args: []string{
				harness.PrecastBinary(t), "diff", "--base", "HEAD", "prod", "--format", "summary",
				"--enable-helm", "--load-restrictor", "LoadRestrictionsNone",
			}}
			assert.Equal(t, "No difference.\n", diff.Quietly(t))

			example.write(t, "charts/forum/templates/new.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: new}")
			assert.Contains(t, diff.Quietly(t), "1 added, 0 changed, 0 removed")

			example.edit(t, "charts/forum/templates/egress.yaml", "dnsName", "dnsNames")
			assert.Contains(t, diff.MustFail(t), "forum/kustomization.yaml: error: ExternalService forum-mail: spec.dnsNames")
		})
	}
}
