package render_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/precast-krm/precast/internal/testing/rendertest"
)

const input = `apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: pay, labels: {tier: gold}}
spec: {dnsName: pay.example.com, ports: [{port: 443}]}
---
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: maps}
spec: {dnsName: maps.example.com, ports: [{port: 443}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: mine, labels: {tier: gold}}
`

func renderPatched(t *testing.T, patches string, files ...rendertest.File) rendertest.Result {
	t.Helper()
	return rendertest.Render(t, input, "patches:\n"+patches, files...)
}

func deployment(t *testing.T, result rendertest.Result, name string) *appsv1.Deployment {
	t.Helper()
	return rendertest.Get[appsv1.Deployment](t, result, "Deployment", name)
}

func TestTargetsSelectChildrenOnly(t *testing.T) {
	const operations = "  patch: '[{op: add, path: /spec/minReadySeconds, value: 7}]'"
	for target, want := range map[string][]int32{
		"{kind: Deployment}":                                                                 {7, 7},
		"{group: apps, version: v1, name: 'm.*'}":                                            {0, 7},
		"{kind: Deployment, labelSelector: tier=gold}":                                       {7, 0},
		"{kind: Deployment, namespace: 'egress-.*'}":                                         {7, 7},
		"{kind: Deploy.*, annotationSelector: 'egress.monzo.com/dns-name=maps.example.com'}": {0, 7},
	} {
		result := renderPatched(t, "- target: "+target+"\n"+operations)
		assert.Empty(t, result.Messages)
		assert.Equal(t, want, []int32{
			deployment(t, result, "pay").Spec.MinReadySeconds,
			deployment(t, result, "maps").Spec.MinReadySeconds,
		}, target)
		assert.Zero(t, deployment(t, result, "mine").Spec.MinReadySeconds)
	}
}

func TestStrategicMergeFromAFile(t *testing.T) {
	result := renderPatched(t, "- path: patch.yaml", rendertest.File{Path: "patch.yaml", Text: `
apiVersion: apps/v1
kind: Deployment
metadata: {name: pay}
spec:
  template:
    spec:
      containers:
      - {name: gateway, env: [{name: DEBUG, value: "on"}]}
---
$patch: delete
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: maps}
`})
	assert.Empty(t, result.Messages)
	containers := deployment(t, result, "pay").Spec.Template.Spec.Containers
	require.Len(t, containers, 1)
	assert.NotEmpty(t, containers[0].Image)
	assert.Equal(t, "on", containers[0].Env[0].Value)
	assert.Nil(t, result.Find("HorizontalPodAutoscaler", "maps"))
	assert.NotNil(t, result.Find("HorizontalPodAutoscaler", "pay"))
}

func TestAReplacedValueHasThePatchsType(t *testing.T) {
	result := renderPatched(t, `- {target: {kind: Deployment}, patch: 'metadata: {labels: {app: "off"}}'}
- {target: {kind: Service}, patch: 'spec: {ports: [{port: 443, protocol: TCP, targetPort: https}]}'}
- {target: {kind: Service, name: pay}, patch: 'spec: {ports: [{port: 443, protocol: TCP, targetPort: 8443}]}'}`)
	require.Empty(t, result.Messages)
	assert.Equal(t, "off", deployment(t, result, "pay").Labels["app"])
	for name, want := range map[string]intstr.IntOrString{
		"pay":  intstr.FromInt32(8443),
		"maps": intstr.FromString("https"),
	} {
		assert.Equal(t, want, rendertest.Get[corev1.Service](t, result, "Service", name).Spec.Ports[0].TargetPort)
	}
}

func TestAPatchChangesNothingElse(t *testing.T) {
	want := renderPatched(t, "  []").Output
	for _, patch := range []string{
		"metadata: {labels: {app: egress-gateway}}",
		"[{op: add, path: /metadata/labels/app, value: egress-gateway}]",
	} {
		result := renderPatched(t, "- {target: {}, patch: '"+patch+"'}")
		assert.Equal(t, want, result.Output, result.Messages)
	}
}

func TestAPatchedConfigRollsItsPods(t *testing.T) {
	plain := renderPatched(t, "  []")
	patched := renderPatched(t, "- {target: {kind: ConfigMap, name: pay}, patch: 'data: {extra.txt: more}'}")
	assert.NotEqual(t, deployment(t, plain, "pay").Spec.Template, deployment(t, patched, "pay").Spec.Template)
	assert.Equal(t, deployment(t, plain, "maps").Spec.Template, deployment(t, patched, "maps").Spec.Template)
}

func TestAPatchThatMatchesNothing(t *testing.T) {
	for target, want := range map[string]string{
		"{name: mine}":                "note: Precast precast: spec.patches[0]: this patch matches no child",
		"{kind: 'Sealed.*|Job'}":      "note: Precast precast: spec.patches[0]: this patch matches no child",
		"{kind: StatefulSet}":         "error: Precast precast: spec.patches[0]: precast makes no object",
		"{kind: deployment, name: a}": "error: Precast precast: spec.patches[0]: precast makes no object",
	} {
		result := renderPatched(t, "- {target: "+target+", patch: 'metadata: {labels: {a: b}}'}\nstrict: true")
		assert.Contains(t, result.Messages, want)
	}
}

func TestAPatchMatchesTheChildrenOfAnEarlierRender(t *testing.T) {
	const settings = "statusWriter: {enabled: false}\npatches: [{target: {kind: Deployment}, " +
		"patch: 'spec: {minReadySeconds: 7}'}]"
	first := rendertest.Render(t, input, settings)
	second := rendertest.Render(t, first.Output, settings)
	assert.Empty(t, second.Messages)
	assert.Equal(t, first.Output, second.Output)
}

func TestBadPatches(t *testing.T) {
	const onPay = "target: {kind: Deployment, name: pay}, patch: "
	for _, c := range []struct{ patch, want string }{
		{
			onPay + `'[{op: replace, path: /metadata/name, value: x}]'`,
			"it changes metadata.name, which a patch must leave alone",
		},
		{onPay + `'[{op: remove, path: /metadata/annotations}]'`, "it changes metadata.annotations.precast.dev/owner"},
		{
			onPay + `'metadata: {labels: {app.kubernetes.io/managed-by: me}}'`,
			"it changes metadata.labels.app.kubernetes.io/managed-by",
		},
		{onPay + `'spec: {selector: {matchLabels: {a: b}}}'`, "it changes spec.selector"},
		{
			onPay + `'[{op: remove, path: /spec/template/metadata/labels}]'`,
			"it changes spec.template.metadata.labels.egress.monzo.com/gateway",
		},
		{onPay + `'spec: {replicsa: 2}'`, `it sets spec.replicsa: unknown field; did you mean "replicas"?`},
		{onPay + `'[{op: remove, path: /spec/absent}]'`, "cannot be applied to Deployment egress-operator-system/pay"},
		{
			onPay + `'metadata: {annotations: {a: ref+awsssm://web/db}}'`,
			"a reference works only in a Secret's data or stringData",
		},
		{onPay + `'just words'`, "neither a strategic-merge patch nor a JSON patch"},
		{onPay + `'a: ['`, "spec.patches[0].patch: line 1: not valid YAML"},
		{`target: {name: "("}, patch: 'a: b'`, "spec.patches[0].target: error parsing regexp"},
		{`patch: '[{op: remove, path: /spec}]'`, "nothing says which children to patch"},
		{`path: absent.yaml`, "spec.patches[0].path: open absent.yaml: no such file"},
		{`path: /etc/hostname`, "leads out of the repository"},
		{`target: {}`, "set either patch or path"},
	} {
		result := renderPatched(t, "- {"+c.patch+"}")
		assert.True(t, result.Failed, c.patch)
		assert.Contains(t, result.Messages, c.want)
	}
}
