//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/secret/secrettest"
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
	var section, heading string
	var block *strings.Builder
	for line := range strings.Lines(readText(tb, repoPath("docs/migrate.md"))) {
		switch title := strings.TrimSpace(strings.TrimLeft(line, "#")); {
		case line == "```sh\n":
			block = &strings.Builder{}
		case block != nil && line == "```\n":
			blocks[heading], block = append(blocks[heading], block.String()), nil
		case block != nil:
			block.WriteString(line)
		case strings.HasPrefix(line, "## "):
			section, heading = title, title
		case strings.HasPrefix(line, "### "):
			heading = section + "/" + title
		}
	}
	return blocks
}

func readText(tb testing.TB, path ...string) string {
	tb.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(tb, err)
	return string(text)
}

// openGuide changes one word of the guide: the value of DEPLOYER.
func openGuide(tb testing.TB, c *cluster, home, deployer string) *guide {
	tb.Helper()
	require.NoError(tb, os.Symlink(repoPath(), filepath.Join(home, "precast")))
	blocks := readGuideBlocks(tb)
	return &guide{
		blocks: blocks,
		setUp:  strings.Replace(strings.Join(blocks["Set up"], ""), "DEPLOYER=kubectl", "DEPLOYER="+deployer, 1),
		env: []string{
			"HOME=" + home, "KUBECONFIG=" + c.Kubeconfig,
			"PATH=" + filepath.Dir(precastBinary(tb)) + ":" + os.Getenv("PATH"),
		},
	}
}

// try runs the one block under a heading, in a new shell.
func (g *guide) try(tb testing.TB, heading string) result {
	tb.Helper()
	require.Len(tb, g.blocks[heading], 1, heading)
	r := command{Args: []string{"sh", "-c", g.setUp + g.blocks[heading][0]}, Env: g.env}.run(tb)
	for _, secret := range g.secrets {
		assert.Empty(tb, secrettest.Leak(r.Stdout+r.Stderr, secret), "%s printed a secret", heading)
	}
	return r
}

// follow runs blocks that must succeed, each twice, and returns the last output.
func (g *guide) follow(tb testing.TB, headings ...string) (output string) {
	tb.Helper()
	for _, heading := range headings {
		for attempt := range 2 {
			r := g.try(tb, heading)
			require.Zerof(tb, r.ExitCode, "%s, run %d:\n%s%s", heading, attempt+1, r.Stdout, r.Stderr)
			output = r.Stdout
		}
	}
	return output
}

func forEachOperator(section string) []string {
	return []string{section + "/tor-controller", section + "/egress-operator", section + "/aws-ssm"}
}
