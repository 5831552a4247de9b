//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path"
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
	"github.com/precast-krm/precast/internal/testing/operatortest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

const (
	handoverTo = "handover app --backup backup --yes --deployer "
	verifyLine = "verify app --backup backup --timeout "
)

func TestMigrateWithKubectlAndCleanUp(t *testing.T) {
	t.Parallel()
	m := newMigration(t, standInApp(t))
	m.startControllers(t)
	obsolete := operatortest.Stub("v1", "Secret", "shop", "obsolete")
	m.applyAndPruneSecrets(t, append(slices.Clone(m.inputs), obsolete))
	m.operators.Operate(t, m.inputs...)
	// One gateway's replicas are the autoscaler's, and the other's still the operator's.
	require.NoError(t, m.Client.SubResource("scale").Patch(t.Context(), testGateway{name: "billing"}.deployment(),
		jsonMergePatch(`{"spec": {"replicas": 3}}`), client.FieldOwner("kube-controller-manager")))
	require.NoError(t, m.Client.Patch(t.Context(), testGateway{name: "resolver"}.deployment(),
		jsonMergePatch(`{"spec": {"replicas": 2}}`), client.FieldOwner(operatortest.Manager)))
	m.remember(t)
	labels := m.current(t, gatewayNamespace()).GetLabels()

	assert.Contains(t, m.exits(t, 1, "plan app"), api.BackendAddressesAnnotation)
	m.pinAsExported(t)
	assert.Contains(t, m.exits(t, 0, "plan app"), "Cluster: "+m.Config.Host+` (context "e2e")`)
	assert.Contains(t, m.exits(t, 1, handoverTo+"kubectl"), "holds no backup")
	m.twice(t, "backup backup")
	m.checkThatHandoverAsksFirst(t)
	m.twice(t, handoverTo+"kubectl")
	assert.Empty(t, m.Kubectl(t, "get", "pods", "-A", "-l=role=operator", "-o=name"))
	assert.Contains(t, m.exits(t, 3, "cleanup --yes"), "precast does not run it yet")

	m.installWriter(t)
	assert.Subset(t, m.current(t, gatewayNamespace()).GetLabels(), labels)
	rendered := m.render(t)
	m.Apply(t, streamOf(t, rendered), "--force-conflicts")
	m.applyAndPruneSecrets(t, ofKind(rendered, "Secret", "SealedSecret"))
	require.Nil(t, m.operators.Get(t, obsolete), "nothing was pruned")
	// It starts only now, so that pruning has met the Secrets as the handover left them.
	harness.StartSealedSecrets(t, m.Cluster)
	assert.Contains(t, m.exits(t, 0, verifyLine+"5m"), "Verified 10 parents")
	m.checkNothingWasLost(t)
	m.checkEachRolledOnce(t)
	m.checkChildrenAreAsIfNew(t, rendered)

	m.twice(t, "cleanup --yes")
	assert.Empty(t, m.helm(t, "list", "--all-namespaces", "--short"))
	assert.NotRegexp(t, "tor-controller|egress-operator-|aws-ssm|-tor-auth",
		m.Kubectl(t, "get", "deployments,services,clusterroles,clusterrolebindings,secrets,serviceaccounts", "-A", "-o=name"))
	m.Kubectl(t, "get", "-n", api.DefaultGatewayNamespace, "networkpolicy/egress-operator-public-egress")
	m.exits(t, 0, verifyLine+"5m")
	m.checkNothingWasLost(t)
	m.checkThatARemovedPortGoes(t)
	m.checkThatKeysOutliveTheirParents(t)
}

func (m *migration) checkThatHandoverAsksFirst(t *testing.T) {
	t.Helper()
	const line = "handover app --backup backup --deployer kubectl"
	for answer, says := range map[string]string{"n\n": "error: nothing was changed", "": "pass --yes"} {
		ask := m.command(t, line)
		ask.Stdin = answer
		result := m.try(t, ask)
		assert.Equal(t, 1, result.ExitCode)
		assert.Contains(t, result.Stdout, says)
		assert.Contains(t, result.Stdout, "Secret shop/site-tor-secret: detach from OnionService shop/site\n")
	}
	assert.Contains(t, m.exits(t, 0, line+" --dry-run"), "The server accepted every change, and stored none.")
	for _, old := range m.before {
		now := m.current(t, old)
		assert.Equal(t, old.GetOwnerReferences(), now.GetOwnerReferences(), labelOf(old))
		assert.Equal(t, old.Object["spec"], now.Object["spec"], labelOf(old))
	}
}

// checkThatARemovedPortGoes fails if the operator's manager still shares the port.
func (m *migration) checkThatARemovedPortGoes(t *testing.T) {
	t.Helper()
	spec := namedAmong(m.inputs, "resolver")[0].Object["spec"].(map[string]any)
	spec["ports"] = spec["ports"].([]any)[:1]
	m.writeInputs(t)
	service := ofKind(namedAmong(m.render(t), "resolver"), "Service")
	m.Apply(t, streamOf(t, service))
	assert.Len(t, fieldOf(m.current(t, service[0]), "spec", "ports"), 1)
}

func TestMigrateWithFluxAndGoBack(t *testing.T) {
	t.Parallel()
	m := newMigration(t, namedAmong(standInApp(t), "web", "alice", "intranet", "store", "proxy", "billing", "mail"))
	m.startControllers(t)
	m.syncWithFlux(t, m.inputs)
	m.operators.Operate(t, m.inputs...)
	m.remember(t)
	m.pinAsExported(t)
	m.exits(t, 0, "backup backup")
	assert.Contains(t, m.exits(t, 0, handoverTo+"kustomize-controller"), "Flux's Kustomization flux-system/app")
	m.installWriter(t)
	rendered := m.render(t)
	m.syncWithFlux(t, rendered)
	harness.StartSealedSecrets(t, m.Cluster)
	m.exits(t, 0, verifyLine+"5m")
	m.checkNothingWasLost(t)
	m.checkEachRolledOnce(t)
	m.checkChildrenAreAsIfNew(t, rendered)

	// The way back is at its longest after a cleanup, and with a key lost.
	proxy := startKillingProxy(t, m.Cluster)
	proxy.resumeAfterEachWrite(t, m.command(t, "cleanup --yes"))
	assert.Empty(t, m.helm(t, "list", "--all-namespaces", "--short"))
	m.Kubectl(t, "delete", "-n", "shop", "secret/intranet-tor-secret")
	m.exits(t, 0, "rollback backup --dry-run")
	m.writer.Stop() // as its pods do when the rollback scales them down
	proxy.meanwhile = m.operateOnceStarted(t)
	proxy.resumeAfterEachWrite(t, m.command(t, "rollback backup --yes"))
	assert.NotContains(t, m.exits(t, 0, "rollback backup --yes"), "[1/")
	m.syncWithFlux(t, m.inputs)
	harness.WaitFor(t, "the SealedSecret to go",
		func() bool { return m.Kubectl(t, "get", "sealedsecrets", "-A", "-o=name") == "" })
	m.checkTheWayBack(t)
	assert.Equal(t, "aws-ssm\ntor-controller\n", m.helm(t, "list", "--all-namespaces", "--short"))
	m.exits(t, 0, "plan app")
	m.upgradeTheOperators(t)
}

func TestMigrateOneOperatorAndGoBack(t *testing.T) {
	t.Parallel()
	const only = " --only egress-operator"
	m := newMigration(t, namedAmong(standInApp(t), "billing"))
	m.startControllers(t)
	m.Apply(t, streamOf(t, m.inputs))
	m.operators.Operate(t, m.inputs...)
	definitions := func() string { return m.Kubectl(t, "get", "crds", "-o=jsonpath={.items[*].spec}") }
	before := definitions()
	m.exits(t, 0, "backup backup"+only)
	m.exits(t, 0, handoverTo+"kubectl"+only)
	m.installWriter(t)
	m.Apply(t, streamOf(t, m.render(t)), "--force-conflicts")
	m.exits(t, 0, verifyLine+"5m"+only)
	m.exits(t, 0, "backup backup")

	m.writer.Stop()
	m.rollBack(t, only)
	assert.Equal(t, before, definitions())
	m.upgradeTheOperators(t)
}

func TestMigrateGoesBackAfterAnUninstall(t *testing.T) {
	t.Parallel()
	m := newMigration(t, namedAmong(standInApp(t), "web", "alice", "intranet"))
	m.startControllers(t)
	m.Apply(t, streamOf(t, m.inputs))
	m.operators.Operate(t, m.inputs...)
	m.remember(t)
	m.pinAsExported(t)
	m.exits(t, 0, "backup backup")
	m.exits(t, 0, handoverTo+"kubectl")
	m.helm(t, "uninstall", "--wait", "-n", "tor-controller", "tor-controller")

	m.exits(t, 0, "rollback backup --dry-run")
	m.exits(t, 0, "rollback backup --yes")
	m.operators.Operate(t, m.inputs...)
	m.checkNothingWasLost(t)
	m.upgradeTheOperators(t)
}

func TestMigrateRecoversFromEverySlip(t *testing.T) {
	t.Parallel()
	m := newMigration(t, namedAmong(standInApp(t), "web", "site", "billing", "database"))
	m.home.edit(t, "app/precast.yaml", "distroless-", "") // The operator's hook would refuse the other image's.
	m.startControllers(t)
	m.applyAndPruneSecrets(t, m.inputs)
	m.operators.Operate(t, m.inputs...)
	m.remember(t)
	assert.Contains(t, m.exits(t, 3, "plan app"), "its address is not pinned")
	m.pinAsExported(t)
	m.exits(t, 0, "backup backup")

	// The deploy comes before the handover.
	m.installWriter(t)
	rendered := m.render(t)
	m.Apply(t, streamOf(t, rendered), "--force-conflicts")
	assert.Regexp(t, "(?s)ENVOY_UID.*private-key", m.Kubectl(t, "get", "deployments", "-A", "-o=yaml"))
	controller := harness.StartSealedSecrets(t, m.Cluster)
	harness.WaitFor(t, "Sealed Secrets to refuse", func() bool {
		return strings.Contains(m.exits(t, 3, verifyLine+"0s"), "then restart that controller")
	})
	assert.Contains(t, m.exits(t, 3, verifyLine+"5m"), "it still has the operator's owner reference or fields (manager)")
	controller.Kill()

	// The deployer is mistyped.
	m.exits(t, 0, "backup backup")
	m.exits(t, 0, handoverTo+"kubeclt")
	m.Apply(t, streamOf(t, rendered), "--force-conflicts")
	assert.Contains(t, m.exits(t, 3, verifyLine+"5m"), `given to "kubeclt", but "kubectl" deployed it`)

	// A deploy tool that was not suspended starts an operator again.
	m.Kubectl(t, "patch", "-n", "tor-controller", "deployment/tor-controller", "--field-manager=argocd-controller",
		"-p", `{"spec": {"replicas": 2}}`)
	assert.Contains(t, m.exits(t, 3, verifyLine+"5m"), `(the field manager "argocd-controller") has started it again`)

	m.twice(t, handoverTo+"kubectl")
	assert.Contains(t, m.exits(t, 3, verifyLine+"0s"), "it has not been deployed since the handover")
	m.Apply(t, streamOf(t, rendered), "--force-conflicts")
	harness.StartSealedSecrets(t, m.Cluster)
	m.exits(t, 0, verifyLine+"5m")
	m.checkNothingWasLost(t)
	m.checkChildrenAreAsIfNew(t, rendered)
	m.checkThatUninstallingSparesTheKey(t)
}

// checkThatUninstallingSparesTheKey does what the manual warns against.
func (m *migration) checkThatUninstallingSparesTheKey(t *testing.T) {
	t.Helper()
	m.Kubectl(t, "annotate", "crd/onionservices.tor.k8s.torproject.org", "helm.sh/resource-policy=keep")
	m.helm(t, "uninstall", "-n", "tor-controller", "tor-controller")
	harness.WaitFor(t, "the CRD to go, and with it a Secret that still has its owner", func() bool {
		return m.operators.Get(t, namedAmong(m.before, "site-tor-auth")[0]) == nil
	})
	key := namedAmong(m.before, "site-tor-secret")[0]
	assert.Equal(t, key.Object["data"], m.current(t, key).Object["data"])
}

func TestMigrateWhatTheRealOperatorsMade(t *testing.T) {
	t.Parallel()
	inputs, recorded, parameters := readRecordedCases(t,
		"onion/authorized-clients", "onion/key-secret-single-key", "onion/pod-template", "onion/service-monitor",
		"balanced/supplied-keys", "tor/custom-config", "tor/socks-options", "tor/pod-template",
		"egress/hijack-dns", "egress/combined-all-settings", "egress/tcp-udp-same-port",
		"ssm/existing-data", "ssm/legacy-annotations", "ssm/directory-flat")
	m := newMigration(t, inputs)
	m.home.write(t, "parameters.yaml", parameters)
	m.home.edit(t, "app/precast.yaml", "egress: {", "egress: {podDisruptionBudgets: true, serviceTopology: true, "+
		"nodeSelector: {example.com/pool: edge}, tolerations: [{key: dedicated, value: egress, effect: NoSchedule}], ")
	m.startControllers(t)
	m.Apply(t, streamOf(t, m.inputs))
	m.replay(t, recorded)
	m.remember(t)
	m.pinAsExported(t)
	m.exits(t, 0, "backup backup")
	// These two were recorded without the settings that move gateways to other nodes.
	const accept = " --accept ExternalService/billing --accept ExternalService/resolver"
	assert.Contains(t, m.exits(t, 3, "plan app"), "Stopped by 4 blockers.")
	m.twice(t, handoverTo+"kubectl"+accept)
	m.installWriter(t)
	rendered := m.render(t)
	m.Apply(t, streamOf(t, rendered), "--force-conflicts")
	harness.StartSealedSecrets(t, m.Cluster)
	m.exits(t, 0, verifyLine+"5m"+accept)
	m.checkNothingWasLost(t)
	m.checkEachRolledOnce(t)
	m.checkChildrenAreAsIfNew(t, rendered)
}

// readRecordedCases returns what users wrote, what the operators made of it, and a parameters file.
func readRecordedCases(t *testing.T, names ...string) (inputs, recorded manifestList, parametersFile string) {
	t.Helper()
	root := folder(rendertest.Recordings(t))
	parameters := []any{map[string]string{
		"Name": operatortest.Seed, "Type": "SecureString", "Value": operatortest.Parameters[operatortest.Seed],
	}}
	for _, name := range names {
		file := name + "/recorded-ready.yaml"
		if _, err := os.Stat(root.path(file)); err != nil {
			file = name + "/recorded.yaml"
		}
		text := strings.NewReplacer("<generated>", "bWFkZS11cC1wYXNzd29yZA==", api.HijackWaiting,
			`"true"`).Replace(root.read(t, file))
		inputs = append(inputs, harness.ParseManifests(t, root.read(t, name+"/input.yaml"))...)
		recorded = append(recorded, harness.ParseManifests(t, text)...)
		if path.Dir(name) == "ssm" {
			var more []any
			root.decode(t, name+"/parameters.json", &more)
			parameters = append(parameters, more...)
		}
	}
	text, err := json.Marshal(parameters)
	require.NoError(t, err)
	return inputs, recorded, string(text)
}

// replay writes what the operators wrote, once the inputs are in the cluster.
func (m *migration) replay(t *testing.T, recorded manifestList) {
	t.Helper()
	// A backend must exist before its own children.
	for _, o := range append(ofKind(recorded, "OnionService"), recorded...) {
		live := m.operators.Get(t, o)
		switch {
		case live == nil:
			child, owner := o.DeepCopy(), o.GetOwnerReferences()[0]
			parent := operatortest.Stub(owner.APIVersion, owner.Kind, o.GetNamespace(), owner.Name)
			if owner.Kind == "ExternalService" {
				parent.SetNamespace("")
			}
			owner.UID = m.current(t, parent).GetUID()
			child.SetOwnerReferences([]metav1.OwnerReference{owner})
			require.NoError(t, m.Client.Create(t.Context(), child, client.FieldOwner(operatortest.Manager)))
		case o.GetKind() == "Secret":
			live.Object["data"] = o.Object["data"]
			require.NoError(t, m.Client.Update(t.Context(), live, client.FieldOwner("aws-ssm")))
		}
	}
	// No pod ran for the recordings, so no agent wrote the addresses.
	for _, parent := range ofKind(recorded, "OnionService", "OnionBalancedService") {
		address := operatortest.Reconcile(t, parent, func(name string) *unstructured.Unstructured {
			return m.operators.Get(t, operatortest.Stub("v1", "Secret", parent.GetNamespace(), name))
		}).Address
		require.NoError(t,
			m.Client.Status().Patch(t.Context(), parent.DeepCopy(), jsonMergePatch(`{"status": {"hostname": %q}}`, address)))
	}
}
