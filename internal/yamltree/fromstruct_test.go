package yamltree

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"
)

func TestFromStructAgreesWithEncodingJSON(t *testing.T) {
	filler := randfill.NewWithSeed(1).NilChance(0.5).NumElements(0, 2).Funcs(
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewMilliQuantity(c.Int63n(5000), resource.DecimalSI)
		},
		func(*metav1.FieldsV1, randfill.Continue) {},
		// Within what a float64 holds, which is what JSON's numbers are read into below.
		func(n *int64, c randfill.Continue) { *n = c.Int63n(3) },
	)
	for range 100 {
		for _, object := range []any{new(appsv1.Deployment), new(corev1.Service), new(corev1.Secret)} {
			filler.Fill(object)
			text, err := json.Marshal(object)
			require.NoError(t, err)
			var fields any
			require.NoError(t, json.Unmarshal(text, &fields))
			require.Equal(t, mustMarshal(t, FromJSON(fields)), mustMarshal(t, FromStruct(object)))
		}
	}
}
