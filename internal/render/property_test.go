package render_test

import (
	"encoding/json"
	"errors"
	"flag"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/source"
	"github.com/precast-krm/precast/internal/testing/rendertest"
	"github.com/precast-krm/precast/internal/testing/specgen"
)

const quickstartSettings = "../../examples/quickstart/precast.yaml"

// TestMain seeds the property tests. -rapid.seed=0 picks a seed at random.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "50")); err != nil {
		panic(err)
	}
	m.Run()
}

func renderText(t *testing.T, rt *rapid.T, text string) rendertest.Result {
	t.Helper()
	result := rendertest.Run(t,
		render.Options{Paths: []string{source.Stdin}, Stdin: strings.NewReader(text), ConfigFile: quickstartSettings})
	require.False(rt, result.Failed, result.Messages)
	return result
}

func asJSON[T any](rt *rapid.T, value T) string {
	text, err := json.Marshal(value)
	require.NoError(rt, err)
	return string(text)
}

func children(rt *rapid.T, result rendertest.Result) map[krm.ID]string {
	texts := map[krm.ID]string{}
	for _, o := range result.Objects {
		if _, _, marked := o.Owner(); marked {
			text, err := o.YAML()
			require.NoError(rt, err)
			texts[o.ID] = string(text)
		}
	}
	require.NotEmpty(rt, texts)
	return texts
}

func TestAnyValidInputRendersTheSameTwiceAndIsAFixedPoint(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		input := asJSON(rt, specgen.App().Draw(rt, "app"))
		first, second := renderText(t, rt, input), renderText(t, rt, input)
		require.Equal(rt, first.Output, second.Output)
		require.Equal(rt, first.Messages, second.Messages)
		require.Equal(rt, first.Output, renderText(t, rt, first.Output).Output)
	})
}

func TestOrderOfInputChangesNoChild(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		app := specgen.App().Draw(rt, "app")
		shuffled := rapid.Permutation(app).Draw(rt, "shuffled")
		require.Equal(rt, children(rt, renderText(t, rt, asJSON(rt, app))),
			children(rt, renderText(t, rt, asJSON(rt, shuffled))))
	})
}

func TestKubectlReadsAParentsAnnotationsInEachChild(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		app := specgen.App().Draw(rt, "app")
		result := renderText(t, rt, asJSON(rt, app))
		for id, text := range children(rt, result) {
			// Without a target type, a bare `no` would become false and fail to decode.
			converted, err := yaml.YAMLToJSON([]byte(text))
			require.NoError(rt, err)
			var child metav1.PartialObjectMetadata
			require.NoError(rt, json.Unmarshal(converted, &child), text)
			require.Equal(rt, id.Name+" "+id.Namespace, child.Name+" "+child.Namespace)
			want := maps.Clone(child.Annotations)
			maps.Copy(want, parentOf(app, &child).GetAnnotations())
			require.Equal(rt, want, child.Annotations)
		}
	})
}

func parentOf(app []runtime.Object, child metav1.Object) metav1.Object {
	for _, object := range app {
		parent, _ := object.(metav1.Object)
		owner := object.GetObjectKind().GroupVersionKind().Kind + "/" + parent.GetName()
		if owner == child.GetAnnotations()["precast.dev/owner"] &&
			(parent.GetNamespace() == "" || parent.GetNamespace() == child.GetNamespace()) {
			return parent
		}
	}
	return nil
}

func TestTheFunctionsOutputIsAFixedPoint(t *testing.T) {
	t.Parallel()
	const config = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {
		"ssm.parametersFile": "../../examples/quickstart/parameters.yaml",
		"sealing.certificateFile": "../../examples/quickstart/cert.pem",
		"sealing.seed": "/precast/seal-seed"}}`
	rapid.Check(t, func(rt *rapid.T) {
		list, err := source.ReadResourceList(strings.NewReader(`{"kind": "ResourceList", "functionConfig": ` + config +
			`, "items": ` + asJSON(rt, specgen.App().Draw(rt, "app")) + `}`))
		require.NoError(rt, err)
		transform := func(list *source.ResourceList) string {
			result := render.Transform(t.Context(), list, nil)
			require.False(rt, result.Failed, result.Findings)
			var output strings.Builder
			require.NoError(rt, source.WriteResourceList(&output, result.Objects, nil))
			return output.String()
		}
		first := transform(list)
		again, err := source.ReadResourceList(strings.NewReader(first))
		require.NoError(rt, err)
		again.Config = list.Config
		require.Equal(rt, first, transform(again))
	})
}
