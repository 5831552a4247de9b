//go:build e2e

package harness

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// ParseManifests returns the objects of a YAML stream, in order.
func ParseManifests(tb testing.TB, manifests string) []*unstructured.Unstructured {
	tb.Helper()
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests))
	for {
		var object *unstructured.Unstructured
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		require.NoError(tb, err)
		if object != nil {
			objects = append(objects, object)
		}
	}
}

// ObjectsOfKind returns the objects of one kind in a YAML stream, as their Go type.
func ObjectsOfKind[T any](tb testing.TB, manifests, kind string) []T {
	tb.Helper()
	var objects []T
	for _, object := range ParseManifests(tb, manifests) {
		if object.GetKind() == kind {
			var typed T
			require.NoError(tb, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed))
			objects = append(objects, typed)
		}
	}
	return objects
}
