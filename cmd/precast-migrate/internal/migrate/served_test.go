package migrate

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/testing/operatortest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

// acceptAsTold passes each flag that the last command's cures name.
func (w *world) acceptAsTold() {
	for _, match := range regexp.MustCompile(`--accept (\S+)\.\n`).FindAllStringSubmatch(w.out.String(), -1) {
		w.Scope.Accepted = append(w.Scope.Accepted, match[1])
	}
}

func TestTheFlagThatABlockerNamesAcceptsIt(t *testing.T) {
	for name, cause := range servedChanges {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			says := cause(w)
			w.must(w.backup)
			w.Scope.Accepted = []string{"OnionService/other/site"}
			w.blocked(w.handover, says)
			w.acceptAsTold()
			w.move()
			w.must(w.verify)
			assert.Contains(t, w.out.String(), "accepted: ")
		})
	}
}

func TestNoFlagPublishesAPrivateService(t *testing.T) {
	t.Parallel()
	w := newMovedWorld(t)
	w.write(intranet, "{authorizedClients: [{name: alice, key: publicKey}]}")
	w.deployAll()
	w.Scope.Accepted = []string{"OnionService/shop/intranet"}
	w.blocked(w.rollback, "would admit anyone")

	w.edit(alice, func(o *object) { o.set(encoded(clientPrefix+string(o.entry("publicKey"))), "data", "publicKey") })
	w.Scope.Accepted = nil
	w.must(w.rollback)
}

func TestTheOperatorsCopyIsNoPlaceForAClient(t *testing.T) {
	t.Parallel()
	w := newMovedWorld(t)
	w.write(intranet, "{authorizedClients: [{name: intranet-tor-auth, key: client-0.auth}]}")
	w.blocked(w.plan, "it lists Secret shop/intranet-tor-auth, which cleanup and rollback delete")
	w.deployAll()
	w.blocked(w.rollback, "would admit anyone")
}

func TestRollbackKeepsAServicePrivateThatOnlyTheBackupKnowsOf(t *testing.T) {
	t.Parallel()
	w := newHandedOverWorld(t)
	w.edit(intranet, func(o *object) { o.remove("spec", "authorizedClients") })
	w.delete(secretKind.id("shop", "intranet-tor-auth"))
	w.blocked(w.rollback, "would admit anyone")
}

func TestRollbackChecksTheClientsOfAServiceWithoutAPod(t *testing.T) {
	t.Parallel()
	w := newMovedWorld(t)
	w.must(w.rollback)
	w.delete(alice)
	w.blocked(w.rollback, "would admit anyone")
}

// What the real operators made of an input must be what precast makes of it, but for their known faults.
func TestWhatChangesInTheRecordedCases(t *testing.T) {
	differences := map[string][]string{
		"onion/authorized-clients-bare-key":    {"it gains the client erin"},
		"onion/authorized-clients-missing":     {"it gains the client grace"},
		"onion/authorized-clients-one-missing": {"it gains the client grace"},
		"egress/ip-override-udp": {
			"the target of its port 514/UDP changes from syslog.example.com to 192.0.2.20",
		},
		"onion/named-backend-port": {"the target of its port 80 changes from web:0 to web:8080"},
	}
	root := rendertest.Recordings(t)
	inputs, err := filepath.Glob(filepath.Join(root, "*", "*", "input.yaml"))
	require.NoError(t, err)
	compared := 0
	for _, input := range inputs {
		name, _ := filepath.Rel(root, filepath.Dir(input))
		changes, found := changesInRecording(t, filepath.Dir(input))
		if found {
			compared++
			assert.Equal(t, differences[name], changes, name)
		}
	}
	assert.Greater(t, compared, 40)
}

// changesInRecording finds nothing if either side refuses the input.
func changesInRecording(t *testing.T, dir string) (changes []string, found bool) {
	t.Helper()
	w := newEmptyWorld(t)
	live := objects{}
	for _, file := range []string{"input.yaml", "recorded.yaml"} {
		text, err := os.ReadFile(filepath.Join(dir, file))
		require.NoError(t, err)
		for _, o := range operatortest.Parse(t, string(text)) {
			live.add(fromFields(o.Object).clone())
			if file == "input.yaml" {
				w.manifests.add(fromFields(o.Object))
			}
		}
	}
	for _, o := range live {
		o.SetUID(types.UID(strings.ToLower(o.GetKind()) + o.GetName()))
		for _, owner := range o.items("metadata", "ownerReferences") {
			owner.set(strings.ToLower(owner.text("kind"))+owner.text("name"), "uid")
		}
	}
	for _, front := range w.manifests.sorted(balancedKind) {
		var backends []string
		for _, name := range live[front.id()].keys("status", "backends") {
			backends = append(backends, live[front.id()].text("status", "backends", name, "hostname"))
		}
		front.annotate(api.OnionAddressAnnotation, live[front.id()].text("status", "hostname"))
		front.annotate(api.BackendAddressesAnnotation, strings.Join(backends, ","))
	}
	w.prepare()
	rendered, err := w.render(t.Context(), krm.Describe)
	if err != nil {
		return nil, false
	}
	s := newSurvey(live, Scope{})
	s.compare(rendered)
	s.planFamilies()
	assert.NotContains(t, reasonsOf(s.Blockers), "NameTaken", dir)
	assert.NotContains(t, reasonsOf(s.Blockers), "MetadataLost", dir)
	for _, f := range s.families(torController, egressOperator) {
		found = found || len(f.rendered) > 0 && live[f.renderedDeployment().id()] != nil
		for _, change := range changesOf(f, f.rendered, view{live}, view{rendered, live}) {
			if change.Topic != registryChanges && change.Topic != metricsChange && change.Topic != placementChanges {
				changes = append(changes, change.Message.String())
			}
		}
	}
	return changes, found
}
