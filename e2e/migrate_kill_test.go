//go:build e2e

package e2e

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/testing/operatortest"
)

func TestMigrateKilledAfterEachWriteOfTheHandover(t *testing.T) {
	t.Parallel()
	m := newMigration(t, namedAmong(standInApp(t), "web", "store", "proxy", "billing", "database"))
	namedAmong(m.inputs, "store")[0].Object["spec"].(map[string]any)["backends"] = int64(1)
	m.Apply(t, streamOf(t, m.inputs))
	m.operators.Operate(t, m.inputs...)
	// This gateway is older than server-side apply, so its handover takes two writes.
	old := testGateway{name: "billing"}.deployment()
	require.NoError(t, m.Client.Patch(t.Context(), old, jsonMergePatch(`{"metadata": {"managedFields": [{}]}}`)))
	require.Empty(t, old.GetManagedFields())
	m.remember(t)
	m.before = append(m.before, m.current(t, gatewayNamespace()), m.current(t,
		operatortest.Stub("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "externalservices.egress.monzo.com")))
	m.pinAsExported(t)
	m.exits(t, 0, "backup backup")
	start := m.stateOf(t, m.before)

	proxy, handover := startKillingProxy(t, m.Cluster), m.command(t, handoverTo+"kubectl")
	require.False(t, proxy.run(t, handover, 1000))
	writes, want := int(proxy.writes.Load()), m.stateOf(t, m.before)
	require.Greater(t, writes, 30)
	for n := 1; n <= writes; n++ {
		m.reset(t)
		require.Equal(t, start, m.stateOf(t, m.before))
		require.True(t, proxy.run(t, handover, n), "it ended before write %d", n)
		require.False(t, proxy.run(t, handover, 1000))
		assert.EqualValues(t, writes-n, proxy.writes.Load(), "writes after a kill at %d", n)
		require.Equal(t, want, m.stateOf(t, m.before), "after a kill at write %d", n)
	}

	m.home.edit(t, "app/precast.yaml", "egress: {", "statusWriter: {enabled: false}, egress: {")
	gateway := namedAmong(m.render(t), "billing")
	m.Apply(t, streamOf(t, gateway), "--force-conflicts")
	m.checkChildrenAreAsIfNew(t, gateway)
}

// stateOf returns objects as they are now, without what counts the writes or tells their time.
func (m *migration) stateOf(t *testing.T, objects manifestList) map[string]map[string]any {
	t.Helper()
	state := map[string]map[string]any{}
	for _, o := range objects {
		o = m.current(t, o)
		managers := o.GetManagedFields()
		for i := range managers {
			managers[i].Time = nil
		}
		slices.SortFunc(managers, func(a, b metav1.ManagedFieldsEntry) int {
			return slices.Compare([]string{a.Manager, a.Subresource}, []string{b.Manager, b.Subresource})
		})
		o.SetManagedFields(managers)
		o.SetResourceVersion("")
		o.SetGeneration(0)
		state[labelOf(o)] = o.Object
	}
	return state
}

// reset undoes a handover.
func (m *migration) reset(t *testing.T) {
	t.Helper()
	for _, old := range m.before {
		// The first write makes its own manager the owner of what it changes, and the second corrects that.
		for o, pass := m.current(t, old), 0; pass < 2 && o.GetResourceVersion() != old.GetResourceVersion(); pass++ {
			version := o.GetResourceVersion()
			o = old.DeepCopy()
			o.SetResourceVersion(version)
			if len(old.GetManagedFields()) == 0 {
				o.Object["metadata"].(map[string]any)["managedFields"] = []any{map[string]any{}}
			}
			require.NoError(t, m.Client.Update(t.Context(), o, client.FieldOwner(operatortest.Manager)))
		}
	}
}

// killingProxy stands before an API server, and holds back the answer to one write while its client is killed.
type killingProxy struct {
	kubeconfig   string
	writes, last atomic.Int32
	reached      chan struct{}
	// meanwhile, unless nil, is called while a command runs.
	meanwhile func(*harness.Process)
}

func startKillingProxy(t *testing.T, c *harness.Cluster) *killingProxy {
	t.Helper()
	p := &killingProxy{kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), reached: make(chan struct{}, 1)}
	target, err := url.Parse(c.Config.Host)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(c.Config)
	require.NoError(t, err)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.ModifyResponse = func(response *http.Response) error {
		stored := response.Request.Method != http.MethodGet && response.StatusCode < http.StatusMultipleChoices
		if !stored || p.writes.Add(1) != p.last.Load() {
			return nil
		}
		p.reached <- struct{}{}
		<-response.Request.Context().Done()
		return errors.New("the client was killed")
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	kubeconfig := `{current-context: proxy, contexts: [{name: proxy, context: {cluster: proxy}}],
  clusters: [{name: proxy, cluster: {server: "` + server.URL + `"}}]}`
	require.NoError(t, os.WriteFile(p.kubeconfig, []byte(kubeconfig), 0o600))
	return p
}

// run kills a command once the server has stored its nth write. One that ends sooner must succeed.
func (p *killingProxy) run(t *testing.T, command harness.Command, n int) (killed bool) {
	t.Helper()
	p.writes.Store(0)
	p.last.Store(int32(n))
	command.Env = []string{"KUBECONFIG=" + p.kubeconfig}
	process := command.Start(t)
	harness.WaitFor(t, "the command to write or end", func() bool {
		if p.meanwhile != nil {
			p.meanwhile(process)
		}
		return len(p.reached) > 0 || process.Exited()
	})
	if len(p.reached) == 0 {
		require.Zero(t, process.Wait(t), process.Log())
		return false
	}
	<-p.reached
	process.Kill()
	return true
}

// resumeAfterEachWrite has a command get through its work, although no run outlives its first write.
func (p *killingProxy) resumeAfterEachWrite(t *testing.T, command harness.Command) {
	t.Helper()
	runs := 0
	for ; p.run(t, command, 1); runs++ {
		require.Less(t, runs, 200, "it makes the same write again and again")
	}
	assert.Greater(t, runs, 10)
}
