//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/syntax"

	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/testing/manual"
)

// unknownWord stands for a word that only a running shell could tell.
const unknownWord = "1"

// TestDocumentedCommands checks every sh block. A render of an example is run.
// For other commands, the paths in this repository must exist, and a program
// that is installed here must know the subcommand and the flags.
func TestDocumentedCommands(t *testing.T) {
	t.Parallel()
	for _, page := range manual.Pages(t, harness.RepoPath()) {
		for _, block := range page.Blocks {
			if block.Language != "sh" {
				continue
			}
			t.Run(fmt.Sprintf("%s:%d", page.Path, block.Line), func(t *testing.T) {
				scratch := t.TempDir()
				for _, words := range simpleCommands(t, strings.ReplaceAll(block.Text, " /tmp/", " "+scratch+"/")) {
					checkRepositoryPaths(t, words)
					if args := safeForm(t, words); args != nil {
						harness.Command{Args: args, Dir: harness.RepoPath()}.MustRun(t)
					}
				}
			})
		}
	}
}

func simpleCommands(t *testing.T, script string) (commands [][]string) {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	require.NoError(t, err)
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			var words []string
			for _, word := range call.Args {
				words = append(words, wordText(word.Parts))
			}
			commands = append(commands, words)
		}
		return true
	})
	return commands
}

func wordText(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(wordText(part.Parts))
		default:
			text.WriteString(unknownWord)
		}
	}
	return text.String()
}

var repositoryPath = regexp.MustCompile(`^(\./)?(cmd|deploy|e2e|examples|internal|schemas)(/[\w./-]*)?$`)

func checkRepositoryPaths(t *testing.T, words []string) {
	t.Helper()
	for _, word := range words {
		if repositoryPath.MatchString(word) && !strings.HasSuffix(word, "...") && !strings.Contains(word, "/"+unknownWord) {
			_, err := os.Stat(harness.RepoPath(word))
			assert.NoError(t, err, words)
		}
	}
}

// safeForm returns what to run for a documented command, or nil.
func safeForm(t *testing.T, words []string) []string {
	t.Helper()
	program, args := words[0], words[1:]
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	switch program {
	case "make":
		return slices.Concat([]string{program, "--dry-run"}, args)
	case "precast":
		program = harness.PrecastBinary(t)
		if len(args) > 1 && args[0] == "render" && strings.HasPrefix(args[1], "examples/") && staysOutOfTheCheckout(args) {
			return slices.Concat([]string{program}, args)
		}
	case "precast-status":
		program = harness.StatusWriterBinary(t)
	case "helm", "kpt", "kubectl", "kubeseal", "kustomize":
	default:
		return nil
	}
	return slices.Concat([]string{program}, args, []string{"--help"})
}

func staysOutOfTheCheckout(args []string) bool {
	i := slices.IndexFunc(args, func(arg string) bool { return arg == "--output" || arg == "-o" })
	return i < 0 || strings.HasPrefix(args[i+1], os.TempDir())
}
