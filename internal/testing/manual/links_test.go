package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/testing/manual"
)

func TestLinksResolve(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):]+)\)`)
	for _, page := range manual.Pages(t, root) {
		for _, match := range link.FindAllStringSubmatch(page.Prose, -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page.Path
			if file != "" {
				target = filepath.Join(filepath.Dir(page.Path), file)
			}
			_, err := os.Stat(filepath.Join(root, target))
			if assert.NoError(t, err, page.Path) && anchor != "" {
				assert.Contains(t, anchors(manual.Read(t, root, target)), anchor, "%s links to %s", page.Path, match[1])
			}
		}
	}
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	readme := manual.Read(t, root, "README.md")
	for _, page := range manual.Pages(t, root) {
		if filepath.Dir(page.Path) == "docs" {
			assert.Contains(t, readme.Prose, "]("+page.Path+")")
		}
	}
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page manual.Page) (names []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page.Prose, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}
