package config

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/krm"
)

// specs maps the paths of settings files to what is under their spec.
type specs map[string]string

// load reads app/precast.yaml in a new repository, and shared.yaml as PRECAST_CONFIG if there is one.
func load(t *testing.T, files specs, flags Flags, env Host) (*Config, string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, spec := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		text := "apiVersion: precast.dev/v1alpha1\nkind: Precast\nspec: {" + spec + "}\n"
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
	if _, isShared := files["shared.yaml"]; isShared {
		env.SharedFile = "shared.yaml"
	}
	findings := new(krm.Findings)
	cfg := Load(ReadFile(app, findings), flags, env, findings)
	messages := ""
	for _, finding := range findings.Sorted() {
		messages += fmt.Sprintln(finding)
	}
	return cfg, messages
}

const app = "app/precast.yaml"

func TestTheStrongestLayerWins(t *testing.T) {
	own, host := specs{app: "namespace: own"}, Host{HostNamespace: "host"}
	shared := specs{app: "namespace: own", "shared.yaml": "namespace: shared"}
	for _, c := range []struct {
		files                   specs
		flags                   Flags
		env                     Host
		namespace, appNamespace string
	}{
		{own, Flags{}, Host{}, "own", ""},
		{own, Flags{}, host, "host", "host"},
		{own, Flags{Namespace: "flag"}, host, "flag", "host"},
		{shared, Flags{}, host, "shared", "shared"},
	} {
		cfg, messages := load(t, c.files, c.flags, c.env)
		assert.Empty(t, messages)
		assert.Equal(t, c.namespace, cfg.Namespace)
		assert.Equal(t, c.appNamespace, cfg.AppNamespace)
	}
}

func TestALayerReplacesSingleFieldsAndWholeMaps(t *testing.T) {
	cfg, _ := load(t, specs{
		app:           "egress: {nodeSelector: {a: b}, topologySpread: {zone: {maxSkew: 3}}}",
		"shared.yaml": "egress: {nodeSelector: {c: d}, topologySpread: {zone: {whenUnsatisfiable: DoNotSchedule}}}",
	}, Flags{}, Host{})
	assert.Equal(t, map[string]string{"c": "d"}, cfg.Egress.NodeSelector)
	assert.Equal(t, &settings.Spread{MaxSkew: new(int32(3)), WhenUnsatisfiable: corev1.DoNotSchedule},
		cfg.Egress.TopologySpread.Zone)
}

func TestPathsAreRelativeToTheirFile(t *testing.T) {
	cfg, messages := load(t, specs{app: "sealing: {certificateFile: ../cert.pem}, patches: [{path: p.yaml}]"},
		Flags{SSM: settings.SSM{ParametersFile: "values.yaml"}}, Host{})
	assert.Empty(t, messages)
	assert.Subset(t, cfg.Files(), []string{"cert.pem", "app/p.yaml", "values.yaml", app})
}

func TestARepositoryCannotWidenItsOwnLimits(t *testing.T) {
	cfg, messages := load(t, specs{
		app:           "limits: {roles: [any]}",
		"shared.yaml": "limits: {parameters: [/a/]}, sealing: {certificateFile: cert.pem, seed: /seed}",
	}, Flags{}, Host{})
	assert.Contains(t, messages, "spec.limits: only the file that PRECAST_CONFIG names may set limits")
	assert.Equal(t, &settings.Limits{Parameters: []string{"/a/"}}, cfg.Limits)
}

func TestBadSettings(t *testing.T) {
	for want, files := range map[string]specs{
		"leads out of the repository":              {app: "ssm: {parametersFile: ../../values.yaml}"},
		"certificateFile is set too":               {app: "sealing: {certificate: a, certificateFile: b}"},
		`"Shop" cannot name a namespace`:           {app: "namespace: Shop"},
		"this is blank, which would limit nothing": {app: "", "shared.yaml": "limits: null"},
		"limits need the seed in this file":        {app: "sealing: {seed: /a}", "shared.yaml": "limits: {}"},
	} {
		_, messages := load(t, files, Flags{}, Host{})
		assert.Contains(t, messages, want)
	}
}

func TestUnderLimitsARepositoryCannotHaveHelmRun(t *testing.T) {
	const limits = "limits: {}, sealing: {certificateFile: cert.pem, seed: /seed}"
	const helm = "kustomize: {enableHelm: true}"
	for shared, want := range map[string]bool{"strict: true": true, limits: false, limits + ", " + helm: true} {
		cfg, messages := load(t, specs{app: helm, "shared.yaml": shared}, Flags{}, Host{})
		assert.Empty(t, messages)
		assert.Equal(t, want, cfg.Kustomize.EnableHelm, shared)
	}
}
