package migrate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/api"
	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/testing/operatortest"
)

// export returns the settings, and puts the exported parents in place of the manifests.
func (w *world) export() settings.PrecastSpec {
	w.must(func() error { return w.Export(w.Context(), "") })
	exported := operatortest.Parse(w.T, w.out.String())
	w.manifests = objects{}
	for _, o := range exported[1:] {
		w.manifests[fromFields(o.Object).id()] = fromFields(o.Object)
	}
	return decode[settings.Precast](fromFields(exported[0].Object)).Spec
}

func TestExportGivesBackWhatWasWritten(t *testing.T) {
	w := newWorld(t)
	want := w.manifests
	want[intranet].annotate(api.PrivateAnnotation, "true")
	want[sharedPolicy] = manifestOf(w.live(sharedPolicy), "spec")
	delete(want, alice)
	delete(want, serviceKind.id("shop", "web"))
	w.edit(proxy, func(o *object) {
		o.set(w.fields(`{replicas: 1, serviceMonitor: false,
			control: {enable: true, port: 0, policy: [accept 0.0.0.0/0, "accept ::/0"]}}`), "spec")
	})
	w.edit(database, func(o *object) {
		o.annotate("kubectl.kubernetes.io/last-applied-configuration", o.text("data", "SecureString"))
		o.SetLabels(map[string]string{"kustomize.toolkit.fluxcd.io/name": "apps"})
	})

	spec := w.export()
	assert.Equal(t, want, w.manifests)
	assert.Equal(t, "eu-west-1", spec.SSM.Region)
	w.must(w.plan)
}

func TestExportLeavesOutWrittenPasswords(t *testing.T) {
	w := newWorld(t)
	w.edit(proxy, func(o *object) { o.set([]any{"written-password"}, "spec", "control", "secret") })
	w.export()
	assert.NotContains(t, w.out.String()+w.log.String(), "written-password")
	w.blocked(w.plan, "the new pod needs Secret shop/proxy-control-passwords")
}

func TestExportKeepsAForgottenPrivateServiceFromRendering(t *testing.T) {
	w := newWorld(t)
	w.edit(intranet, func(o *object) { o.remove("spec", "authorizedClients") })
	w.export()
	require.Error(t, w.run(w.plan))
	assert.Contains(t, w.log.String(), api.PrivateAnnotation)
}

func TestExportCarriesOverTheOperatorsSettings(t *testing.T) {
	w := newWorld(t)
	w.add(`{apiVersion: v1, kind: ConfigMap, metadata: {name: pool, namespace: egress-operator-system},
  data: {KEY: example.com/pool, VALUE: edge, image: "envoyproxy/envoy:v1.38.0"}}`)
	w.edit(egressDeployment, func(o *object) {
		o.set([]any{w.fields(`{name: manager, args: [--enable-pod-disruption-budgets, --enable-leader-election],
			envFrom: [{prefix: NODE_SELECTOR_, configMapRef: {name: pool}}], env: [
			{name: ENVOY_IMAGE, valueFrom: {configMapKeyRef: {name: pool, key: image}}},
			{name: TAINT_TOLERATION_KEY, value: dedicated}, {name: TAINT_TOLERATION_VALUE, value: egress},
			{name: ENABLE_SERVICE_TOPOLOGY_MODE, value: "true"}, {name: ENABLE_POD_TOPOLOGY_SPREAD, value: "true"},
			{name: POD_TOPOLOGY_ZONE_MAX_SKEW, value: many}, {name: POD_TOPOLOGY_ZONE_MAX_SKEW_KEY, value: rack},
			{name: POD_TOPOLOGY_HOSTNAME_MAX_SKEW, value: "2"},
			{name: POD_TOPOLOGY_HOSTNAME_WHEN_UNSATISFIABLE, value: DoNotSchedule}]}`)},
			"spec", "template", "spec", "containers")
	})
	w.edit(ssmDeployment,
		func(o *object) {
			containersOf(o)[0].set([]any{"-region=$(AWS_REGION)-x", "--label-selector", "!off"}, "args")
		})

	spec := w.export()
	assert.Equal(t, settings.SSM{Region: "eu-west-1-x", LabelSelector: "!off"}, spec.SSM)
	assert.Equal(t, settings.Egress{
		Image:           "envoyproxy/envoy:v1.38.0",
		Tolerations:     []corev1.Toleration{{Key: "dedicated", Value: "egress", Effect: "NoSchedule"}},
		NodeSelector:    map[string]string{"example.com/pool": "edge"},
		ServiceTopology: true, PodDisruptionBudgets: true,
		TopologySpread: settings.TopologySpread{
			Zone:     &settings.Spread{MaxSkew: new(int32(1)), TopologyKey: "rack"},
			Hostname: &settings.Spread{MaxSkew: new(int32(2)), WhenUnsatisfiable: "DoNotSchedule"},
		},
	}, spec.Egress)
}

func TestExportKnowsTheOperatorsDefaults(t *testing.T) {
	w := newWorld(t)
	w.edit(ssmDeployment, func(o *object) { containersOf(o)[0].remove("env") })
	w.edit(egressDeployment, func(o *object) {
		containersOf(o)[1].set([]any{w.fields("{name: ENVOY_IMAGE, value: 'envoyproxy/envoy:v1.31.2'}")}, "env")
	})
	spec := w.export()
	assert.Equal(t, "us-west-2", spec.SSM.Region)
	assert.Zero(t, spec.Egress)
	assert.Contains(t, w.log.String(), "ENVOY_IMAGE is not carried over")
}

func TestExportNeverOverwritesAnEdit(t *testing.T) {
	w := newWorld(t)
	dir := filepath.Join(t.TempDir(), "manifests")
	export := func() error { return w.Export(t.Context(), dir) }
	w.must(export)
	w.must(export)
	text, err := os.ReadFile(filepath.Join(dir, "precast.yaml"))
	require.NoError(t, err)
	assert.True(t, strings.HasPrefix(string(text), "apiVersion: precast.dev/v1alpha1\nkind: Precast\n"))

	require.NoError(t, os.WriteFile(filepath.Join(dir, "precast.yaml"), append(text, "# mine\n"...), 0o644))
	require.ErrorContains(t, w.run(export), "precast.yaml exists and differs")
}

func TestARefusedExportWritesNothing(t *testing.T) {
	for _, taken := range []string{"precast.yaml", "parents.yaml"} {
		w := newWorld(t)
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, taken), []byte("# mine\n"), 0o644))
		require.ErrorContains(t, w.run(func() error { return w.Export(t.Context(), dir) }), taken+" exists and differs")
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Len(t, entries, 1, taken)
		assert.Empty(t, w.out.String())
	}
}
