//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/testing/manual"
	"github.com/precast-krm/precast/internal/testing/secrettest"
)

// guide runs the sh blocks of docs/migrate.md, as a reader would paste them.
type guide struct {
	blocks  map[string][]string // by "section" or "section/subsection"
	setUp   string
	env     []string
	secrets []string // what no block may print
}

func readGuideBlocks(tb testing.TB) map[string][]string {
	tb.Helper()
	blocks := map[string][]string{}
	for _, block := range manual.Read(tb, harness.RepoPath(), "docs/migrate.md").Blocks {
		if block.Language == "sh" {
			blocks[block.Heading] = append(blocks[block.Heading], block.Text)
		}
	}
	return blocks
}

// openGuide changes one word of the guide: the value of DEPLOYER.
func openGuide(tb testing.TB, c *harness.Cluster, home folder, deployer string) *guide {
	tb.Helper()
	require.NoError(tb, os.Symlink(harness.RepoPath(), home.path("precast")))
	blocks := readGuideBlocks(tb)
	return &guide{
		blocks: blocks,
		setUp:  strings.Replace(strings.Join(blocks["Set up"], ""), "DEPLOYER=kubectl", "DEPLOYER="+deployer, 1),
		env: []string{
			"HOME=" + string(home), "KUBECONFIG=" + c.Kubeconfig,
			harness.PathWith(filepath.Dir(harness.PrecastBinary(tb))),
		},
	}
}

// try runs the one block under a heading, in a new shell.
func (g *guide) try(tb testing.TB, heading string) harness.Result {
	tb.Helper()
	require.Len(tb, g.blocks[heading], 1, heading)
	r := harness.Command{Args: []string{"sh", "-c", g.setUp + g.blocks[heading][0]}, Env: g.env}.Run(tb)
	for _, secret := range g.secrets {
		assert.Empty(tb, secrettest.Leak(r.Stdout+r.Stderr, secret), "%s printed a secret", heading)
	}
	return r
}

// once runs blocks that must succeed, and returns the last output.
func (g *guide) once(tb testing.TB, headings ...string) (output string) {
	tb.Helper()
	for _, heading := range headings {
		r := g.try(tb, heading)
		require.Zerof(tb, r.ExitCode, "%s:\n%s%s", heading, r.Stdout, r.Stderr)
		output = r.Stdout
	}
	return output
}

// follow is like once, but runs each block twice.
func (g *guide) follow(tb testing.TB, headings ...string) (output string) {
	tb.Helper()
	for _, heading := range headings {
		g.once(tb, heading)
		output = g.once(tb, heading)
	}
	return output
}

func forEachOperator(section string) []string {
	return []string{section + "/tor-controller", section + "/egress-operator", section + "/aws-ssm"}
}
