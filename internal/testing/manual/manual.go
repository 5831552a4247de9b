// Package manual reads the project's Markdown pages, so that tests can check
// and run what they show.
package manual

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Page is one Markdown file.
type Page struct {
	// Path is relative to the repository's root.
	Path string
	// Prose is the text outside of Blocks.
	Prose  string
	Blocks []Block
}

// Block is a fenced code block.
type Block struct {
	Language, Text string
	Line           int
	// Heading is what the block stands under: "section" or "section/subsection".
	Heading string
	// Note is what an HTML comment on the line before says, such as "from: FILE".
	Note string
}

// Pages returns every page of the repository at root.
func Pages(tb testing.TB, root string) []Page {
	tb.Helper()
	var pages []Page
	require.NoError(tb, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if filepath.Ext(path) == ".md" {
			pages = append(pages, Read(tb, root, path))
		}
		return err
	}))
	require.NotEmpty(tb, pages)
	return pages
}

// Read returns one page.
func Read(tb testing.TB, root, path string) Page {
	tb.Helper()
	text, err := os.ReadFile(filepath.Join(root, path))
	require.NoError(tb, err)
	page := Page{Path: path}
	var open *Block
	var indent, previous, section, heading string
	for i, line := range strings.Split(string(text), "\n") {
		before, language, hasFence := strings.Cut(line, "```")
		isFence := hasFence && strings.TrimSpace(before) == ""
		switch {
		case isFence && open == nil:
			open, indent = &Block{Language: language, Line: i + 1, Heading: heading, Note: comment(previous)}, before
		case isFence:
			page.Blocks, open = append(page.Blocks, *open), nil
		case open != nil:
			open.Text += strings.TrimPrefix(line, indent) + "\n"
		default:
			page.Prose += line + "\n"
			if title, ok := strings.CutPrefix(line, "## "); ok {
				section, heading = title, title
			} else if title, ok := strings.CutPrefix(line, "### "); ok {
				heading = section + "/" + title
			}
		}
		previous = line
	}
	require.Nil(tb, open, "%s has a block that is never closed", path)
	return page
}

func comment(line string) string {
	if text, ok := strings.CutPrefix(strings.TrimSpace(line), "<!--"); ok {
		return strings.TrimSpace(strings.TrimSuffix(text, "-->"))
	}
	return ""
}
