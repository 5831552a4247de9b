package egress_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	bootstrapv3 "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

// refusals are the recorded cases that precast has an error for. docs/egress.md lists each.
var refusals = map[string]struct{ finding, documented string }{
	"dotted-name":           {"error: metadata.name: cannot name a Service", "a name that cannot name a Service"},
	"long-name":             {"error: metadata.name: has 56 characters", "a name of more than 55 characters"},
	"min-above-default-max": {"error: spec.minReplicas: 15 is above", "`minReplicas` above `maxReplicas`"},
	"no-ports":              {"error: spec.ports: there are no ports", "no ports"},
	"sctp":                  {"cannot proxy SCTP", "SCTP"},
	"log-level-invalid":     {"error: spec.envoyLogLevel: unknown level", "an unknown log level"},
}

// TestRecordings compares gateways with those that egress-operator made of the
// same input. Once the documented differences are applied, all must be equal.
func TestRecordings(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for _, dir := range rendertest.RecordedCases(t, "egress") {
		t.Run(filepath.Base(dir), func(t *testing.T) { compareWithRecording(t, dir, seen) })
	}
	assert.Len(t, seen, len(differences), "a difference is listed that no recording shows")
}

func TestEveryDifferenceIsDocumented(t *testing.T) {
	t.Parallel()
	_, section, _ := strings.Cut(readFile(t, "../../docs/egress.md"), "\n## Differences from egress-operator\n")
	for title := range differences {
		assert.Contains(t, section, "\n| "+title+" |")
	}
	for _, refusal := range refusals {
		assert.Contains(t, section, refusal.documented)
	}
}

func compareWithRecording(t *testing.T, dir string, seen map[string]bool) {
	t.Helper()
	input, egress := readFile(t, filepath.Join(dir, "input.yaml")), recordedSettings(t, dir)
	render := func() rendertest.Result {
		return rendertest.Render(t, input, toYAML(t, settings.PrecastSpec{Egress: egress}))
	}
	if refusal, refused := refusals[filepath.Base(dir)]; refused {
		requireFinding(t, render(), refusal.finding)
		return
	}
	if egress.Image != "" {
		requireFinding(t, render(), "error: spec.egress.image: the tag shows Envoy 1.31")
		egress.Image = ""
	}
	result := render()
	require.False(t, result.Failed, result.Messages)

	ours, theirs := parseChildren(t, result.Output), parseChildren(t, readFile(t, filepath.Join(dir, "recorded.yaml")))
	theirs.dropServerDefaults()
	for _, title := range slices.Sorted(maps.Keys(differences)) {
		before := theirs.text(t)
		differences[title](theirs, ours)
		if theirs.text(t) != before {
			seen[title] = true
		}
	}
	assert.Equal(t, theirs.text(t), ours.text(t))
}

// recordedSettings translates the operator's environment, as docs/egress.md says to.
func recordedSettings(t *testing.T, dir string) settings.Egress {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "settings.env"))
	require.True(t, err == nil || os.IsNotExist(err), err)
	env := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		env[name] = value
	}
	egress := settings.Egress{
		Image:                env["ENVOY_IMAGE"],
		ServiceTopology:      env["ENABLE_SERVICE_TOPOLOGY_MODE"] == "true",
		PodDisruptionBudgets: strings.Contains(string(text), "--enable-pod-disruption-budgets"),
	}
	if key := env["TAINT_TOLERATION_KEY"]; key != "" {
		egress.Tolerations = []corev1.Toleration{{
			Key: key, Value: env["TAINT_TOLERATION_VALUE"],
			Effect: corev1.TaintEffectNoSchedule,
		}}
	}
	if key := env["NODE_SELECTOR_KEY"]; key != "" {
		egress.NodeSelector = map[string]string{key: env["NODE_SELECTOR_VALUE"]}
	}
	spread := func(prefix string) *settings.Spread {
		skew, err := strconv.ParseInt(env[prefix+"_MAX_SKEW"], 10, 32)
		require.NoError(t, err)
		action := corev1.UnsatisfiableConstraintAction(env[prefix+"_WHEN_UNSATISFIABLE"])
		return &settings.Spread{
			MaxSkew: new(int32(skew)), TopologyKey: env[prefix+"_MAX_SKEW_KEY"],
			WhenUnsatisfiable: action,
		}
	}
	if env["ENABLE_POD_TOPOLOGY_SPREAD"] == "true" {
		egress.TopologySpread = settings.TopologySpread{
			Zone:     spread("POD_TOPOLOGY_ZONE"),
			Hostname: spread("POD_TOPOLOGY_HOSTNAME"),
		}
	}
	return egress
}

// children are one gateway's objects, with the Envoy config parsed.
type children struct {
	ConfigMap     corev1.ConfigMap
	Deployment    appsv1.Deployment
	Autoscaler    autoscalingv2.HorizontalPodAutoscaler
	OldAutoscaler autoscalingv1.HorizontalPodAutoscaler
	Service       corev1.Service
	Policy        networkingv1.NetworkPolicy
	Budget        policyv1.PodDisruptionBudget

	envoy *bootstrapv3.Bootstrap
}

func parseChildren(t *testing.T, stream string) *children {
	t.Helper()
	var c children
	places := map[string]any{
		"v1 ConfigMap": &c.ConfigMap, "apps/v1 Deployment": &c.Deployment, "v1 Service": &c.Service,
		"autoscaling/v2 HorizontalPodAutoscaler": &c.Autoscaler, "autoscaling/v1 HorizontalPodAutoscaler": &c.OldAutoscaler,
		"networking.k8s.io/v1 NetworkPolicy": &c.Policy, "policy/v1 PodDisruptionBudget": &c.Budget,
	}
	for document := range strings.SplitSeq(stream, "\n---\n") {
		var head metav1.TypeMeta
		require.NoError(t, yaml.Unmarshal([]byte(document), &head))
		if head.Kind != "ExternalService" {
			require.Contains(t, places, head.APIVersion+" "+head.Kind)
			require.NoError(t, yaml.UnmarshalStrict([]byte(document+"\n"), places[head.APIVersion+" "+head.Kind]))
		}
	}
	c.envoy = parseBootstrap(t, c.ConfigMap.Data["envoy.yaml"])
	delete(c.ConfigMap.Data, "envoy.yaml")
	return &c
}

func (c *children) text(t *testing.T) string {
	t.Helper()
	json, err := protojson.Marshal(c.envoy)
	require.NoError(t, err)
	envoy, err := yaml.JSONToYAML(json)
	require.NoError(t, err)
	return toYAML(t, c) + string(envoy)
}

func (c *children) pod() *corev1.PodSpec         { return &c.Deployment.Spec.Template.Spec }
func (c *children) container() *corev1.Container { return &c.pod().Containers[0] }

func (c *children) eachMetadata(visit func(*metav1.ObjectMeta)) {
	for _, metadata := range []*metav1.ObjectMeta{
		&c.ConfigMap.ObjectMeta, &c.Deployment.ObjectMeta, &c.Autoscaler.ObjectMeta, &c.OldAutoscaler.ObjectMeta,
		&c.Service.ObjectMeta, &c.Policy.ObjectMeta, &c.Budget.ObjectMeta,
	} {
		if metadata.Name != "" {
			visit(metadata)
		}
	}
}

// dropServerDefaults clears each field that holds just what the API server would fill in.
func (c *children) dropServerDefaults() {
	deployment, probe, service := &c.Deployment.Spec, c.container().ReadinessProbe, &c.Service.Spec
	quarter := new(intstr.FromString("25%"))
	dropDefault(&deployment.Replicas, new(int32(1)))
	dropDefault(&deployment.ProgressDeadlineSeconds, new(int32(600)))
	dropDefault(&deployment.RevisionHistoryLimit, new(int32(10)))
	dropDefault(&deployment.Strategy.RollingUpdate,
		&appsv1.RollingUpdateDeployment{MaxSurge: quarter, MaxUnavailable: quarter})
	dropDefault(&c.pod().RestartPolicy, corev1.RestartPolicyAlways)
	dropDefault(&c.pod().SchedulerName, corev1.DefaultSchedulerName)
	dropDefault(&c.pod().Volumes[0].ConfigMap.DefaultMode, new(corev1.ConfigMapVolumeSourceDefaultMode))
	dropDefault(&c.container().TerminationMessagePath, corev1.TerminationMessagePathDefault)
	dropDefault(&c.container().TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	dropDefault(&probe.HTTPGet.Scheme, corev1.URISchemeHTTP)
	dropDefault(&probe.PeriodSeconds, 10)
	dropDefault(&probe.TimeoutSeconds, 1)
	dropDefault(&probe.SuccessThreshold, 1)
	dropDefault(&probe.FailureThreshold, 3)
	dropDefault(&service.Type, corev1.ServiceTypeClusterIP)
	dropDefault(&service.SessionAffinity, corev1.ServiceAffinityNone)
	dropDefault(&service.InternalTrafficPolicy, new(corev1.ServiceInternalTrafficPolicyCluster))
	dropDefault(&service.IPFamilies, []corev1.IPFamily{corev1.IPv4Protocol})
	dropDefault(&service.IPFamilyPolicy, new(corev1.IPFamilyPolicySingleStack))
}

func dropDefault[T any](field *T, serverDefault T) {
	if assert.ObjectsAreEqual(serverDefault, *field) {
		*field = *new(T)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
