package render

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-krm/precast/internal/host/kpt"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/yamltree"
)

var widgets = krm.Kinds{{
	GroupKind:    schema.GroupKind{Group: "example.com", Kind: "Widget"},
	NotInherited: []string{"withheld"},
	Expand: func(_ context.Context, _ *krm.Run, parents []*krm.Object) []krm.Family {
		return parallel.Map(parents, widgetFamily)
	},
}}

// widgetFamily yields a Service for each name in a Widget's "yields".
func widgetFamily(parent *krm.Object) krm.Family {
	family := krm.Family{Parent: parent, LocalConfig: yamltree.Text(parent.Tree(), "local") == "true"}
	for name := range strings.FieldsSeq(yamltree.Text(parent.Tree(), "yields")) {
		labels := map[string]string{"app": name}
		family.Children = append(family.Children, &corev1.Service{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
			ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: parent.ID.Namespace, Labels: labels},
			Spec:       corev1.ServiceSpec{Selector: labels},
		})
	}
	return family
}

func merge(t *testing.T, inPlace bool, documents ...string) ([]*krm.Object, []krm.Finding) {
	t.Helper()
	findings := new(krm.Findings)
	reader := krm.Reader{Findings: findings}
	input := reader.Parse([]byte(strings.Join(documents, "\n---\n")), "input.yaml", krm.RefuseOther)
	krm.AssignNamespaces(input, "web", widgets)
	run := &krm.Run{Index: krm.NewIndex(input, findings), Findings: findings, Kinds: widgets}
	m := merger{Run: run, Expanding: widgets, Patches: new(patchSet)}
	if inPlace {
		m.Host = kpt.NewPackage(input, nil, findings)
	}
	return m.Merge(t.Context()), findings.Sorted()
}

func widget(metadata, rest string) string {
	return "apiVersion: example.com/v1\nkind: Widget\nmetadata: {" + metadata + "}\n" + rest
}

func service(name, annotations string) string {
	return "apiVersion: v1\nkind: Service\nmetadata: {name: " + name + ", annotations: {" + annotations + "}}"
}

func names(objects []*krm.Object) string {
	var all []string
	for _, o := range objects {
		all = append(all, o.ID.Name)
	}
	return strings.Join(all, " ")
}

func TestChildrenInheritAllButBookkeeping(t *testing.T) {
	objects, _ := merge(t, false, widget(`name: w,
  labels: {team: a, withheld: a, app: theirs, app.kubernetes.io/managed-by: Helm, kustomize.toolkit.fluxcd.io/name: x},
  annotations: {note: kept, precast.dev/private: "true", config.k8s.io/id: "1",
    internal.config.kubernetes.io/prefixes: p-,
    argocd.argoproj.io/tracking-id: x, kubectl.kubernetes.io/last-applied-configuration: x}`, "yields: s"))
	child := objects[1]
	assert.Equal(t, map[string]string{"team": "a", "app": "s", "app.kubernetes.io/managed-by": "precast"}, child.Labels)
	assert.Equal(t, map[string]string{"note": "kept", "precast.dev/owner": "Widget/w"}, child.Annotations)
	assert.Equal(t, map[string]string{"app": "s"}, yamltree.TextMap(child.Tree(), "spec", "selector"))
}

func TestReplacingAndPruning(t *testing.T) {
	const inOwnFile = "precast.dev/owner: Widget/gone, internal.config.kubernetes.io/path: app/widget_gone.precast.yaml"
	input := []string{
		service("first", ""),
		service("s2", "precast.dev/owner: Widget/w"),
		widget("name: w", "yields: s1 s2"),
		service("no-longer-yielded", "precast.dev/owner: Widget/w"),
		service("of-another-function", "precast.dev/owner: Gadget/w"),
		service("earlier-output", "precast.dev/owner: Widget/gone, internal.config.kubernetes.io/path: app/all.yaml"),
		service("in-own-file", inOwnFile),
	}
	objects, findings := merge(t, false, input...)
	assert.Empty(t, findings)
	assert.Equal(t, "first w s1 s2 of-another-function earlier-output in-own-file", names(objects))
	objects, _ = merge(t, true, input...)
	assert.Equal(t, "first w s1 s2 of-another-function earlier-output", names(objects))
}

func TestTakenIdentitiesAreErrors(t *testing.T) {
	_, findings := merge(t, false, service("theirs", ""), widget("name: a", "yields: theirs shared"),
		widget("name: b", "yields: shared"))
	require.Len(t, findings, 2)
	assert.Contains(t, findings[0].String(), ":7: error: Widget web/a: metadata.name: it yields Service web/theirs, "+
		"which is already in the input (see input.yaml:1)")
	assert.Contains(t, findings[1].String(), "Widget web/b: metadata.name: it yields Service web/shared, "+
		"and so does Widget web/a")
}

func TestOnlyOurOwnLocalConfigMarkIsTakenBack(t *testing.T) {
	const clean = "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: w # why\nlocal: true\n"
	objects, _ := merge(t, true, clean)
	require.True(t, objects[0].IsLocalConfig())
	marked, err := objects[0].YAML()
	require.NoError(t, err)

	objects, _ = merge(t, true, strings.Replace(string(marked), "local: true", "local: false", 1))
	restored, err := objects[0].YAML()
	require.NoError(t, err)
	assert.Equal(t, strings.Replace(clean, "true", "false", 1), string(restored))

	objects, _ = merge(t, true, widget(`name: w, annotations: {config.kubernetes.io/local-config: "true"}`, ""))
	assert.True(t, objects[0].IsLocalConfig())
}

func TestAMarkDoesNotSpreadThroughAnAnchor(t *testing.T) {
	objects, _ := merge(t, true, widget("name: w, annotations: &notes {a: b}", "local: true\ncopy: *notes"))
	text, err := objects[0].ListItem()
	require.NoError(t, err)
	assert.Contains(t, string(text), "copy: {a: b}")
}

func TestChildrenGoInOneFileBesideTheirParent(t *testing.T) {
	const inFile = ", annotations: {internal.config.kubernetes.io/path: app/site.yaml}"
	objects, _ := merge(t, true, widget("name: w, namespace: a"+inFile, "yields: s1 s2"),
		widget("name: w, namespace: b"+inFile, "yields: s1"))
	var places []string
	for _, o := range objects {
		places = append(places, kpt.Path(o)+" "+o.Annotations["internal.config.kubernetes.io/index"])
	}
	assert.Equal(t, []string{
		"app/site.yaml ", "app/widget_w.precast.yaml 0", "app/widget_w.precast.yaml 1",
		"app/site.yaml ", "app/widget_w.precast.yaml 2",
	}, places)
}
