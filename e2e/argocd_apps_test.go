//go:build e2e

package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
)

// These tests hold docs/argocd.md to what Argo CD does with an app.

const (
	argoSettingsHead = "apiVersion: precast.dev/v1alpha1\nkind: Precast\nmetadata: {name: precast}\n"
	// An app that was rendered with argoRootSettings has argoGateway.
	argoRootSettings = argoSettingsHead + "spec: {egress: {namespace: gateways}}\n"
	argoGateway      = "Deployment gateways/mail"

	argoParent = `apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: mail}
spec: {dnsName: smtp.example.com, ports: [{port: 587}]}
`
	argoBareParent = "ExternalService /mail"
	argoSkipMarker = "+argocd:skip-file-rendering"
)

func argoConfigMap(name string) string {
	return `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "shop", "name": "` + name + `"}}` + "\n"
}

func TestArgoCDReadsAPlainFolder(t *testing.T) {
	t.Parallel()
	argo := startRepoServer(t)
	argo.startPlugin(t, namedPlugin)
	const kept, other = "ConfigMap shop/kept", "ConfigMap shop/other"
	localConfig := strings.Replace(argoConfigMap("other"), `}}`,
		`, "annotations": {"config.kubernetes.io/local-config": "true"}}}`, 1)
	cases := map[string]struct {
		file, text        string
		byArgo, byPrecast []string
		refusal           string
	}{
		"jsonnet":  {"a.jsonnet", argoConfigMap("other"), []string{kept, other}, nil, "a.jsonnet: error: "},
		"library":  {"lib/a.jsonnet", argoConfigMap("other"), []string{kept}, []string{kept}, ""},
		"unused":   {"a.jsonnet", "// " + argoSkipMarker + "\n" + argoConfigMap("other"), []string{kept}, []string{kept}, ""},
		"skipped":  {"a.yaml", "# " + argoSkipMarker + "\n" + argoConfigMap("other"), []string{kept}, []string{kept}, ""},
		"below":    {"old/a.yaml", argoConfigMap("other"), []string{kept}, []string{kept, other}, ""},
		"capitals": {"a.YAML", argoConfigMap("other"), []string{kept}, []string{kept, other}, ""},
		"hidden":   {".a.yaml", argoConfigMap("other"), []string{kept, other}, nil, ".a.yaml: error: "},
		"local":    {"a.yaml", localConfig, []string{kept, other}, []string{kept}, ""},
		"repeated": {"a.yaml", argoConfigMap("kept"), []string{kept, kept}, nil, "this object is repeated"},
	}
	files := map[string]string{"precast.yaml": ""}
	for name, c := range cases {
		files[name+"/kept.yaml"], files[name+"/"+c.file] = argoConfigMap("kept"), c.text
	}
	repository := newGitRepository(t, files)

	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			app := argoApp{Repository: repository, Path: name, Source: "directory: {}"}
			assert.Equal(t, c.byArgo, argo.mustGenerate(t, app).ids(t))
			app.Source = byName
			if c.refusal != "" {
				assert.Contains(t, argo.refusal(t, app), c.refusal)
			} else {
				assert.Equal(t, c.byPrecast, argo.mustGenerate(t, app).ids(t))
			}
		})
	}
}

func TestArgoCDCopyWithoutTheSettings(t *testing.T) {
	t.Parallel()
	repository := newGitRepository(t, map[string]string{
		"precast.yaml":                 argoRootSettings,
		"apps/base/egress.yaml":        argoParent,
		"apps/base/kustomization.yaml": "resources: [egress.yaml]",
		"apps/prod/kustomization.yaml": "resources: [../base]",
	})
	app := func(path, generatePaths string) argoApp {
		return argoApp{Repository: repository, Path: path, Source: byName, GeneratePaths: generatePaths, HardRefresh: true}
	}

	argo := startRepoServer(t, "--plugin-use-manifest-generate-paths")
	argo.startPlugin(t, namedPlugin)
	assert.Regexp(t, "error: .*manifest-generate-paths", argo.refusal(t, app("apps/base", ".")))
	assert.Regexp(t, "error: .*manifest-generate-paths", argo.refusal(t, app("apps/prod", ".;../base")))
	assert.Contains(t, argo.mustGenerate(t, app("apps/prod", ".;../base;/precast.yaml")).ids(t), argoGateway)
}

func TestArgoCDFollowsALinkedFolder(t *testing.T) {
	t.Parallel()
	repository := folder(harness.WriteFiles(t, map[string]string{
		"precast.yaml": argoRootSettings, "shop/prod/egress.yaml": argoParent, "envs/README": "",
	}))
	links := map[string]string{"envs/prod": "../shop/prod", "envs/live": "../shop/prod", "prod": "shop/prod"}
	for link, target := range links {
		require.NoError(t, os.Symlink(target, repository.path(link)))
	}
	repository.committed(t)
	argo := startRepoServer(t, "--plugin-tar-exclude=.git")
	argo.startPlugin(t, namedPlugin)

	for link := range links {
		app := argoApp{Repository: repository, Path: link, Source: byName}
		assert.Contains(t, argo.mustGenerate(t, app).ids(t), argoGateway, link)
	}
}

func TestArgoCDRefusesAPluginBesideAnotherSource(t *testing.T) {
	t.Parallel()
	repository := newGitRepository(t, map[string]string{
		"precast.yaml":                        argoRootSettings,
		"plain/egress.yaml":                   argoParent,
		"updated/egress.yaml":                 argoParent,
		"updated/kustomization.yaml":          "resources: [egress.yaml]",
		"updated/.argocd-source-updated.yaml": "kustomize: {images: ['nginx:1.30']}",
	})
	argo := startRepoServer(t)
	argo.startPlugin(t, namedPlugin)

	for path, source := range map[string]string{"plain": "directory: {recurse: true}\n", "updated": ""} {
		app := argoApp{Repository: repository, Path: path, Source: source}
		assert.Equal(t, []string{argoBareParent}, argo.mustGenerate(t, app).ids(t), path)
		app.Source += byName
		assert.Contains(t, argo.refusal(t, app), "multiple application sources defined", path)
	}
}

func TestArgoCDFailsAnAppWhileItsPluginIsDown(t *testing.T) {
	t.Parallel()
	repository := newGitRepository(t, map[string]string{"precast.yaml": argoRootSettings, "app/egress.yaml": argoParent})
	named := argoApp{Repository: repository, Path: "app", Source: byName}
	argo := startRepoServer(t)

	// A sidecar that is asked to stop, as in a rollout, takes its socket away.
	require.NoError(t, argo.startPlugin(t, namedPlugin).Cmd.Process.Signal(syscall.SIGTERM))
	harness.WaitFor(t, "the socket to go", func() bool {
		_, err := os.Stat(folder(argo.Sockets).path("precast-v1.sock"))
		return err != nil
	})
	assert.Contains(t, argo.refusal(t, named), `could not find cmp-server plugin with name "precast-v1"`)

	argo.startPlugin(t, namedPlugin)
	assert.Contains(t, argo.mustGenerate(t, named).ids(t), argoGateway)
}

func TestArgoCDCachesErrorsAndOldSettings(t *testing.T) {
	t.Parallel()
	repository := newGitRepository(t, map[string]string{"precast.yaml": "", "app/egress.yaml": argoParent})
	app := argoApp{Repository: repository, Path: "app", Source: byName}
	refreshed := app
	refreshed.HardRefresh = true
	shared := folder(t.TempDir())
	argo := startRepoServer(t)
	argo.startPlugin(t, namedPlugin, "PRECAST_CONFIG="+shared.path("precast.yaml"))

	for range 3 {
		assert.NotContains(t, argo.refusal(t, app), "(cached)")
	}
	shared.write(t, "precast.yaml", argoRootSettings)
	assert.Contains(t, argo.refusal(t, app), "Manifest generation error (cached)")
	assert.Contains(t, argo.mustGenerate(t, refreshed).ids(t), argoGateway)

	shared.edit(t, "precast.yaml", "gateways", "moved")
	assert.Contains(t, argo.mustGenerate(t, app).ids(t), argoGateway)
	assert.Contains(t, argo.mustGenerate(t, refreshed).ids(t), "Deployment moved/mail")
}

func TestArgoCDSendsTheHistoryUnlessExcluded(t *testing.T) {
	t.Parallel()
	repository := newGitRepository(t, map[string]string{"precast.yaml": argoRootSettings, "app/egress.yaml": argoParent})
	// This plugin fails, so that its error lists the history that it was sent.
	lister := harness.WriteFiles(t, map[string]string{"plugin.yaml": `apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata: {name: lister}
spec: {generate: {command: [sh, -c, "ls ../.git >&2; exit 1"]}}`})
	render := func(flags ...string) (history string, manifests argoManifests) {
		argo := startRepoServer(t, flags...)
		argo.startPlugin(t, lister)
		argo.startPlugin(t, namedPlugin)
		return argo.refusal(t, argoApp{Repository: repository, Path: "app", Source: "plugin: {name: lister}"}),
			argo.mustGenerate(t, argoApp{Repository: repository, Path: "app", Source: byName})
	}

	history, whole := render()
	assert.Contains(t, history, "objects")
	assert.Contains(t, whole.ids(t), argoGateway)
	history, lean := render("--plugin-tar-exclude=.git/*")
	assert.NotContains(t, history, "objects")
	assert.Equal(t, whole, lean)
}
