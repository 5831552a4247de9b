package krm

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/yamltree"
)

func object(t *testing.T, text string) *Object {
	t.Helper()
	documents, err := new(yamltree.Parser).Parse([]byte("apiVersion: v1\nkind: Service\n" + text))
	require.NoError(t, err)
	return NewObject(documents[0], "app.yaml")
}

func lines(findings *Findings) (all []string) {
	for _, finding := range findings.Sorted() {
		all = append(all, finding.String())
	}
	return all
}

func TestFindingsThatFollowFromABlankAreDropped(t *testing.T) {
	var findings Findings
	report := findings.On(object(t, "metadata: {name: a}\nspec:\n  ports:\n  - port: '80'\n  selectr: {}\n  type: Nope\n"))
	report.Decode(new(corev1.Service))
	spec := field.NewPath("spec")
	report.Errorf(spec.Child("type"), "a mistake of its own")
	report.Errorf(spec.Child("ports").Index(0).Child("port"), "echo: is 0")
	report.Errorf(spec.Child("ports").Index(0), "echo: has no port")
	report.Errorf(spec.Child("selector").Key("app"), "echo: is missing")
	report.Warnf(spec.Child("ports"), "about the whole list")

	assert.Equal(t, []string{
		"app.yaml:5: warning: Service a: spec.ports: about the whole list",
		"app.yaml:6: error: Service a: spec.ports[0].port: must be a number, but is a string; remove the quotes",
		`app.yaml:7: error: Service a: spec.selectr: unknown field; did you mean "selector"?`,
		"app.yaml:8: error: Service a: spec.type: a mistake of its own",
	}, lines(&findings))
}

func TestUsersTextCannotForgeAFinding(t *testing.T) {
	var findings Findings
	findings.On(object(t, `metadata: {name: "a\nb\e[2J"}`)).Errorf(nil, "first\nsecond\a")
	assert.Equal(t, []string{`app.yaml:1: error: Service a\nb\x1b[2J: first` + "\n" + `second\a`}, lines(&findings))
}

func TestDecodeChecksWhatChildrenInherit(t *testing.T) {
	var findings Findings
	o := object(t, "metadata: {name: a, namespace: Web, labels: {a: b c}, annotations: {a b: c}}\n")
	findings.On(o).Decode(new(corev1.Service))
	var fields []string
	for _, finding := range findings.Sorted() {
		fields = append(fields, finding.Field)
	}
	assert.Equal(t, []string{"metadata.annotations", "metadata.labels", "metadata.namespace"}, fields)
}

func TestIndexFindsRepeatsAfterSettlingNamespaces(t *testing.T) {
	objects := func() []*Object {
		return []*Object{object(t, "metadata: {name: a}"), object(t, "metadata: {name: a, namespace: web}")}
	}
	clusterScoped := Kinds{{GroupKind: schema.GroupKind{Kind: "Service"}, ClusterScoped: true}}
	for _, c := range []struct {
		namespace string
		kinds     Kinds
		repeated  bool
	}{{"other", nil, false}, {"web", nil, true}, {"other", clusterScoped, true}} {
		var findings Findings
		input := objects()
		AssignNamespaces(input, c.namespace, c.kinds)
		NewIndex(input, &findings)
		assert.Equal(t, c.repeated, findings.Failed(), c)
	}
}

func TestResolvePicksAmongBasesAsKustomizeDoes(t *testing.T) {
	// renamed takes the prefixes as kustomize records them, the outermost last.
	renamed := func(prefixes, name string) *Object {
		final := name
		for prefix := range strings.SplitSeq(prefixes, ",") {
			final = prefix + final
		}
		o := object(t, "metadata: {name: "+final+", namespace: shop}")
		o.Affixes, o.FormerIDs = Affixes{prefixes}, []ID{{o.ID.GroupKind, "shop", name}}
		return o
	}
	index := NewIndex([]*Object{
		renamed("", "web"), renamed("b-", "web"), renamed("a-", "web"), renamed("a-", "a-web"),
		renamed("a-,top-", "db"), renamed("b-,top-", "db"),
	}, new(Findings))

	for _, c := range []struct{ referrer, namespace, name, want string }{
		{"b-", "shop", "web", "b-web"},
		{"", "shop", "web", "web"},
		{"x-,a-", "shop", "web", "a-web"},
		{"c-", "shop", "web", "web"},
		{"a-", "shop", "a-web", "a-a-web"},
		{"", "shop", "b-web", "b-web"},
		{"c-", "shop", "db", ""},
		{"b-", "other", "web", ""},
	} {
		found, err := index.Resolve(renamed(c.referrer, "site"), ID{schema.GroupKind{Kind: "Service"}, c.namespace, c.name})
		require.NoError(t, err, c)
		assert.Equal(t, c.want, cmp.Or(found, new(Object)).ID.Name, c)
	}
	_, err := index.Resolve(renamed("top-", "site"), ID{schema.GroupKind{Kind: "Service"}, "shop", "db"})
	assert.ErrorContains(t, err, `both Service shop/top-a-db and Service shop/top-b-db have had the name "db"`)
}

func TestANoteNeverFailsARun(t *testing.T) {
	var findings Findings
	findings.On(object(t, "metadata: {name: a}")).Notef(nil, "advice")
	findings.PromoteWarnings()
	assert.False(t, findings.Failed())
	assert.Equal(t, []string{"app.yaml:1: note: Service a: advice"}, lines(&findings))

	findings.On(nil).Warnf(nil, "a doubt")
	assert.False(t, findings.Failed())
	findings.PromoteWarnings()
	assert.True(t, findings.Failed())
	assert.Equal(t, []string{"error: a doubt", "app.yaml:1: note: Service a: advice"}, lines(&findings))
}

func TestFileSafe(t *testing.T) {
	for part, want := range map[string]string{
		"web-1.example": "web-1.example",
		"..":            "%2e.",
		"../x":          "%2e.%2fx",
		"-rf":           "%2drf",
		"system:Node_1": "system%3a%4eode%5f1",
	} {
		assert.Equal(t, want, FileSafe(part))
	}
	long := strings.Repeat("a", 252)
	assert.Len(t, FileSafe(long+"a"), 97)
	assert.NotEqual(t, FileSafe(long+"a"), FileSafe(long+"b"))
}

func TestAFindingCannotReorderATerminalsText(t *testing.T) {
	finding := Finding{Severity: Error, File: "a\u202Eb.yaml", Message: "café \x1b[2J"}
	assert.Equal(t, `a\u202eb.yaml: error: café \x1b[2J`, finding.String())
}
