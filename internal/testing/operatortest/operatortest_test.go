package operatortest_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/precast-krm/precast/internal/testing/operatortest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

func TestTheStandInMakesWhatTheOperatorsMade(t *testing.T) {
	for _, name := range []string{
		"onion/minimal", "onion/authorized-clients", "onion/key-secret-single-key", "onion/several-rules",
		"balanced/minimal", "tor/minimal", "tor/control-passwords", "egress/minimal", "egress/tcp-udp-same-port",
	} {
		t.Run(name, func(t *testing.T) {
			input, recorded := read(t, name, "input.yaml"), read(t, name, "recorded.yaml")
			parent := input[len(input)-1]
			want := map[string]*unstructured.Unstructured{}
			for _, child := range recorded {
				if owner := metav1.GetControllerOf(child); owner != nil && owner.Name == parent.GetName() {
					want[child.GetKind()+" "+child.GetName()] = child
				}
			}
			made := operatortest.Reconcile(t, parent, secretsAmong(input))
			require.Len(t, made.Children, len(want))
			for _, child := range made.Children {
				id := child.GetKind() + " " + child.GetName()
				require.Contains(t, want, id)
				assertWithin(t, id, child.Object, want[id].Object)
				assert.Equal(t, metav1.GetControllerOf(want[id]).Kind, metav1.GetControllerOf(child).Kind, id)
			}
		})
	}
}

func read(t *testing.T, name, file string) []*unstructured.Unstructured {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(rendertest.Recordings(t), name, file))
	require.NoError(t, err)
	return operatortest.Parse(t, string(text))
}

func secretsAmong(objects []*unstructured.Unstructured) operatortest.Secrets {
	return func(name string) *unstructured.Unstructured {
		for _, o := range objects {
			if o.GetKind() == "Secret" && o.GetName() == name {
				return o
			}
		}
		return nil
	}
}

// madeUp are the fields whose values are random, or placeholders.
var madeUp = map[string]bool{
	"data": true, "image": true, "ownerReferences": true, "masterOnionAddress": true,
	"egress.monzo.com/config-hash": true,
}

// assertWithin lets the recording have more fields, which are the API server's defaults.
func assertWithin(t *testing.T, path string, made, recorded any) {
	t.Helper()
	switch made := made.(type) {
	case map[string]any:
		fields, _ := recorded.(map[string]any)
		for key, value := range made {
			if !madeUp[key] && value != "" {
				assertWithin(t, path+"."+key, value, fields[key])
			}
		}
	case []any:
		require.Len(t, recorded, len(made), path)
		for i, item := range made {
			assertWithin(t, path, item, recorded.([]any)[i])
		}
	default:
		assert.Equal(t, recorded, made, path)
	}
}
