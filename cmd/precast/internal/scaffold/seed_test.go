package scaffold

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/testing/paramstest"
)

func options(t *testing.T) Options {
	t.Helper()
	return Options{
		Dir: filepath.Join(t.TempDir(), "repo"), Environments: []string{"dev", "prod"},
		Seed: "/precast/{env}/seed", Region: "eu-north-1",
	}
}

func TestEachEnvironmentGetsASeedOfItsOwnOnce(t *testing.T) {
	server, options := paramstest.Start(t), options(t)
	steps, findings := Run(t.Context(), options)
	require.Empty(t, findings)
	kind, dev := server.Get("/precast/dev/seed")
	_, prod := server.Get("/precast/prod/seed")
	assert.Equal(t, "SecureString", kind)
	assert.GreaterOrEqual(t, len(dev), 32)
	assert.NotEqual(t, dev, prod)
	assert.Equal(t, "eu-north-1", server.Calls()[0].Region)
	assert.Contains(t, steps, "Created the seed /precast/prod/seed")
	assert.NotContains(t, fmt.Sprint(steps), dev)

	steps, _ = Run(t.Context(), options)
	assert.Contains(t, steps, "Kept the seed /precast/dev/seed")
	_, again := server.Get("/precast/dev/seed")
	assert.Equal(t, dev, again)
}

func TestAParameterThatCannotBeASeedIsRefusedAndKept(t *testing.T) {
	server, options := paramstest.Start(t), options(t)
	server.Put("/precast/dev/seed", "hunter2")
	_, findings := Run(t.Context(), options)
	messages := fmt.Sprint(findings)
	assert.Contains(t, messages, "/precast/dev/seed exists, and is too short for a seed")
	assert.NotContains(t, messages, "hunter2")
	_, value := server.Get("/precast/dev/seed")
	assert.Equal(t, "hunter2", value)
}

func TestADenialLeavesNoFile(t *testing.T) {
	server, options := paramstest.Start(t), options(t)
	server.Refuse = func(paramstest.Call) *paramstest.Error { return paramstest.Denied }
	_, findings := Run(t.Context(), options)
	assert.Contains(t, fmt.Sprint(findings), "ssm:PutParameter")
	assert.NoDirExists(t, options.Dir)
}

func TestWithoutTheFlagAWSIsNotCalled(t *testing.T) {
	server, options := paramstest.Start(t), options(t)
	options.Seed = ""
	_, findings := Run(t.Context(), options)
	require.Empty(t, findings)
	assert.Empty(t, server.Calls())
}
