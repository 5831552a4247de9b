//go:build e2e

package e2e

import (
	"slices"
	"testing"

	"github.com/fluxcd/pkg/ssa"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/precast-krm/precast/e2e/harness"
)

const fluxManager = "kustomize-controller"

// fluxApp applies and prunes with Flux's library, as kustomize-controller calls it.
type fluxApp struct {
	*harness.Cluster
	inventory []*unstructured.Unstructured
}

func (f *fluxApp) reconcile(tb testing.TB, objects []*unstructured.Unstructured) {
	tb.Helper()
	flux := ssa.NewResourceManager(f.Client, nil, ssa.Owner{Field: fluxManager, Group: "kustomize.toolkit.fluxcd.io"})
	objects = harness.ParseManifests(tb, streamOf(tb, objects))
	flux.SetOwnerLabels(objects, "app", "flux-system")
	writerCluster{Cluster: f.Cluster}.sync(tb, streamOf(tb, objects))

	stale := slices.DeleteFunc(f.inventory, func(old *unstructured.Unstructured) bool {
		return slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool { return labelOf(o) == labelOf(old) })
	})
	_, err := flux.DeleteAll(tb.Context(), stale, ssa.DeleteOptions{
		PropagationPolicy: metav1.DeletePropagationBackground,
		Inclusions:        flux.GetOwnerLabels("app", "flux-system"),
		Exclusions:        map[string]string{"kustomize.toolkit.fluxcd.io/prune": "disabled"},
	})
	require.NoError(tb, err)
	f.inventory = objects
}

// applyAndPruneSecrets is kubectl's client-side apply, which prunes what it once applied.
func applyAndPruneSecrets(tb testing.TB, c *harness.Cluster, objects []*unstructured.Unstructured) {
	tb.Helper()
	apply := c.KubectlCommand("apply", "--prune", "--all", "--prune-allowlist=core/v1/Secret", "-f", "-")
	apply.Stdin = streamOf(tb, objects)
	apply.MustRun(tb)
}
