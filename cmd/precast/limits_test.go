// The race detector needs more memory than the cap allows.

//go:build linux && !race

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/testing/rendertest"
)

// memoryCap is in KiB. It is four times the input limit, and a small part of what
// the aliases below stand for.
const memoryCap = 1 << 20

func aliasBomb() string {
	text := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: bomb}\nl0: &l0 [x]\n"
	for i := 1; i <= 12; i++ {
		text += fmt.Sprintf("l%d: &l%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*l%d, ", i-1), 10))
	}
	return text
}

const patchPlugin = "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: a}\n"

func TestLimitsHoldUnderAMemoryCap(t *testing.T) {
	dir := rendertest.Write(t,
		rendertest.File{Path: "bomb/bomb.yaml", Text: aliasBomb()},
		rendertest.File{Path: "bomb/kustomization.yaml", Text: "resources: [bomb.yaml]"},
		rendertest.File{
			Path: "inline/kustomization.yaml", Text: "patches: [{patch: " + strconv.Quote(aliasBomb()) + "}]",
		},
		rendertest.File{Path: "plugin/kustomization.yaml", Text: "transformers: [plugin.yaml]"},
		rendertest.File{Path: "plugin/plugin.yaml", Text: patchPlugin + "patch: " + strconv.Quote(aliasBomb())},
		rendertest.File{Path: "path/kustomization.yaml", Text: "transformers: [plugin.yaml]"},
		rendertest.File{Path: "path/plugin.yaml", Text: patchPlugin + "path: bomb.yaml"},
		rendertest.File{Path: "path/bomb.yaml", Text: aliasBomb()},
		rendertest.File{Path: "deep.json", Text: strings.Repeat(`{"a":`, 1<<18)},
		rendertest.File{Path: "dense.yaml", Text: strings.Repeat("- 1\n", 5<<20)},
		rendertest.File{Path: "numbers.yaml", Text: strings.Repeat("---\nrows: ["+strings.Repeat("0,", 8<<20-100)+"0]\n", 3)},
		rendertest.File{Path: "huge.yaml"},
	)
	require.NoError(t, os.Truncate(filepath.Join(dir, "huge.yaml"), 1<<33))
	for command, want := range map[string]string{
		"precast render bomb/bomb.yaml": "aliases expand to more than the limit of 32 MiB",
		"precast render bomb":           "aliases expand to more than the limit of 32 MiB",
		"precast render inline":         "aliases expand to more than the limit of 32 MiB",
		"precast render plugin":         "aliases expand to more than the limit of 32 MiB",
		"precast render path":           "aliases expand to more than the limit of 32 MiB",
		"precast fn < bomb/bomb.yaml":   "aliases expand to more than the limit of 32 MiB",
		"precast render deep.json":      "nested deeper than the limit of 200 levels",
		"precast render dense.yaml":     "this document is larger than the limit of 16 MiB",
		"precast render numbers.yaml":   "this document has more values than the limit of 1000000",
		"precast render huge.yaml":      "the input is larger than the limit of 256 MiB",
		"precast render - < /dev/zero":  "the input is larger than the limit of 256 MiB",
	} {
		script := fmt.Sprintf("ulimit -d %d && exec %s", memoryCap, command)
		capped := exec.CommandContext(t.Context(), "sh", "-c", script)
		capped.Dir, capped.Env = dir, append(os.Environ(), "GOMAXPROCS=2")
		output, _ := capped.CombinedOutput()
		assert.Equal(t, 1, capped.ProcessState.ExitCode(), command)
		assert.Contains(t, fmt.Sprintf("%.300s", output), want, command)
	}
}
