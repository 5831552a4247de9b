//go:build e2e

package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/e2e/harness"
)

const (
	handOverChildren = "5. Hand over/tor-controller and egress-operator"
	checkOnions      = "2. Render/tor-controller"
)

func TestMigrateWithKubectlAndRemoveTheOperators(t *testing.T) {
	t.Parallel()
	m := newMigration(t, "kubectl", "{podDisruptionBudgets: true, serviceTopology: true, image: 'envoyproxy/envoy:distroless-v1.40.2'}",
		"onion/authorized-clients", "onion/key-secret-single-key", "onion/pod-template",
		"egress/hijack-dns", "egress/combined-all-settings", "egress/tcp-udp-same-port",
		"ssm/existing-data", "ssm/legacy-annotations")
	m.goLive(t, func(tb testing.TB, objects []*unstructured.Unstructured) {
		tb.Helper()
		applyAndPruneSecrets(tb, m.Cluster, objects)
	})
	// One gateway's replicas are the autoscaler's, and the others' still the operator's.
	require.NoError(t, m.Client.SubResource("scale").Patch(t.Context(), testGateway{name: "billing"}.deployment(),
		jsonMergePatch(`{"spec": {"replicas": 3}}`), client.FieldOwner("kube-controller-manager")))
	m.prepare(t)
	m.checkThatAServiceIsNotPublished(t, "intranet")

	m.follow(t, "6. Deploy")
	applyAndPruneSecrets(t, m.Cluster, slices.Concat(ofKind(m.rendered, "Secret"), ofKind(m.rendered, "SealedSecret")))
	m.finish(t)
	m.checkRollouts(t, map[string]int32{"billing": 3})
	m.checkThatARemovedPortGoes(t, "warehouse")

	m.follow(t, forEachOperator("9. Remove the operators")...)
	assert.Empty(t, helm(t, m.Cluster, "list", "--all-namespaces", "--short"))
	assert.NotRegexp(t, "tor-controller|egress-operator-|aws-ssm|-tor-auth", m.Kubectl(t, "get", "deployments,clusterroles,secrets", "-A", "-o=name"))
	m.checkNothingWasLost(t)
	m.checkThatKeysOutliveTheirServices(t)
	m.follow(t, "Upgrading precast")
}

func TestMigrateWithFluxAndGoBack(t *testing.T) {
	t.Parallel()
	m := newMigration(t, fluxManager, "{}", "onion/service-monitor", "egress/hijack-dns", "egress/log-level", "ssm/directory-flat")
	flux := &fluxApp{Cluster: m.Cluster}
	m.goLive(t, flux.reconcile)
	m.prepare(t)
	flux.reconcile(t, m.rendered)
	m.finish(t)
	m.checkRollouts(t, nil)

	key := stubOf("v1", "Secret", "service-monitor", "status-tor-secret")
	require.NoError(t, m.Client.Delete(t.Context(), key))
	m.follow(t, "The way back/Status writer")
	m.writer.Stop()
	m.follow(t, forEachOperator("The way back")...)
	flux.reconcile(t, m.inputs)
	m.checkTheWayBack(t)
}

func TestMigrateInTheWrongOrderAndRecover(t *testing.T) {
	t.Parallel()
	m := newMigration(t, "kubectl", "{}", "onion/minimal", "egress/hijack-dns", "ssm/string")
	m.goLive(t, func(tb testing.TB, objects []*unstructured.Unstructured) {
		tb.Helper()
		applyAndPruneSecrets(tb, m.Cluster, objects)
	})
	m.once(t, "1. Back up/tor-controller", "1. Back up/aws-ssm", "2. Render", "4. Install the status writer", "6. Deploy")
	m.rendered = harness.ParseManifests(t, m.home.read(t, "precast-migration/rendered.yaml"))
	deployments := m.Kubectl(t, "get", "deployments", "-A", "-o=yaml")
	for _, leftover := range []string{"ENVOY_UID", "private-key"} {
		require.Contains(t, deployments, leftover, "without the hand-over, this should survive an apply")
	}
	t.Run("the controller refuses the Secret", func(t *testing.T) {
		harness.StartSealedSecrets(t, m.Cluster)
		harness.WaitFor(t, "the refusal", func() bool {
			return strings.Contains(m.Kubectl(t, "get", "sealedsecrets", "-A", "-o=yaml"), "already exists and is not managed")
		})
	})

	m.once(t, handOverChildren, "5. Hand over/aws-ssm", "6. Deploy")
	harness.StartSealedSecrets(t, m.Cluster)
	m.once(t, "7. Check/aws-ssm")
	m.checkChildrenAreAsIfNew(t)
	m.checkNothingWasLost(t)
	m.checkThatUninstallingSparesOnlyTheKey(t)
}

// migration is a cluster that the operators have filled, and a reader of the guide.
type migration struct {
	*harness.Cluster
	*guide
	recordedCases
	home       folder
	deployer   string
	obsolete   *unstructured.Unstructured   // a Secret that pruning must delete
	before     []*unstructured.Unstructured // the live state at the start
	rendered   []*unstructured.Unstructured
	writer     *runningWriter
	hijackGaps func() []string
}

func newMigration(tb testing.TB, deployer, egressSettings string, names ...string) *migration {
	tb.Helper()
	m := &migration{recordedCases: readRecordedCases(tb, names...), deployer: deployer}
	seed := json.RawMessage(`{"Name": "` + ssmSeed + `", "Type": "SecureString", "Value": "` + strings.Repeat("seed", 8) + `"}`)
	parameters, err := json.Marshal(append(m.parameters, seed))
	require.NoError(tb, err)
	m.home = folder(harness.WriteFiles(tb, map[string]string{
		"manifests/cert.pem":        harness.SealingKey().Certificate,
		"manifests/parameters.yaml": string(parameters),
		"manifests/precast.yaml": `{apiVersion: precast.dev/v1alpha1, kind: Precast, metadata: {name: precast}, spec: {egress: ` + egressSettings + `,
			ssm: {parametersFile: parameters.yaml}, sealing: {certificateFile: cert.pem, seed: ` + ssmSeed + `}}}`,
	}))
	m.writeSource(tb, m.inputs)
	m.Cluster = startOperatorsCluster(tb)
	m.guide = openGuide(tb, m.Cluster, m.home, deployer)
	return m
}

func (m *migration) writeSource(tb testing.TB, objects []*unstructured.Unstructured) {
	tb.Helper()
	m.home.write(tb, "manifests/app.yaml", streamOf(tb, objects))
}

// goLive deploys the inputs, and adds what the operators made of them.
func (m *migration) goLive(tb testing.TB, deploy func(testing.TB, []*unstructured.Unstructured)) {
	tb.Helper()
	for _, object := range m.inputs {
		if namespace := object.GetNamespace(); namespace != "" {
			m.EnsureNamespace(tb, namespace)
			m.obsolete = stubOf("v1", "Secret", namespace, "obsolete")
		}
	}
	deploy(tb, append(slices.Clone(m.inputs), m.obsolete))
	for _, deployment := range ofKind(m.recorded, "Deployment") {
		if deployment.GetNamespace() == api.DefaultGatewayNamespace {
			// The recorded 1 is the default, to which a lost field would also fall.
			require.NoError(tb, unstructured.SetNestedField(deployment.Object, int64(operatorsReplicas), "spec", "replicas"))
		}
	}
	replay(tb, m.Cluster, m.recorded)
	for _, service := range ofKind(m.recorded, "Service") {
		if service.GetLabels()[api.HijackLabel] == api.HijackWaiting {
			ready := jsonMergePatch(`{"metadata": {"labels": {%q: %q}}}`, api.HijackLabel, api.HijackOn)
			require.NoError(tb, m.Client.Patch(tb.Context(), service.DeepCopy(), ready, operatorManager))
		}
	}
	for _, object := range slices.Concat(m.inputs, m.recorded) {
		m.before = append(m.before, current(tb, m.Cluster, object))
	}
	m.secrets = secretValues(tb, m.before)
	m.hijackGaps = watchHijackLabels(tb, m.Cluster)
}

// prepare follows the guide up to the deployment.
func (m *migration) prepare(tb testing.TB) {
	tb.Helper()
	m.follow(tb, forEachOperator("1. Back up")...)
	m.once(tb, "2. Render")
	m.pinAsTold(tb)
	m.follow(tb, "2. Render")
	assert.Empty(tb, m.follow(tb, checkOnions))
	m.rendered = harness.ParseManifests(tb, m.home.read(tb, "precast-migration/rendered.yaml"))
	m.checkThatALostEntryIsNamed(tb)

	m.follow(tb, forEachOperator("3. Stop the operators")...)
	assert.Empty(tb, m.Kubectl(tb, "get", "pods", "-A", "-l=role=operator", "-o=name"))
	m.follow(tb, "4. Install the status writer")
	m.writer = deployWriter(tb, m.Cluster).startWriter(tb, "--leader-elect=false")
	m.writer.waitUntilReady(tb)
	m.follow(tb, handOverChildren, "5. Hand over/aws-ssm")
}

// pinAsTold makes the edits that the guide's check asks for.
func (m *migration) pinAsTold(tb testing.TB) {
	tb.Helper()
	check := m.try(tb, checkOnions)
	require.Equal(tb, 1, check.ExitCode, check.Stderr)
	for _, parent := range ofKind(m.inputs, "OnionService") {
		advice := regexp.MustCompile("/" + parent.GetName() + `: add the annotation (\S+): (\S+)`).FindStringSubmatch(check.Stdout)
		if advice != nil {
			parent.SetAnnotations(map[string]string{advice[1]: advice[2]})
		}
	}
	m.writeSource(tb, m.inputs)
}

// finish follows the guide from the deployment on. The Sealed Secrets controller
// starts only now, so that pruning has met the Secrets as the guide left them.
func (m *migration) finish(t *testing.T) {
	t.Helper()
	require.Nil(t, lookUp(t, m.Cluster, m.obsolete), "nothing was pruned")
	harness.StartSealedSecrets(t, m.Cluster)
	m.Kubectl(t, "wait", "onionservices,externalservices", "-A", "--all", "--for=condition=Ready", "--timeout=3m")
	managers := strings.Fields(m.follow(t, "7. Check/tor-controller and egress-operator"))
	assert.ElementsMatch(t, []string{m.deployer, "kube-controller-manager", "precast-status"}, managers[len(managers)-3:])
	assert.NotContains(t, managers, string(operatorManager))
	m.follow(t, "7. Check/aws-ssm")
	assert.Contains(t, m.follow(t, "8. Move DNS"), testGateway{name: "billing"}.rule())

	m.checkNothingWasLost(t)
	m.checkChildrenAreAsIfNew(t)
	for _, sealed := range ofKind(m.rendered, "SealedSecret") {
		secret := current(t, m.Cluster, stubOf("v1", "Secret", sealed.GetNamespace(), sealed.GetName()))
		assert.True(t, metav1.IsControlledBy(secret, current(t, m.Cluster, sealed)), labelOf(secret))
	}
	for _, parent := range ofKind(m.rendered, "OnionService") {
		daemon := current(t, m.Cluster, stubOf("apps/v1", "Deployment", parent.GetNamespace(), parent.GetName()+api.OnionDeploymentSuffix))
		assert.Equal(t, onionAddress(t, m.Cluster, parent), daemon.GetAnnotations()[api.OnionAddressAnnotation])
		assert.Equal(t, onionAddress(t, m.Cluster, parent), fieldOf(current(t, m.Cluster, parent), "status", "hostname"))
	}
}
