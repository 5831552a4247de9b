package config

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

func TestAFileBuildsOnThoseThatItExtends(t *testing.T) {
	cfg, messages := load(t, specs{
		"precast.yaml": "strict: true, variables: {env: none, team: shop}, patches: [{path: first.yaml}], " +
			"ssm: {region: eu-west-1, parametersFile: values.yaml}, sealing: {certificateFile: cert.pem, seed: /seed}",
		"base/precast.yaml": "extends: ../precast.yaml, ssm: {region: us-east-1}",
		app: "extends: ../base/precast.yaml, strict: false, variables: {env: prod}, patches: [{path: second.yaml}], " +
			"sealing: {certificateFile: cert.pem}",
	}, Flags{}, Host{})
	require.Empty(t, messages)
	assert.False(t, cfg.Strict)
	assert.Equal(t, map[string]string{"env": "prod", "team": "shop"}, cfg.Variables)
	assert.Equal(t, []string{"us-east-1", "values.yaml", "app/cert.pem", "/seed"},
		[]string{cfg.SSM.Region, cfg.SSM.ParametersFile, cfg.Sealing.CertificateFile, cfg.Sealing.Seed})

	var patches []string
	for i, source := range cfg.PatchSources {
		patches = append(patches, source.Layer.File+" "+source.Path.String()+" "+cfg.Patches[i].Path)
	}
	assert.Equal(t, []string{"precast.yaml spec.patches[0] first.yaml", app + " spec.patches[0] app/second.yaml"}, patches)
	assert.Contains(t, cfg.Files(), "base/precast.yaml")
}

func TestTheSharedFilesPatchesReplaceTheRepositorys(t *testing.T) {
	cfg, _ := load(t, specs{app: "patches: [{patch: a}]", "shared.yaml": "patches: [{patch: b}]"}, Flags{}, Host{})
	require.Len(t, cfg.PatchSources, 1)
	assert.Equal(t, "b", cfg.Patches[0].Patch)
}

func TestBadExtends(t *testing.T) {
	for want, files := range map[string]specs{
		"b.yaml:3: error: Precast: spec.extends: these files extend each other in a cycle: " +
			"app/precast.yaml -> b.yaml -> app/precast.yaml": {app: "extends: ../b.yaml", "b.yaml": "extends: " + app},
		"app/precast.yaml -> app/precast.yaml":        {app: "extends: precast.yaml"},
		"../precast.yaml leads out of the repository": {app: "extends: ../../precast.yaml"},
		"there is no file app/absent.yaml":            {app: "extends: absent.yaml"},
		"there is no file .;":                         {app: "extends: .."},
		"spec.extends: must be a string":              {app: "extends: [a.yaml]"},
		"b.yaml:3: error: Precast: spec.limits: only": {app: "extends: ../b.yaml", "b.yaml": "limits: {}"},
	} {
		_, messages := load(t, files, Flags{}, Host{})
		assert.Contains(t, messages, want)
	}
}

func TestExtendsDoesNotFollowASymlinkOutOfTheRepository(t *testing.T) {
	load(t, specs{app: "extends: link.yaml"}, Flags{}, Host{})
	require.NoError(t, os.Symlink(os.DevNull, "app/link.yaml"))
	findings := new(krm.Findings)
	Load(ReadFile(app, findings), Flags{}, Host{}, findings)
	assert.Contains(t, findings.Sorted()[0].Message, "leads out of the repository")
}

func TestTheSharedFileUsesOnlyItsOwnVariables(t *testing.T) {
	cfg, messages := load(t, specs{
		app:           "variables: {env: dev, team: shop, tier: web}, ssm: {region: a}",
		"common.yaml": "sealing: {seed: '/{env}/seed', certificateFile: cert.pem}",
		"shared.yaml": "extends: common.yaml, variables: {env: prod}, limits: {}",
	}, Flags{Variables: map[string]string{"env": "test", "team": "blog"}}, Host{})
	assert.Equal(t, "error: --var env would have no effect, as the file that PRECAST_CONFIG names has that setting; "+
		"leave the flag out\n", messages)
	assert.Equal(t, map[string]string{"env": "prod"}, cfg.VariablesFor(specPath.Child("sealing", "seed")))
	assert.Equal(t, map[string]string{"env": "prod", "team": "blog", "tier": "web"},
		cfg.VariablesFor(specPath.Child("ssm", "region")))
}

func TestBadVariables(t *testing.T) {
	for variable, want := range map[string]string{
		"namespace: a": "spec.variables[namespace]: {namespace} is built in",
		"'{env}': a":   "this cannot name a variable",
		"env: ":        "spec.variables[env]: the value is empty",
		"shard: 1":     "put it in quotes",
	} {
		_, messages := load(t, specs{app: "variables: {" + variable + "}"}, Flags{}, Host{})
		assert.Contains(t, messages, want)
	}
}

func TestAnEmptyBaseIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("base.yaml", []byte("# limits were here\n"), 0o600))
	findings := new(krm.Findings)
	withBases(extending("top.yaml", "base.yaml"), repo.Anywhere, findings)
	require.True(t, findings.Failed())
	assert.Contains(t, findings.Sorted()[0].String(), "spec.extends: base.yaml is empty")
}

func TestExtendsStartsFromTheRealFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("envs/prod", 0o700))
	require.NoError(t, os.Symlink("envs/prod", "current"))
	require.NoError(t, os.WriteFile("base.yaml", []byte("{apiVersion: precast.dev/v1alpha1, kind: Precast}"), 0o600))
	chain := withBases(extending("current/precast.yaml", "../../base.yaml"), repo.Anywhere, new(krm.Findings))
	assert.Equal(t, "base.yaml", chain[0].File)
}

func extending(file, base string) *krm.Object {
	return krm.FromTree(yamltree.With(nil, yamltree.NewString(base), "spec", "extends"), file)
}
