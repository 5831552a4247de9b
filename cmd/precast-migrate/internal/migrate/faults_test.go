package migrate

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/testing/operatortest"
	"github.com/precast-krm/precast/internal/testing/paramstest"
)

// These went wrong beside the real operators.

const bobsKey = "3YI3GOCTK3ZNBZRLUBHABHDUOTOSSXA5TRGTMKZ5KQRSQXRG6QLQ"

var resolver = gatewayKind.id("", "resolver")

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// write merges YAML into the spec in the manifests.
func (w *world) write(id krm.ID, spec string) {
	for name, value := range w.fields(spec) {
		w.manifests[id].set(value, "spec", name)
	}
}

// writeAndApply also does so in the cluster, where nothing answers it.
func (w *world) writeAndApply(id krm.ID, spec string) {
	w.write(id, spec)
	w.edit(id, func(o *object) { o.set(w.manifests[id].field("spec"), "spec") })
}

// addManifest adds an object to the cluster and to the manifests.
func (w *world) addManifest(text string) {
	o := w.add(text)[0]
	w.manifests[o.id()] = o
}

func (w *world) patch(kind, name, operation string) {
	w.settings["patches"] = "[{target: {kind: " + kind + ", name: " + name + "}, patch: '[" + operation + "]'}]"
}

func (w *world) operate(id krm.ID) { w.operators.Operate(w.T, &w.live(id).Unstructured) }

func (w *world) stored(k kind, id krm.ID) *object {
	return &object{*w.operators.Get(w.T, operatortest.Stub(k.GroupVersion().String(), k.Kind, id.Namespace, id.Name))}
}

func (w *world) editStored(k kind, id krm.ID, do func(*object)) {
	o := w.stored(k, id)
	do(o)
	require.NoError(w, w.fake.Tracker().Update(k.resource(), &o.Unstructured, id.Namespace))
}

const (
	toWeb    = "backend: {service: {name: web, port: {number: 8080}}}"
	twoRules = "{rules: [{port: {number: 80}, " + toWeb + "}, {port: {number: 81}, " + toWeb + "}]}"
)

// servedChanges are edits that an operator never carried out, and manifests that differ from the cluster.
var servedChanges = map[string]func(w *world) (says string){
	"a swapped client": func(w *world) string {
		w.addManifest("{apiVersion: v1, kind: Secret, metadata: {name: bob, namespace: shop}, data: {publicKey: " +
			encoded(bobsKey) + "}}")
		w.writeAndApply(intranet, "{authorizedClients: [{name: bob}]}")
		return "OnionService shop/intranet: it loses the client intranet-tor-auth/client-0.auth"
	},
	"a client's new key": func(w *world) string {
		w.manifests[alice].set(w.fields("{publicKey: "+bobsKey+"}"), "stringData")
		return "OnionService shop/intranet: it gains the client alice"
	},
	"a client whom the operator never admitted": func(w *world) string {
		w.writeAndApply(site, "{authorizedClients: [{name: alice}]}")
		w.manifests[site].remove("metadata", "annotations", api.PrivateAnnotation)
		return "OnionService shop/site: it gains the client alice"
	},
	"a balanced service's template": func(w *world) string {
		w.manifests[serviceKind.id("shop", "web")].set(w.fields("{p: [{name: a, port: 8080}, {name: b, port: 9090}]}")["p"],
			"spec", "ports")
		w.writeAndApply(store,
			"{template: {spec: {rules: [{port: {number: 80}, backend: {service: {name: web, port: {number: 9090}}}}]}}}")
		return "OnionService shop/store-tor-obb-2: the target of its port 80 changes from web:8080 to web:9090"
	},
	"a Tor's port": func(w *world) string {
		w.writeAndApply(proxy, "{client: {socks: {port: 1080, address: [0.0.0.0]}}}")
		return "Tor shop/proxy: tor's socksport changes from 0.0.0.0:9050, :::9050 to 0.0.0.0:1080"
	},
	"a Tor's policy": func(w *world) string {
		w.writeAndApply(proxy, "{client: {socks: {policy: [accept 10.0.0.0/8]}}}")
		return "tor's policy for clients changes from anyone to accept 10.0.0.0/8, reject *"
	},
	"a Tor without its control port": func(w *world) string {
		w.write(proxy, "{control: {}}")
		return "tor's controlport changes from 0.0.0.0:9051, :::9051 to none"
	},
	"an override on a UDP port": func(w *world) string {
		w.writeAndApply(resolver, "{ipOverride: [192.0.2.1]}")
		w.operate(resolver)
		return "ExternalService resolver: the target of its port 53/UDP changes from resolver.example.com to 192.0.2.1"
	},
	"a gateway without its override": func(w *world) string {
		w.edit(billing, func(o *object) { o.set([]any{"192.0.2.1"}, "spec", "ipOverride") })
		w.operate(billing)
		return "its port 443/TCP changes from 192.0.2.1, billing.example.com to billing.example.com"
	},
	"a gateway for fewer namespaces": func(w *world) string {
		w.manifests[billing].annotate(api.AllowedNamespacesAnnotation, "shop")
		return "kubernetes.io/metadata.name in (shop)"
	},
	"a new hijack": func(w *world) string {
		w.write(resolver, "{hijackDns: true}")
		return "the name that it hijacks changes from none to resolver.example.com"
	},
	"another backend": func(w *world) string {
		w.write(site, "{rules: [{port: {number: 80}, backend: {service: {name: api, port: {number: 8080}}}}]}")
		return "OnionService shop/site: the target of its port 80 changes from web:8080 to api:8080"
	},
	"one rule fewer": func(w *world) string {
		w.edit(site, func(o *object) {
			o.set(w.fields(twoRules), "spec")
		})
		return "the target of its port 81 changes from web:8080 to none"
	},
	"a gateway that admits anyone": func(w *world) string {
		w.patch("NetworkPolicy", "billing", "{op: add, path: /spec/ingress/-, value: {}}")
		return "the set of pods that it admits changes from none to anyone"
	},
	"a policy that limits no client": func(w *world) string {
		w.patch("NetworkPolicy", "billing", "{op: replace, path: /spec/policyTypes, value: [Egress]}")
		return "the traffic that its NetworkPolicy limits changes from Ingress to Egress"
	},
	"a gateway's host alias": func(w *world) string {
		w.patch("Deployment", "billing",
			"{op: add, path: /spec/template/spec/hostAliases, value: [{ip: 192.0.2.1, hostnames: [billing.example.com]}]}")
		return "its pods' alias for billing.example.com changes from none to 192.0.2.1"
	},
	"a backend's host alias": func(w *world) string {
		w.write(site, "{template: {spec: {hostAliases: [{ip: 192.0.2.1, hostnames: [web]}]}}}")
		return "OnionService shop/site: its pods' alias for web changes from none to 192.0.2.1"
	},
	"a Tor that is opened to the outside": func(w *world) string {
		w.patch("Service", "proxy-tor-svc", "{op: add, path: /spec/type, value: LoadBalancer}")
		return "the exposure of its Service proxy-tor-svc changes from ClusterIP to LoadBalancer"
	},
	"a patch": func(w *world) string {
		w.patch("ConfigMap", "site-tor-config", `{op: replace, path: /data/torrc, value: "HiddenServicePort 80 db:5432"}`)
		return "the target of its port 80 changes from web:8080 to db:5432"
	},
}

func TestPlanBlocksEachChangeToWhatIsServed(t *testing.T) {
	for name, cause := range servedChanges {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.blocked(w.plan, cause(w))
		})
	}
}

func TestVerifyFindsAChangeThatCameAfterTheHandover(t *testing.T) {
	t.Parallel()
	w := newHandedOverWorld(t)
	says := servedChanges["a Tor's policy"](w)
	w.deployAll()
	w.blocked(w.verify, says)
}

func TestRollbackRefusesWhatTheOperatorWouldRunWrongly(t *testing.T) {
	for name, c := range map[string]struct {
		id         krm.ID
		spec, says string
	}{
		"a bare key under a named entry": {
			intranet, "{authorizedClients: [{name: alice, key: publicKey}]}", "would admit anyone",
		},
		"a backend in another namespace": {
			site, "{rules: [{port: {number: 80}, backend: {service: {name: web, namespace: blog, port: {number: 8080}}}}]}",
			"tor-controller has no field spec.rules[0].backend.service.namespace in its CRD",
		},
		"a backend's port by name": {
			site, "{rules: [{port: {number: 80}, backend: {service: {name: web, port: {name: http}}}}]}",
			"the target of its port 80 changes from web:8080 to web:0",
		},
		"a backend that does not exist": {
			site, "{rules: [{port: {number: 80}, backend: {service: {name: api, port: {number: 8080}}}}]}",
			"needs spec.rules[0] to give the number of a port of a Service",
		},
		"rules without names": {
			site, twoRules, "needs spec.rules[1].port.name",
		},
		"a pod's labels":         {site, "{template: {metadata: {labels: {a: b}}}}", "spec.template.metadata.labels"},
		"a container called tor": {proxy, "{template: {spec: {containers: [{name: tor}]}}}", "cannot merge tor"},
		"a policy with no end": {
			proxy, "{client: {socks: {policy: [accept 10.0.0.0/8]}}}", "changes from accept 10.0.0.0/8, reject * to anyone",
		},
		"two flags":           {proxy, "{client: {socks: {flags: [IsolateDestAddr, IsolateDestPort]}}}", "socks.flags"},
		"no replicas":         {proxy, "{replicas: 0}", "takes spec.replicas: 0 for 1"},
		"an override for UDP": {resolver, "{ipOverride: [192.0.2.1]}", "egress-operator ignores spec.ipOverride for UDP"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newMovedWorld(t)
			w.write(c.id, c.spec)
			w.deployAll()
			w.must(w.backup)
			w.blocked(w.rollback, c.says)
		})
	}
}

func TestRollbackRefusesToLoseWhatOnlyPrecastDoes(t *testing.T) {
	const alias = "{op: add, path: /spec/template/spec/hostAliases, value: [{ip: 192.0.2.1, hostnames: [web]}]}"
	patch := func(kind, name, operation string) func(*world) {
		return func(w *world) { w.patch(kind, name, operation) }
	}
	for says, cause := range map[string]func(*world){
		"in (shop) to egress.monzo.com/allowed-billing=true in the namespaces: any": func(w *world) {
			w.manifests[billing].annotate(api.AllowedNamespacesAnnotation, "shop")
		},
		"in the namespaces: team=a to egress.monzo.com/allowed-billing=true in the namespaces: any": patch("NetworkPolicy",
			"billing", "{op: add, path: /spec/ingress/0/from/0/namespaceSelector/matchLabels, value: {team: a}}"),
		"its pods' nodeSelector changes from pool=edge to none": func(w *world) {
			w.settings["egress"] = "{nodeSelector: {pool: edge}}"
		},
		"its pods' tolerations changes from edge= to none": func(w *world) {
			w.settings["egress"] = "{tolerations: [{key: edge, operator: Exists}]}"
		},
		"would make a NetworkPolicy for it": func(w *world) {
			w.settings["patches"] = "[{patch: '{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, " +
				"metadata: {name: billing}, $patch: delete}'}]"
			w.delete(policyKind.id(api.DefaultGatewayNamespace, "billing"))
		},
		"billing changes from NodePort to ClusterIP": patch("Service", "billing",
			"{op: add, path: /spec/type, value: NodePort}"),
		"ports changes from 443/TCP, 9901/TCP to 443/TCP": patch("Service", "billing",
			"{op: add, path: /spec/ports/-, value: {name: stats, port: 9901}}"),
		"billing: its pods' alias for web changes from 192.0.2.1 to none": patch("Deployment", "billing", alias),
		"site: its pods' alias for web changes from 192.0.2.1 to none":    patch("Deployment", "site-tor-daemon", alias),
		"store: its pods' alias for web changes from 192.0.2.1 to none":   patch("Deployment", "store-tor-daemon", alias),
		"egress-operator would drop what a patch does to its config": patch("ConfigMap", "billing",
			"{op: replace, path: /data/envoy.yaml, value: other}"),
		"tor-controller would drop what a patch does to its config": patch("ConfigMap", "proxy-tor-config",
			"{op: replace, path: /data/torrc, value: ExitNodes 192.0.2.1}"),
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			w := newMovedWorld(t)
			cause(w)
			w.deployAll()
			w.blocked(w.rollback, says)
			w.acceptAsTold()
			w.must(w.rollback)
		})
	}
}

func TestRollbackTakesWhatTheOperatorDoesToo(t *testing.T) {
	for _, afterCleanup := range []bool{false, true} {
		t.Run(fmt.Sprint("after a cleanup: ", afterCleanup), func(t *testing.T) {
			t.Parallel()
			w := newMovedWorld(t)
			w.add(`{apiVersion: v1, kind: ConfigMap, metadata: {name: pool, namespace: egress-operator-system},
  data: {NODE_SELECTOR_KEY: pool, NODE_SELECTOR_VALUE: edge, TAINT_TOLERATION_KEY: only, TAINT_TOLERATION_VALUE: us}}`)
			w.edit(egressDeployment, func(o *object) {
				for _, container := range containersOf(o) {
					container.set([]any{w.fields("{configMapRef: {name: pool}}")}, "envFrom")
				}
			})
			w.must(w.backup)
			if afterCleanup {
				w.must(w.cleanup)
			}
			w.blocked(w.rollback, "its pods' nodeSelector changes from none to pool=edge")

			w.settings["egress"] = "{nodeSelector: {pool: edge}, tolerations: [{key: only, value: us}]}"
			const aliases = "{spec: {hostAliases: [{ip: 192.0.2.1, hostnames: [web]}]}}"
			w.write(site, "{template: "+aliases+"}")
			w.write(store, "{balancerTemplate: "+aliases+"}")
			w.deployAll()
			w.must(w.rollback)
		})
	}
}

func TestRollbackEndsWhenTheWorkloadsAreBack(t *testing.T) {
	t.Parallel()
	w := newMovedWorld(t)
	rollback := func() error { return w.Rollback(t.Context()) }
	settle := func() {
		for _, d := range w.look().live.sorted(deploymentKind) {
			w.edit(d.id(), func(o *object) {
				n := replicasOf(o)
				o.set(map[string]any{"replicas": n, "updatedReplicas": n, "availableReplicas": n}, "status")
			})
		}
	}
	require.Error(t, w.run(rollback))
	settle()
	require.ErrorContains(t, w.run(rollback), "Deployment shop/store-tor-daemon to be back")
	for _, id := range []krm.ID{site, intranet, store, proxy, resolver} {
		w.operate(id)
	}
	settle()
	require.ErrorContains(t, w.run(rollback), "Deployment egress-operator-system/billing to be back")
	w.operate(billing)
	w.must(rollback)
}

func TestTheGatewaysNamespaceGetsItsLabelsBack(t *testing.T) {
	t.Parallel()
	w, id := newWorld(t), namespaceKind.id("", api.DefaultGatewayNamespace)
	before := w.stored(namespaceKind, id).GetLabels()
	w.move()
	w.editStored(namespaceKind, id, func(o *object) { o.SetLabels(nil) })
	w.blocked(w.verify, "Namespace egress-operator-system: it has lost the label control-plane, name")
	w.must(w.rollback)
	assert.Equal(t, before, w.stored(namespaceKind, id).GetLabels())
}

func TestAReplacedFrontKeyIsNeverPinned(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	served := w.live(store).text("status", "hostname")
	w.delete(secretKind.id("shop", "store-tor-secret"))
	w.operate(store)
	replaced := w.live(store).text("status", "hostname")
	require.NotEqual(t, served, replaced)

	says := "OnionBalancedService shop/store: it serves " + served + ", but the key in Secret shop/store-tor-secret"
	w.blocked(w.plan, says)
	w.blocked(w.backup, says)
	w.export()
	assert.NotContains(t, w.out.String(), replaced)
}

func TestTheServedKeyIsFoundByItsAddress(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	served := w.live(siteKey).field("data")
	w.move()
	w.edit(site, func(o *object) { o.set(keyPlaceOf(o).address(w.look().live), "status", "hostname") })
	w.edit(siteKey, func(o *object) {
		for entry, value := range onionkey.Generate().Entries() {
			o.set(encoded(string(value)), "data", entry)
		}
	})
	file := filepath.Join(w.BackupDir, siteKeyFile)
	w.blocked(w.backup, "Its key is in "+file)
	require.Contains(t, w.savedFiles(), "keys/secret_shop_site-tor-secret@2.saved")
	assert.Contains(t, w.savedFiles()[siteKeyFile], w.live(site).text("status", "hostname"))
	w.blocked(w.rollback, "is not the key that it serves, which is in "+file)

	w.delete(siteKey)
	w.must(w.rollback)
	assert.Equal(t, served, w.live(siteKey).field("data"))
}

func TestEachCommandNamesTheChildrenOfADeletedParent(t *testing.T) {
	t.Parallel()
	w := newHandedOverWorld(t)
	w.delete(site, billing)
	delete(w.manifests, site)
	delete(w.manifests, billing)
	w.deployAll()
	for _, step := range []func() error{w.plan, w.verify, w.cleanup, w.rollback} {
		w.blocked(step, "`kubectl delete -n egress-operator-system configmap/billing deployment/billing "+
			"networkpolicy/billing service/billing`")
		assert.Contains(t, w.out.String(), "deployment/site-tor-daemon")
		assert.NotContains(t, w.out.String(), "secret/site-tor-secret")
	}

	s := w.look()
	for _, child := range append(s.byParent[site].children, s.byParent[billing].children...) {
		w.delete(child.id())
	}
	w.must(w.verify)
	w.must(w.cleanup)
	w.must(w.rollback)
	assert.Nil(t, w.live(site))
}

func TestRollbackGivesHelmItsFieldsBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, id := range []krm.ID{torDeployment, torKind.crd()} {
		w.edit(id, func(o *object) { o.annotate("meta.helm.sh/release-name", "tor-controller") })
	}
	w.move()
	w.must(w.cleanup)
	w.delete(torKind.crd())
	w.must(w.rollback)
	for _, id := range []krm.ID{torDeployment, torKind.crd()} {
		managers := w.live(id).GetManagedFields()
		require.Len(t, managers, 1)
		assert.Equal(t, "helm", managers[0].Manager)
		assert.Equal(t, metav1.ManagedFieldsOperationApply, managers[0].Operation)
	}
}

func TestOneOperatorsWayBackRestoresEveryCRD(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Scope.Only = []string{"egress-operator"}
	w.manifests = objects{billing: w.manifests[billing], resolver: w.manifests[resolver]}
	before := w.live(onionKind.crd()).field("spec")
	w.move()
	w.edit(onionKind.crd(), func(o *object) { o.set([]any{}, "spec", "versions") })
	w.must(w.backup)
	w.must(w.rollback)
	assert.Equal(t, before, w.live(onionKind.crd()).field("spec"))
}

func TestRollbackAfterAnUninstallWaitsForTheCRD(t *testing.T) {
	t.Parallel()
	w := newHandedOverWorld(t)
	w.delete(site, intranet, onionKind.crd(), torDeployment, secretKind.id("shop", "intranet-tor-auth"))
	early := 2
	w.fake.PrependReactor("create", "onionservices", func(clienttesting.Action) (bool, runtime.Object, error) {
		early--
		return early >= 0, nil, apierrors.NewNotFound(onionKind.resource().GroupResource(), "")
	})
	w.must(w.rollback)
	assert.True(t, metav1.IsControlledBy(w.live(siteDaemon), w.live(site)))
	assert.Len(t, listedClients(w.live(intranet)), 1)
}

func TestPlanReadsParametersWhenItCan(t *testing.T) {
	paramstest.Start(t) // It has no parameter.
	w := newWorld(t)
	w.delete(mail)
	delete(w.manifests, mail)
	w.settings["ssm"] = "{region: eu-west-1}"
	require.ErrorContains(t, w.run(w.plan), "the manifests do not render")
	assert.Contains(t, w.log.String(), "/shop/database does not exist")

	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"} {
		require.NoError(t, os.Unsetenv(name))
	}
	w.must(w.plan)
	assert.Contains(t, w.out.String(), "note: AWS: no parameter was read")
}

func TestAMirrorIsNotDroppedInSilence(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.must(w.plan)
	assert.Contains(t, w.out.String(), "the registry of its images changes from example.com to containers.torproject.org")
	assert.Len(t, regexp.MustCompile("set onion.image").FindAllString(w.out.String(), -1), 1)
}

func TestTheCureForARestartedOperatorWorks(t *testing.T) {
	t.Parallel()
	w := newMovedWorld(t)
	w.edit(egressDeployment, func(o *object) { o.set(int64(1), "spec", "replicas") })
	w.edit(billingPods, func(o *object) {
		o.SetManagedFields([]metav1.ManagedFieldsEntry{{
			Manager: operatortest.Manager, Operation: metav1.ManagedFieldsOperationUpdate,
			FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(`{"f:spec": {"f:template": {}}}`),
		}})
	})
	w.blocked(w.verify, "Run `precast-migrate backup` and `handover`, and deploy again")
	w.must(w.backup)
	w.must(w.handover)
	w.blocked(w.cleanup, "Deployment egress-operator-system/billing: its old fields were given to")
	w.deployAll()
	w.must(w.cleanup)
}

func TestExportNamesTheEntriesThatItLeavesOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.edit(mail, func(o *object) {
		o.set(encoded("a-literal-value"), "data", "relay")
		o.SetManagedFields([]metav1.ManagedFieldsEntry{
			{Manager: "aws-ssm", FieldsV1: metav1.NewFieldsV1(`{"f:data": {"f:user": {}, "f:password": {}}}`)},
			{Manager: "kubectl", FieldsV1: metav1.NewFieldsV1(`{"f:data": {"f:relay": {}}}`)},
		})
	})
	w.export()
	assert.Contains(t, w.log.String(), "note: Secret shop/mail: the entry relay is not aws-ssm's, and is left out")
}

func TestPlanShowsTheRendersWarnings(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	delete(w.manifests, serviceKind.id("shop", "web"))
	w.must(w.plan)
	assert.Contains(t, w.log.String(), "warning: OnionService shop/site")
}

func TestCleanupSaysOnlyWhatItDid(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.blocked(w.cleanup, "it still runs")
	assert.NotContains(t, w.out.String(), "Revoke")
	w.move()
	w.Scope.Only = []string{"aws-ssm"}
	w.must(w.cleanup)
	assert.Contains(t, w.out.String(), "Revoke")
	assert.Contains(t, w.out.String(), "Removed aws-ssm.")
}

func TestARolledSecretMovesThereAndBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.settings["sealing"] = "{certificateFile: cert.pem, seed: " + operatortest.Seed + "}"
	w.manifests[database].annotate(api.RollAnnotation, "true")
	w.addManifest(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop},
  spec: {template: {spec: {containers: [{name: web, image: web, envFrom: [{secretRef: {name: database}}]}]}}}}`)
	w.move()
	require.Len(t, w.look().byParent[database].children, 2)
	w.must(w.verify)
	w.must(w.rollback)
	assert.NotContains(t, w.out.String(), "does not take it back")
	assert.False(t, isUnsealed(w.live(database)))
}
