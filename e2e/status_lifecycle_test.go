//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/e2e/harness"
)

// writerAuditPolicy logs each request by which the writer tries to change an object.
const writerAuditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: None
    resources: [{group: coordination.k8s.io}, {group: "", resources: [events]}]
  - level: Metadata
    users: ["system:serviceaccount:precast-system:precast-status"]
    verbs: [create, update, patch, delete]
`

// lifecycle is the life of one installation. Each step builds on those before.
type lifecycle struct {
	writerCluster
	auditLog string
	onions   []testOnion
	gateways []testGateway
}

func TestStatusWriterLifecycle(t *testing.T) {
	t.Parallel()
	dir := harness.WriteFiles(t, map[string]string{"policy.yaml": writerAuditPolicy})
	l := &lifecycle{auditLog: filepath.Join(dir, "audit.log")}
	l.Cluster = harness.StartCluster(t, "--audit-policy-file", filepath.Join(dir, "policy.yaml"), "--audit-log-path",
		l.auditLog)

	l.failWithoutCRDs(t)
	l.installOverOlderCRDs(t)
	l.applyParents(t)
	l.killMidway(t)
	l.loadRulesThatCoreDNSMissed(t)
	l.restartTheAPIServer(t)
	l.restartWithoutWrites(t)
}

func (l *lifecycle) failWithoutCRDs(t *testing.T) {
	t.Helper()
	result := harness.Command{
		Args: []string{harness.StatusWriterBinary(t)},
		Env:  []string{"KUBECONFIG=" + l.Kubeconfig},
	}.Run(t)
	assert.Equal(t, 1, result.ExitCode)
	assert.Contains(t, result.Stderr, "install the CRDs")
}

// installOverOlderCRDs leaves objects behind whose specs precast's types cannot hold.
func (l *lifecycle) installOverOlderCRDs(t *testing.T) {
	t.Helper()
	objects := harness.RepoPath("e2e/testdata/older-objects.yaml")
	stored := func() string {
		return l.Kubectl(t, "get", "-f", objects, "--output", "jsonpath={range .items[*]}{.spec} {.status.hostname} "+
			"{.status.targetClusterIP}{end}")
	}
	l.Kubectl(t, "apply", "-f", harness.RepoPath("e2e/testdata/older-crds.yaml"))
	l.WaitForCRDs(t)
	l.Kubectl(t, "create", "-f", objects)
	before := stored()
	require.Contains(t, before, "written-by-the-operator.onion")

	l.writerCluster = deployWriter(t, l.Cluster)
	harness.WaitFor(t, "the new CRDs to be served", func() bool {
		return strings.Count(l.Kubectl(t, "get", "onion,externalservice"), "REASON") == 2
	})
	l.Kubectl(t, "label", "-f", objects, "still=writable")
	assert.Equal(t, before, stored())
}

func (l *lifecycle) applyParents(t *testing.T) {
	t.Helper()
	namespace := l.NewNamespace(t)
	var sources []string
	for i := range 12 {
		o := testOnion{namespace: namespace, name: fmt.Sprint("site-", i)}
		g := testGateway{name: fmt.Sprint("host-", i), hijack: true}
		l.onions, l.gateways = append(l.onions, o), append(l.gateways, g)
		sources = append(sources, o.source(), o.backend(8080), g.source())
	}
	l.Apply(t, renderSources(t, sources...))
}

// killMidway kills the writer while Deployments are turning ready.
func (l *lifecycle) killMidway(t *testing.T) {
	t.Helper()
	first := l.startWriter(t, "--leader-elect=false")
	first.WaitUntil(t, "a first write", func() bool { return len(l.writesSince(t, time.Time{})) > 0 })
	for i := range l.onions {
		l.setReadyPods(t, l.onions[i].deployment(), 1)
		l.setReadyPods(t, l.gateways[i].deployment(), 1)
		if i == len(l.onions)/2 {
			first.Kill()
		}
	}

	l.writer = l.startWriter(t, "--leader-elect=false")
	for i := range l.onions {
		l.awaitReason(t, l.onions[i].parent(), "Ready", parentHealthy)
		l.awaitReason(t, l.gateways[i].parent(), "Ready", parentHealthy)
		assert.Contains(t, l.rules(t), l.gateways[i].rule())
	}
	assert.Contains(t, l.writer.metrics(), `precast_status_writes_total{target="rules"}`)
}

func (l *lifecycle) restartTheAPIServer(t *testing.T) {
	t.Helper()
	rules := l.rules(t)
	l.RestartAPIServer(t)
	l.setReadyPods(t, l.onions[0].deployment(), 0)
	l.setReadyPods(t, l.gateways[0].deployment(), 0)
	l.awaitReason(t, l.onions[0].parent(), "PodsNotReady", parentProgressing)
	l.awaitReason(t, l.gateways[0].parent(), "PodsNotReady", parentProgressing)
	assert.Equal(t, rules, l.rules(t))
	assert.Zero(t, l.writer.Stop(), "exit code")
}

// restartWithoutWrites has a leader, and then its successor, look at everything anew.
func (l *lifecycle) restartWithoutWrites(t *testing.T) {
	t.Helper()
	settled := time.Now()
	leader := l.startWriter(t)
	l.awaitFullPass(t, leader)
	standby := l.startWriter(t)
	standby.waitUntilReady(t)
	assert.NotContains(t, standby.metrics(), leadingMetric)

	assert.Zero(t, leader.Stop(), "exit code")
	l.awaitFullPass(t, standby)
	assert.Empty(t, l.writesSince(t, settled))
	assert.Equal(t, "true", refreshed(t, l.writerCluster, l.gateways[0].service()).Labels[api.HijackLabel],
		"though it has no pod")
}

// leadingMetric is what the alert in deploy/monitoring looks for.
const leadingMetric = `leader_election_master_status{name="precast-status"} 1`

func (l *lifecycle) awaitFullPass(t *testing.T, w *runningWriter) {
	t.Helper()
	w.WaitUntil(t, "a leader that has looked at everything", func() bool {
		metrics := w.metrics()
		passes := func(controller string) (n int) {
			_, rest, _ := strings.Cut(metrics,
				`controller_runtime_reconcile_total{controller="`+controller+`",result="success"} `)
			_, _ = fmt.Sscan(rest, &n)
			return n
		}
		return strings.Contains(metrics, leadingMetric) &&
			passes("onionservice") > len(l.onions) && passes("externalservice") > len(l.gateways) && passes("coredns") > 0
	})
}

// writesSince returns the URIs of the audit log's requests.
func (l *lifecycle) writesSince(t *testing.T, since time.Time) []string {
	t.Helper()
	log, err := os.ReadFile(l.auditLog)
	require.NoError(t, err)
	var uris []string
	for line := range bytes.Lines(log) {
		var entry struct {
			RequestURI               string
			RequestReceivedTimestamp time.Time
		}
		if bytes.HasSuffix(line, []byte("\n")) { // The last may be half written.
			require.NoError(t, json.Unmarshal(line, &entry))
		}
		if entry.RequestReceivedTimestamp.After(since) {
			uris = append(uris, entry.RequestURI)
		}
	}
	return uris
}

func TestStatusWriterCommandLine(t *testing.T) {
	t.Parallel()
	assert.Regexp(t, `^precast-status version \S+\n$`, harness.MustRun(t, harness.StatusWriterBinary(t), "--version"))

	result := harness.Command{Args: []string{harness.StatusWriterBinary(t), "--cluster-domain", "a }"}}.Run(t)
	assert.Equal(t, 2, result.ExitCode)
	assert.Contains(t, result.Stderr, `--cluster-domain "a }"`)
}
