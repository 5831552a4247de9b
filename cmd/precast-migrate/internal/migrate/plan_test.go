package migrate

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/onionkey"
)

var otherAddress = string(onionkey.Generate().Address())

func TestPlanSaysWhatStaysAndWhatRolls(t *testing.T) {
	w := newWorld(t)
	w.fake.ClearActions()
	w.must(w.plan)
	for _, action := range w.fake.Actions() {
		assert.Contains(t, []string{"get", "list"}, action.GetVerb())
	}
	ip := func(name string) string { return w.live(serviceKind.id("shop", name)).text("spec", "clusterIP") }
	for _, text := range []string{
		"tor-controller: Deployment tor-controller/tor-controller, 2 replicas\n",
		"egress-operator: Deployment egress-operator-system/egress-operator-controller-manager, 1 replica\n",
		"aws-ssm: Deployment kube-system/aws-ssm, 1 replica\n",
		`OnionService shop/site [operator]
  address   ` + w.live(site).text("status", "hostname") + `
  stays     Secret site-tor-secret (the key), Role site-tor-role, RoleBinding site-tor-role, ` +
			"Service site-tor-metrics-svc (" + ip("site-tor-metrics-svc") + "), Service site-tor-svc (" + ip("site-tor-svc") +
			`), ServiceAccount site-tor-sa
  rolls     Deployment site-tor-daemon
  adds      ConfigMap site-tor-config
  changes   who may read its metrics at 0.0.0.0:9035 changes from anyone to accept 127.0.0.1, reject *
  changes   the registry of its images changes from example.com to containers.torproject.org
  downtime  from the old pod's end until the new tor has published the address
`,
		"Service billing (" + w.live(billingService).text("spec", "clusterIP") + ", hijacked)",
		"Secret shop/mail [operator]\n  stays     Secret mail (updated in place)\n  adds      SealedSecret mail\n",
		"downtime  up to 15 minutes",
		"No blocker among 10 parents.\n",
	} {
		assert.Contains(t, w.out.String(), text)
	}
}

func TestPlanFollowsTheStages(t *testing.T) {
	w := newWorld(t)
	assertStage := func(want stage) {
		p, err := w.planAsJSON()
		require.NoError(t, err)
		require.Len(t, p.Parents, 10)
		for _, parent := range p.Parents {
			assert.Equal(t, want, parent.Stage, parent.Name)
		}
	}
	assertStage(stageOperator)
	w.must(w.backup)
	w.must(w.handover)
	assertStage(stageHandedOver)
	w.move()
	assertStage(stagePrecast)
}

func TestEachBlocker(t *testing.T) {
	for name, c := range map[string]struct {
		reason string
		// cause returns a part of what the plan must say.
		cause func(w *world) string
	}{
		"a missing pin": {"PinMissing", func(w *world) string {
			w.manifests[site].SetAnnotations(nil)
			return "Give it the annotation precast.dev/onion-address: " + w.live(site).text("status", "hostname")
		}},
		"a wrong pin": {"PinWrong", func(w *world) string {
			w.manifests[site].annotate(api.OnionAddressAnnotation, otherAddress)
			return "but the manifests pin " + otherAddress
		}},
		"a wrong pin of a backend": {"PinWrong", func(w *world) string {
			right := w.manifests[store].annotation(api.BackendAddressesAnnotation)
			w.manifests[store].annotate(api.BackendAddressesAnnotation, right[:len(otherAddress)+1]+otherAddress)
			return "Give OnionBalancedService shop/store the annotation precast.dev/backend-addresses: " + right
		}},
		"another entry for the key": {"KeyWrong", func(w *world) string {
			w.manifests[site].set("publicKeyFile", "spec", "privateKeySecret", "key")
			return "would mount the entry publicKeyFile of Secret shop/site-tor-secret"
		}},
		"a key that is not the one served": {"KeyUnusable", func(w *world) string {
			w.edit(site, func(o *object) { o.set(otherAddress, "status", "hostname") })
			return "it serves " + otherAddress + ", but the key in Secret shop/site-tor-secret is for"
		}},
		"a damaged key": {"KeyUnusable", func(w *world) string {
			w.edit(siteKey, func(o *object) { o.set("bm90LWEta2V5LWF0LWFsbA==", "data", onionkey.KeyFileEntry) })
			return "does not start with tor's key header"
		}},
		"clients that only the operator remembers": {"WouldBecomePublic", func(w *world) string {
			w.manifests[intranet].remove("spec", "authorizedClients")
			w.manifests[intranet].annotate(api.PrivateAnnotation, "false")
			return "To publish it, delete Secret shop/intranet-tor-auth"
		}},
		"a missing client": {"ClientMissing", func(w *world) string {
			delete(w.manifests, alice)
			w.delete(alice)
			return "in the entry authKey or publicKey of Secret shop/alice"
		}},
		"a client without its entry": {"ClientMissing", func(w *world) string {
			delete(w.manifests, alice)
			w.edit(alice, func(o *object) { o.remove("data") })
			return "in the entry authKey or publicKey of Secret shop/alice"
		}},
		"a missing control password": {"MountMissing", func(w *world) string {
			w.delete(secretKind.id("shop", "proxy-tor-secret"))
			return "Tor shop/proxy: the new pod needs Secret shop/proxy-tor-secret"
		}},
		"an entry that something else added": {"EntryLost", func(w *world) string {
			w.edit(database, func(o *object) { o.set("eA==", "data", "added") })
			return "Secret shop/database: it would lose the entry added\n"
		}},
		"an entry whose parameter is gone": {"EntryLost", func(w *world) string {
			w.edit(mail, func(o *object) { o.set("eA==", "data", "relay") })
			return "Secret shop/mail: it would lose the entry relay\n"
		}},
		"a gateway that was never in Git": {"NotInManifests", func(w *world) string {
			delete(w.manifests, billing)
			return "ExternalService billing: it is in the cluster, but the manifests render nothing for it"
		}},
		"a Secret that was never in Git": {"NotInManifests", func(w *world) string {
			delete(w.manifests, database)
			return "Secret shop/database: it is in the cluster"
		}},
		"a backend too many": {"NotInManifests", func(w *world) string {
			w.manifests[store].set(int64(1), "spec", "backends")
			first := w.manifests[store].annotation(api.BackendAddressesAnnotation)[:len(otherAddress)]
			w.manifests[store].annotate(api.BackendAddressesAnnotation, first)
			return "It is a backend of OnionBalancedService shop/store"
		}},
		"another selector": {"ImmutableField", func(w *world) string {
			w.edit(siteDaemon, func(o *object) { o.set("old", "spec", "selector", "matchLabels", "app") })
			return "Deployment shop/site-tor-daemon: its selector cannot change"
		}},
		"another roleRef": {"ImmutableField", func(w *world) string {
			w.edit(bindingKind.id("shop", "site-tor-role"), func(o *object) { o.set("old", "roleRef", "name") })
			return "its roleRef cannot change"
		}},
		"another type of Secret": {"ImmutableField", func(w *world) string {
			w.manifests[database].set("example.com/password", "type")
			return "its type cannot change from Opaque to example.com/password"
		}},
		"an immutable Secret": {"ImmutableField", func(w *world) string {
			w.edit(mail, func(o *object) { o.set(true, "immutable"); o.remove("data", "user") })
			return "cannot gain the entry user"
		}},
		"another namespace for the gateways": {"ChildNotRendered", func(w *world) string {
			w.settings["egress"] = "{namespace: gateways}"
			return "Leave the setting egress.namespace alone"
		}},
		"a lost port": {"TrafficChanges", func(w *world) string {
			w.manifests[gatewayKind.id("", "resolver")].set(w.fields("{p: [{port: 53}]}")["p"], "spec", "ports")
			return "the target of its port 53/UDP changes from resolver.example.com to none"
		}},
		"another host": {"TrafficChanges", func(w *world) string {
			w.manifests[billing].set("pay.example.com", "spec", "dnsName")
			return "its port 443/TCP changes from billing.example.com to pay.example.com"
		}},
		"a lost hijack": {"TrafficChanges", func(w *world) string {
			w.manifests[billing].remove("spec", "hijackDns")
			return "the name that it hijacks changes from billing.example.com to none"
		}},
		"a lost node selector": {"PlacementChanges", func(w *world) string {
			w.edit(billingPods, func(o *object) { o.set("edge", "spec", "template", "spec", "nodeSelector", "pool") })
			return "its pods' nodeSelector changes from pool=edge to none"
		}},
		"a label that something else added": {"MetadataLost", func(w *world) string {
			w.edit(database, func(o *object) { o.SetLabels(map[string]string{"team": "shop"}) })
			return "it would lose the labels team\n  Add them to the manifests, or pass --accept Secret/shop/database."
		}},
		"an object with a child's name": {"NameTaken", func(w *world) string {
			w.add("{apiVersion: v1, kind: ConfigMap, metadata: {name: site-tor-config, namespace: shop}}")
			return "or pass --accept ConfigMap/shop/site-tor-config."
		}},
		"a Secret in a chart": {"HeldByHelm", func(w *world) string {
			w.edit(database, func(o *object) { o.annotate("meta.helm.sh/release-name", "shop") })
			return "the Helm release shop would delete it"
		}},
		"a Secret that was never aws-ssm's": {"SecretNotManaged", func(w *world) string {
			w.edit(database, func(o *object) { o.SetAnnotations(nil) })
			return "Sealed Secrets would refuse to fill it"
		}},
		"no Sealed Secrets": {"KindNotServed", func(w *world) string {
			w.fake.PrependReactor("list", "sealedsecrets", func(clienttesting.Action) (bool, runtime.Object, error) {
				return true, nil, apierrors.NewNotFound(sealedKind.resource().GroupResource(), "")
			})
			return "it renders a SealedSecret, and the cluster has no such kind"
		}},
		"an operator under another name": {"OperatorNotFound", func(w *world) string {
			w.delete(egressDeployment)
			return "Pass --operator egress-operator=NAMESPACE/DEPLOYMENT"
		}},
		"an operator that would go on running": {"OperatorLeftOut", func(w *world) string {
			w.Scope.Only = []string{"tor-controller", "aws-ssm"}
			return "egress-operator: the manifests expand its ExternalService billing, but --only leaves it running"
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			says := c.cause(w)
			p, err := w.planAsJSON()
			require.ErrorIs(t, err, ErrBlocked)
			want := []string{c.reason}
			if c.reason == "ClientMissing" || c.reason == "WouldBecomePublic" {
				want = append(want, "TrafficChanges") // It loses that client.
			}
			assert.ElementsMatch(t, want, slices.Compact(reasonsOf(p.Blockers)), textOf(p.Blockers))
			assert.Contains(t, textOf(p.Blockers), says)
			assert.NotEmpty(t, p.Blockers[0].Cure)
		})
	}
}

func TestWhatIsNoBlocker(t *testing.T) {
	for name, cause := range map[string]func(w *world) (note string){
		"no status writer": func(w *world) string {
			w.settings["statusWriter"] = "{enabled: false}"
			return "egress-operator-public-egress: it lets the gateways out"
		},
		"one operator of three": func(w *world) string {
			w.Scope.Only = []string{"egress-operator"}
			w.manifests = objects{billing: w.manifests[billing]}
			w.delete(gatewayKind.id("", "resolver"))
			return ""
		},
		"an operator that is gone": func(w *world) string {
			w.delete(ssmDeployment)
			w.Scope.Deployments = map[string]string{"aws-ssm": Gone}
			return ""
		},
		"a Secret outside aws-ssm's selector": func(w *world) string {
			w.edit(ssmDeployment, func(o *object) { containersOf(o)[0].set([]any{"-label-selector", "team=shop"}, "args") })
			delete(w.manifests, database)
			return ""
		},
		"a deploy tool": func(w *world) string {
			w.edit(torDeployment, func(o *object) { o.annotate("argocd.argoproj.io/tracking-id", "tor:apps/Deployment:a/b") })
			return "Argo CD's app tor: a sync would start an operator again"
		},
		"a gateway with an operator's name": func(w *world) string {
			added := w.add(`{apiVersion: egress.monzo.com/v1, kind: ExternalService,
  metadata: {name: aws-ssm-controller-manager}, spec: {dnsName: ssm.example.com, ports: [{port: 443}]}}`)[0]
			w.manifests[added.id()] = added
			assert.Len(w, w.look().deployments[awsSSM], 1)
			return ""
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			note := cause(w)
			p, err := w.planAsJSON()
			require.NoError(t, err, textOf(p.Blockers))
			assert.Contains(t, textOf(p.Notes), note)
		})
	}
}

func TestPlanNeedsNoParametersUnlessTheyNameEntries(t *testing.T) {
	w := newWorld(t)
	w.settings["ssm"] = "{offline: true}"
	require.ErrorContains(t, w.run(w.plan), "the manifests do not render")

	w.delete(mail)
	w.must(w.plan)
	assert.Contains(t, w.out.String(), "no parameter was read")
}

func TestManifestsThatDoNotRenderAreSentToExport(t *testing.T) {
	w := newWorld(t)
	w.manifests[store].SetAnnotations(nil)
	require.ErrorContains(t, w.run(w.plan), "`precast-migrate export` prints the annotations")
}

func TestPlanListsEachKindOnce(t *testing.T) {
	w := newWorld(t)
	for i := range 20 {
		added := w.add(fmt.Sprintf(`{apiVersion: egress.monzo.com/v1, kind: ExternalService,
  metadata: {name: host-%d}, spec: {dnsName: example.com, ports: [{port: 443}]}}`, i))[0]
		w.manifests[added.id()] = added
	}
	w.prepare()
	w.fake.ClearActions()
	require.NoError(t, w.plan())

	requests := map[string]int{}
	for _, action := range w.fake.Actions() {
		requests[action.GetVerb()+" "+action.GetResource().Resource]++
	}
	want := map[string]int{"get customresourcedefinitions": 4, "get namespaces": 1}
	for _, k := range listedKinds {
		want["list "+k.resource().Resource] = 1
	}
	assert.Equal(t, want, requests)
}
