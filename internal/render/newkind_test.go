package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host/kpt"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/review"
	"github.com/precast-krm/precast/internal/source"
	"github.com/precast-krm/precast/internal/testing/mirror"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

func mirrorOf(copies, port int) string {
	return fmt.Sprintf(`apiVersion: example.com/v1
kind: Mirror
metadata:
  name: blog
  namespace: web
  annotations: {internal.config.kubernetes.io/path: app/blog.yaml}
spec:
  copies: %d
  rules: [{port: {number: %d}, backend: {service: {name: blog, port: {number: 80}}}}]
`, copies, port)
}

func namesOf(kind string, objects []*krm.Object) (names []string) {
	for _, o := range objects {
		if o.ID.Kind == kind {
			names = append(names, o.ID.Name)
		}
	}
	return names
}

func TestANewKindsChildrenAreExpandedInTheSameRun(t *testing.T) {
	render.AddFunction(t, mirror.New)
	const patches = "patches: [{target: {kind: OnionService, name: blog-2}, patch: 'spec: {serviceMonitor: true}'}]"
	first := rendertest.Render(t, mirrorOf(2, 80), patches)
	require.False(t, first.Failed, first.Messages)
	assert.Equal(t, []string{"blog-1-tor-daemon", "blog-2-tor-daemon"}, namesOf("Deployment", first.Objects))
	assert.Equal(t, []string{"blog-2-tor-metrics-svc"}, namesOf("ServiceMonitor", first.Objects))
	assert.Equal(t, first.Output, rendertest.Render(t, first.Output, patches).Output)

	fewer := rendertest.Render(t, strings.Replace(first.Output, "copies: 2", "copies: 1", 1), "")
	assert.Equal(t, rendertest.Render(t, mirrorOf(1, 80), "").Output, fewer.Output)
}

func TestAFindingAboutANewKindsChildNamesTheUsersLine(t *testing.T) {
	render.AddFunction(t, mirror.New)
	assert.Contains(t, rendertest.Render(t, mirrorOf(1, 0), "").Messages,
		"input.yaml:9: error: OnionService web/blog-1: spec.rules[0].port.number: a port from 1 to 65535 is required")
}

func TestANewKindShowsInDiffAndList(t *testing.T) {
	render.AddFunction(t, mirror.New)
	describe := func(input string) review.Side {
		options := render.Options{Paths: []string{"-"}, Stdin: strings.NewReader(input), Mode: krm.Describe}
		result := rendertest.Run(t, options)
		return review.Side{Objects: result.Objects, Families: result.Families}
	}
	result, err := review.Compare(describe(mirrorOf(1, 80)), describe(mirrorOf(2, 80)), new(review.Masker))
	require.NoError(t, err)
	var text, list strings.Builder
	require.NoError(t, review.Review{Environments: []review.Comparison{result}}.Write(&text, review.Summary))
	assert.Contains(t, text.String(), "! Mirror web/blog: it goes from 1 to 2 addresses.")
	assert.Contains(t, text.String(), "! OnionService web/blog-2: it is a new public service")
	assert.Regexp(t, `~ Mirror web/blog\n(    .*\n)*    \+ Deployment web/blog-2-tor-daemon`, text.String())
	assert.NotContains(t, text.String(), "blog-1")

	require.NoError(t, review.WriteList(&list, review.Table, "onions", describe(mirrorOf(2, 80)).List("onions", "prod")))
	assert.Regexp(t, `\nprod +\(2 mirrors\) .* Mirror web/blog\n`, list.String())
}

// runFunction returns the list that `precast fn` writes for another.
func runFunction(t *testing.T, input string) (string, []*krm.Object) {
	t.Helper()
	list, err := source.ReadResourceList(strings.NewReader(input))
	require.NoError(t, err)
	result := render.Transform(t.Context(), list, nil)
	require.False(t, result.Failed, result.Findings)
	return listOf(t, result.Objects), result.Objects
}

func listOf(t *testing.T, items []*krm.Object) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, source.WriteResourceList(&text, items, nil))
	return text.String()
}

func TestANewKindIsStableAndPrunedUnderKpt(t *testing.T) {
	render.AddFunction(t, mirror.New)
	reader := krm.Reader{Findings: new(krm.Findings)}
	first, items := runFunction(t, listOf(t, reader.Parse([]byte(mirrorOf(2, 80)), "", krm.RefuseOther)))
	assert.Equal(t, "app/mirror_blog.precast.yaml", kpt.Path(items[1]))
	assert.Equal(t, "app/onionservice_blog-1.precast.yaml", kpt.Path(items[2]))
	second, _ := runFunction(t, first)
	assert.Equal(t, first, second)

	fewer, remaining := runFunction(t, strings.Replace(first, "copies: 2", "copies: 1", 1))
	assert.Equal(t, []string{"blog-1-tor-daemon"}, namesOf("Deployment", remaining))
	assert.NotContains(t, fewer, "blog-2")

	_, remaining = runFunction(t, listOf(t, items[1:]))
	assert.Empty(t, remaining, "the Mirror is gone")
}

func TestAShortKindHasNoNearMisses(t *testing.T) {
	render.AddFunction(t, func(cfg *config.Config) krm.Function {
		function := mirror.New(cfg)
		function.Kinds[0].GroupKind = schema.GroupKind{Group: "example.com", Kind: "Pot"}
		return function
	})
	assert.Empty(t, rendertest.Render(t, "apiVersion: v1\nkind: Pod\nmetadata: {name: a}", "").Messages)
	assert.Contains(t, rendertest.Render(t, "apiVersion: example.com/v1\nkind: POT\nmetadata: {name: a}", "").Messages,
		`did you mean "Pot"?`)
}
