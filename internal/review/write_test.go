package review_test

import (
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/review"
	"github.com/precast-krm/precast/internal/yamltree"
)

// hostile texts each try to leave their quotes. MARK must stay inside them.
var hostile = []string{
	"`MARK", "MARK`", "`` ` [MARK](https://example.com) ```", "@MARK #1 https://example.com/MARK",
	"</code></summary></details><img src=MARK>", "<!-- MARK", "a\n\n# MARK", "a\r```\rMARK", "```\nMARK\n````\nMARK",
	"a\n::error::MARK", "\x1b[2KMARK", "\u202eMARK", "**MARK** &lt;",
}

func object(name, text string) *krm.Object {
	tree := yamltree.FromJSON(map[string]any{"kind": "Thing", "metadata": map[string]any{"name": name}, "text": text})
	return krm.FromTree(tree, "")
}

var leadsTo = &krm.Label{Topic: krm.TopicEgress, Added: "it leads to the new outside host {key}"}

func stating(parent *krm.Object, facts ...krm.Fact) krm.Family {
	return krm.Family{Parent: parent, Facts: func([]krm.Child) []krm.Fact { return facts }}
}

// addGateway adds a parent of a made-up kind that leads to a host.
func addGateway(side *review.Side, name, host, text string) {
	o := object(name, text)
	fact := leadsTo.Of(host, "")
	fact.Row = func() krm.Row { return krm.Row{List: "egress", Cells: []string{host, "", "", ""}} }
	side.Objects = append(side.Objects, o)
	side.Families = append(side.Families, stating(o, fact))
}

func changes(t *testing.T, format review.Format, after review.Side) string {
	t.Helper()
	result, err := review.Compare(review.Side{}, after, new(review.Masker))
	require.NoError(t, err)
	return written(t, format, result)
}

// asHTML renders Markdown as GitHub does, with its extensions and with HTML let through.
func asHTML(t *testing.T, markdown string) string {
	t.Helper()
	var page strings.Builder
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(renderer.WithUnsafe()))
	require.NoError(t, parser.Convert([]byte(markdown), &page))
	return page.String()
}

func TestUsersTextStaysTextInMarkdown(t *testing.T) {
	code := regexp.MustCompile(`<code[^<>]*>[^<>]*</code>`)
	outsideCode := func(text string) string {
		var side review.Side
		addGateway(&side, text, text, text)
		page := asHTML(t, changes(t, review.Markdown, side))
		assert.GreaterOrEqual(t, strings.Count(html.UnescapeString(page), "MARK"), 5)
		return code.ReplaceAllString(page, "")
	}
	want := outsideCode("MARK")
	require.NotContains(t, want, "MARK")
	for _, text := range hostile {
		assert.Equal(t, want, outsideCode(text), "%q", text)
	}
}

func TestUsersTextForgesNoLine(t *testing.T) {
	write := func(text string) string {
		var side review.Side
		addGateway(&side, text, text, "")
		var list strings.Builder
		require.NoError(t, review.WriteList(&list, review.Table, "egress", side.List("egress", text)))
		header, _, _ := strings.Cut(changes(t, review.Text, side), "@@")
		return changes(t, review.Summary, side) + list.String() + header
	}
	for _, text := range hostile {
		got := write(text)
		assert.Equal(t, strings.Count(write("MARK"), "\n"), strings.Count(got, "\n"), got)
		assert.False(t, strings.ContainsAny(got, "\r\x1b\u202e"), "%q", got)
	}
}

func TestMarkdownFitsACommentAndAFloodHidesNoOtherTopic(t *testing.T) {
	var side review.Side
	for i := range 2000 {
		addGateway(&side, fmt.Sprint("flood-", i), fmt.Sprint(i, strings.Repeat("`é", 200)), "text")
	}
	reads := &krm.Label{Topic: krm.TopicParameter, Added: "it newly reads the parameter {key}"}
	side.Families = append(side.Families, stating(object("last", ""), reads.Of("/prod/root", "")))

	comment := changes(t, review.Markdown, side)
	assert.Less(t, len(comment), 65_536)
	assert.Contains(t, comment, "- `Thing last`: it newly reads the parameter `/prod/root`.")
	assert.Contains(t, comment, fmt.Sprintf("- %d more like these do not fit.",
		2000-strings.Count(comment, "new outside host")))
	assert.Contains(t, comment, fmt.Sprintf("**%d more do not fit.", 2000-strings.Count(comment, "<details>")))
	assert.Equal(t, 2000, strings.Count(changes(t, review.Summary, side), "new outside host"))
}

func TestAHugeDiffLeavesRoomForTheOthers(t *testing.T) {
	side := review.Side{Objects: []*krm.Object{object("a", strings.Repeat("line\n", 20_000)), object("b", "small")}}
	comment := changes(t, review.Markdown, side)
	assert.Contains(t, comment, "<code>Thing a</code> is added</summary>\n\nThis diff does not fit.")
	assert.Contains(t, comment, "+text: small")
}

func TestEqualAlertsShareALine(t *testing.T) {
	var side review.Side
	addGateway(&side, "a", "example.com", "")
	addGateway(&side, "b", "example.com", "")
	assert.Contains(t, changes(t, review.Summary, side),
		"\n! Thing a, Thing b: it leads to the new outside host example.com.\n\n")
	assert.Equal(t, 2, strings.Count(changes(t, review.JSON, side), `"topic": "egress"`))
}

func finding(t *testing.T, format review.Format, f krm.Finding) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, review.WriteFinding(&text, format, f))
	return text.String()
}

func TestAFindingIsOneWorkflowCommand(t *testing.T) {
	t.Chdir(t.TempDir())
	assert.Equal(t,
		"::warning title=precast,file=a%2Cline=1%3A%3A%250A.yaml,line=7::"+
			"a,line=1::%250A.yaml:7: warning: 100%25\\r%0A::add-mask::x\n",
		finding(t, review.GitHub,
			krm.Finding{Severity: krm.Warning, File: "a,line=1::%0A.yaml", Line: 7, Message: "100%\r\n::add-mask::x"}))
	assert.Equal(t, "::notice title=precast::note: advice\n",
		finding(t, review.GitHub, krm.Finding{Severity: krm.Note, Message: "advice"}))
}

func TestAFindingIsOneLineOfJSON(t *testing.T) {
	for _, text := range hostile {
		o := &krm.Object{ID: krm.ID{GroupKind: schema.GroupKind{Kind: "Thing"}, Name: text}}
		line := finding(t, review.JSON, krm.Finding{Severity: krm.Note, Object: o, Message: text})
		require.Equal(t, 1, strings.Count(line, "\n"))
		var got struct {
			Severity, Message string
			Object            struct{ Name string }
		}
		require.NoError(t, json.Unmarshal([]byte(line), &got))
		assert.Equal(t, []string{"note", text, text}, []string{got.Severity, got.Message, got.Object.Name})
	}
}

func TestManyEnvironmentsAndErrorsStillFitOneComment(t *testing.T) {
	var all review.Review
	for i := range 300 {
		var side review.Side
		for j := range i % 40 {
			addGateway(&side, fmt.Sprint("gateway-", j), fmt.Sprint("host", i*j), strings.Repeat("line\n", 50))
		}
		comparison, err := review.Compare(review.Side{}, side, new(review.Masker))
		require.NoError(t, err)
		comparison.Name = fmt.Sprint("envs/", i, hostile[i%len(hostile)])
		all.Environments = append(all.Environments, comparison)
		all.Errors = append(all.Errors, krm.Finding{Severity: krm.Error, Message: comparison.Name})
	}
	var comment strings.Builder
	require.NoError(t, all.Write(&comment, review.Markdown))
	assert.Less(t, comment.Len(), 65_000)
	assert.Regexp(t, `\A### The render would fail\n(?s:.*)### Check before you merge\n(?s:.*)<details>`, comment.String())
	page := regexp.MustCompile(`<code[^<>]*>[^<>]*</code>`).ReplaceAllString(asHTML(t, comment.String()), "")
	assert.NotContains(t, page, "MARK")
}
