package kpt

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-krm/precast/internal/krm"
)

var site = krm.ID{GroupKind: schema.GroupKind{Kind: "Widget"}, Name: "site"}

// item is an object as kpt sends it, from a file of the package in dir.
func item(kind, name, dir, file string) *krm.Object {
	return krm.FromChild(&metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind},
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Annotations: map[string]string{pathAnnotation: file, packagePathAnnotation: dir},
		},
	})
}

func write(t *testing.T, path, kind, name string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	text := "apiVersion: v1\nkind: " + kind + "\nmetadata: {name: " + name + "}\n"
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}

func TestItemsAreTracedToTheFilesOfSubpackages(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "blog/db/site.yaml", "Widget", "site")
	found, renamed := item("Widget", "site", "blog/db", "site.yaml"), item("Widget", "other", "blog/db", "site.yaml")
	config := item("Precast", "precast", "blog", "precast.yaml")

	NewPackage([]*krm.Object{found, renamed}, config, new(krm.Findings))

	assert.Equal(t, "db/site.yaml", found.File)
	require.NotNil(t, found.Written)
	assert.Equal(t, site, found.Written.ID)
	assert.Nil(t, renamed.Written, "an origin is never a guess")
	assert.Equal(t, "blog/precast.yaml", config.File)
}

func TestChildrenAreNumberedInAFileBesideTheirParent(t *testing.T) {
	child := func() krm.Child {
		return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{}}}
	}
	family := krm.Family{Parent: item("Widget", "site", "blog", "web/site.yaml"), Children: []krm.Child{child(), child()}}

	new(Package).Place([]krm.Family{family})

	for i, placed := range family.Children {
		assert.Equal(t, "web/widget_site.precast.yaml", Path(krm.FromChild(placed)))
		assert.Equal(t, i, Index(krm.FromChild(placed)))
	}
}

func TestOnlyAChildInPrecastsOwnFileIsAbandoned(t *testing.T) {
	files := &Package{Findings: new(krm.Findings)}
	child := item("Service", "site", "blog", "widget_site.precast.yaml")
	assert.True(t, files.Abandoned(child, site))
	assert.False(t, files.Abandoned(item("Service", "site", "blog", "rendered.yaml"), site))
	assert.Empty(t, files.Findings.Sorted())

	child.Annotations[selectionAnnotation] = "0"
	assert.False(t, files.Abandoned(child, site), "the selectors may hide its parent")
	assert.Len(t, files.Findings.Sorted(), 1)
}

func TestAChildThatSelectorsHideIsAnError(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "blog/widget_site.precast.yaml", "Service", "site")
	parent, findings := item("Widget", "site", "blog", "site.yaml"), new(krm.Findings)
	parent.Annotations[selectionAnnotation] = "0"

	child := &corev1.Service{}
	child.APIVersion, child.Kind, child.Name, child.Annotations = "v1", "Service", "site", map[string]string{}

	NewPackage([]*krm.Object{parent}, nil, findings).Place([]krm.Family{{Parent: parent, Children: []krm.Child{child}}})

	require.True(t, findings.Failed())
	assert.Contains(t, findings.Sorted()[0].Message, "each would be there twice")
}
