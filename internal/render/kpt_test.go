package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/render"
	"github.com/precast-krm/precast/internal/source"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

// fromKpt is what `kpt fn render` sends under selectors that pick one item of a subpackage.
const fromKpt = `kind: ResourceList
items:
- apiVersion: egress.monzo.com/v1
  kind: ExternalService
  metadata:
    name: pay
    annotations:
      internal.config.k8s.io/kpt-resource-id: "3"
      internal.config.kubernetes.io/package-path: %[1]s/sub
      internal.config.kubernetes.io/path: dir/pay.yaml
  spec: {dnsName: %[2]s, ports: [{port: 443}]}
functionConfig:
  apiVersion: precast.dev/v1alpha1
  kind: Precast
  metadata:
    name: precast
    annotations:
      internal.config.kubernetes.io/package-path: %[1]s
      internal.config.kubernetes.io/path: settings/precast.yaml
  spec:
    patches: [{path: edge.yaml, target: {kind: Deployment}}]
`

func transformPackage(t *testing.T, host string) render.Result {
	t.Helper()
	pkg := rendertest.Write(t,
		rendertest.File{Path: "settings/edge.yaml", Text: "- {op: add, path: /metadata/labels/tier, value: edge}\n"},
		rendertest.File{Path: "sub/dir/pay.yaml", Text: "apiVersion: egress.monzo.com/v1\nkind: ExternalService\n" +
			"metadata: {name: pay}\nspec:\n  dnsName: " + host})
	list, err := source.ReadResourceList(strings.NewReader(fmt.Sprintf(fromKpt, pkg, host)))
	require.NoError(t, err)
	return render.Transform(t.Context(), list, nil)
}

func TestSettingsPathsFollowTheKptPackage(t *testing.T) {
	result := rendertest.Result{Result: transformPackage(t, "pay.example.com")}
	require.Empty(t, result.Findings)
	assert.Equal(t, "edge", result.Find("Deployment", "pay").Labels["tier"])
}

func TestChildrenLackKptsSelectionMark(t *testing.T) {
	result := rendertest.Result{Result: transformPackage(t, "pay.example.com")}
	const selectionMark = "internal.config.k8s.io/kpt-resource-id"
	assert.Contains(t, result.Find("ExternalService", "pay").Annotations, selectionMark)
	assert.NotContains(t, result.Find("Deployment", "pay").Annotations, selectionMark, "kpt would drop it")
}

func TestFindingsHaveTheirPathInTheKptPackage(t *testing.T) {
	findings := transformPackage(t, "not a host").Findings
	require.Len(t, findings, 1)
	assert.Contains(t, findings[0].String(), "sub/dir/pay.yaml:5: error: ExternalService pay: spec.dnsName: ")
}
