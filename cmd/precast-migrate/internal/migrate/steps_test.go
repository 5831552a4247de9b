package migrate

import (
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/onionkey"
)

// rollback does not wait for the operators, since no pod runs in a fake.
func (w *world) rollback() error {
	err := w.Rollback(w.Context())
	if errors.Is(err, errLate) {
		return nil
	}
	return err
}

// once runs do before the first request with that verb and resource.
func (w *world) once(verb, resource string, do func(clienttesting.ObjectTracker)) {
	done := false
	w.fake.PrependReactor(verb, resource, func(clienttesting.Action) (bool, runtime.Object, error) {
		if !done {
			done = true
			do(w.fake.Tracker())
		}
		return false, nil, nil
	})
}

func TestHandoverRefusesWithABlocker(t *testing.T) {
	w := newWorld(t)
	w.must(w.backup)
	w.manifests[site].SetAnnotations(nil)
	w.blocked(w.handover, "its address is not pinned")
}

func TestHandoverShowsEachChangeAndAsks(t *testing.T) {
	w := newWorld(t)
	w.must(w.backup)
	before, declined := w.look().live, errors.New("no")
	w.Confirm = func(question string) error {
		assert.Contains(t, question, "changes to https://fake")
		return declined
	}
	require.ErrorIs(t, w.run(w.handover), declined)
	assert.Equal(t, before, w.look().live)
	for _, line := range []string{
		"Deployment tor-controller/tor-controller: scale to 0\n",
		"Secret shop/site-tor-secret: detach from OnionService shop/site\n",
		"Secret shop/proxy-tor-secret: detach from Tor shop/proxy\n",
		"OnionService shop/store-tor-obb-1: give to flux\n",
		"Secret shop/mail: keep from pruning, and let Sealed Secrets take it over\n",
	} {
		assert.Contains(t, w.out.String(), line)
	}
}

func TestHandoverSeesAKeyMadeWhileTheOperatorStops(t *testing.T) {
	w := newWorld(t)
	w.must(w.backup)
	late := savedForm(w.live(siteKey))
	late.SetName("late-tor-secret")
	w.once("update", "deployments", func(tracker clienttesting.ObjectTracker) {
		require.NoError(t, tracker.Add(&late.Unstructured))
	})
	require.ErrorIs(t, w.run(w.handover), ErrBlocked)
	assert.Contains(t, w.out.String(), "the present state of 1 object, such as Secret shop/late-tor-secret")
	assert.NotEmpty(t, w.live(siteDaemon).GetOwnerReferences())
}

func TestHandoverNoticesThatAnOperatorIsStartedAgain(t *testing.T) {
	w := newWorld(t)
	w.must(w.backup)
	running := w.live(egressDeployment)
	running.SetLabels(map[string]string{
		"kustomize.toolkit.fluxcd.io/name": "operators", "kustomize.toolkit.fluxcd.io/namespace": "flux-system",
	})
	w.once("update", "services", func(tracker clienttesting.ObjectTracker) {
		require.NoError(t, tracker.Update(deploymentKind.resource(), &running.Unstructured, running.GetNamespace()))
	})
	require.ErrorContains(t, w.run(w.handover), "Flux's Kustomization flux-system/operators")
	w.must(w.handover)
	assert.Zero(t, replicasOf(w.live(egressDeployment)))
}

func TestHandoverKeepsTheUsersSyncOptions(t *testing.T) {
	const options = "argocd.argoproj.io/sync-options"
	w := newWorld(t)
	w.edit(database, func(o *object) { o.annotate(options, "Replace=false") })
	w.must(w.backup)
	w.must(w.handover)
	w.must(w.handover)
	assert.NotContains(t, w.out.String(), "[1/")
	assert.Equal(t, "Replace=false,Prune=false", w.live(database).annotation(options))
	w.must(w.rollback)
	assert.Equal(t, "Replace=false", w.live(database).annotation(options))
}

func TestVerifyFindsEachFault(t *testing.T) {
	sound := newMovedWorld(t)
	sound.must(sound.verify)
	for says, cause := range map[string]func(w *world){
		"the IP of its Service billing changes": func(w *world) {
			w.edit(billingService, func(o *object) { o.set("10.97.9.9", "spec", "clusterIP") })
		},
		"it hijacks changes from billing.example.com to none": func(w *world) {
			w.edit(billingService, func(o *object) { o.remove("metadata", "labels", api.HijackLabel) })
		},
		"no rule": func(w *world) {
			w.edit(billing, func(o *object) {
				o.set(w.fields(`{conditions: [{type: Ready, status: "False", message: no rule}]}`), "status")
			})
		},
		"but it had":                func(w *world) { w.replaceKey(onionkey.Generate()) },
		"does not exist":            func(w *world) { w.delete(siteKey) },
		"it is not deployed":        func(w *world) { w.delete(billingPods) },
		"its rollout has not ended": func(w *world) { w.edit(siteDaemon, func(o *object) { o.remove("status") }) },
		"it has no status":          func(w *world) { w.edit(proxy, func(o *object) { o.remove("status") }) },
		"it is not synced": func(w *world) {
			w.edit(sealedKind.id("shop", "mail"), func(o *object) { o.remove("status") })
		},
		"it has lost the entry user": func(w *world) { w.edit(mail, func(o *object) { o.remove("data", "user") }) },
		"has started it again": func(w *world) {
			w.edit(ssmDeployment, func(o *object) { o.set(int64(1), "spec", "replicas") })
		},
		"the operator's owner reference or fields (manager)": func(w *world) {
			w.edit(siteDaemon, func(o *object) { o.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: "manager"}}) })
		},
		"it would be deleted with OnionService shop/site": func(w *world) {
			owner := metav1.NewControllerRef(w.live(site), onionKind.GroupVersionKind)
			w.edit(siteKey, func(o *object) { o.SetOwnerReferences([]metav1.OwnerReference{*owner}) })
		},
		"OnionService shop/blog: it is in the cluster": func(w *world) { w.add(newService) },
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			w := newMovedWorld(t)
			cause(w)
			w.blocked(w.verify, says)
		})
	}
}

func TestCleanupWaitsForTheMove(t *testing.T) {
	w := newWorld(t)
	w.blocked(w.cleanup, "Deployment tor-controller/tor-controller: it still runs")
	w.must(w.backup)
	w.must(w.handover)
	w.blocked(w.cleanup, "Secret shop/mail: precast does not run it yet")
	w.move()
	w.edit(siteDaemon, func(o *object) { o.remove("status") })
	w.blocked(w.cleanup, "Deployment shop/site-tor-daemon: its rollout has not ended")
}

func TestCleanupLeavesWhatOthersUse(t *testing.T) {
	w := newMovedWorld(t)
	w.add(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: auditors, namespace: shop},
  roleRef: {kind: ClusterRole, name: tor-controller-manager-role}, subjects: [{kind: Group, name: auditors}]}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: other, namespace: kube-system},
  spec: {template: {spec: {serviceAccountName: aws-ssm}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: aws-ssm, namespace: kube-system}, spec: {selector: {app: other}}}`)
	before := w.look().live
	w.must(w.cleanup)
	var gone []string
	after := w.look().live
	for _, o := range before.sorted() {
		if after[o.id()] == nil {
			gone = append(gone, o.String())
		}
	}
	assert.ElementsMatch(t, []string{
		"ClusterRole egress-operator-manager-role",
		"ClusterRoleBinding egress-operator-manager-rolebinding", "ClusterRoleBinding tor-controller-manager-rolebinding",
		egressDeployment.String(), ssmDeployment.String(), torDeployment.String(),
		"Secret shop/intranet-tor-auth", "Secret shop/site-tor-auth",
		"Secret shop/store-tor-obb-1-tor-auth", "Secret shop/store-tor-obb-2-tor-auth",
		"Service tor-controller/tor-controller",
		"ServiceAccount egress-operator-system/egress-operator-controller-manager",
		"ServiceAccount tor-controller/tor-controller",
	}, gone)
}

func TestRollbackRefusesToLoseAnIdentityOrOpenAService(t *testing.T) {
	for says, cause := range map[string]func(w *world){
		"its key, Secret shop/site-tor-secret, is not in the backup": func(w *world) { w.replaceKey(onionkey.Generate()) },
		"its key, Secret shop/blog-tor-secret, is not in the backup": func(w *world) { w.add(newService) },
		"tor-controller would make a new identity": func(w *world) {
			w.add(newService)
			w.delete(secretKind.id("shop", "blog-tor-secret"))
		},
		"it loses the client alice": func(w *world) { w.delete(alice) },
		"it admits only its clients, and would admit anyone": func(w *world) {
			w.edit(intranet, func(o *object) { o.remove("spec", "authorizedClients") })
		},
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			w := newMovedWorld(t)
			cause(w)
			w.blocked(w.rollback, says)
		})
	}
}

func TestRollbackBeforeTheDeployRestartsNoPod(t *testing.T) {
	w := newWorld(t)
	before := w.look().live
	w.must(w.backup)
	w.must(w.handover)
	w.must(w.rollback)
	after := w.look().live
	require.Len(t, after, len(before))
	for id, old := range before {
		old.remove("metadata", "managedFields")
		after[id].remove("metadata", "managedFields")
		if old.text("type") == onionkey.SecretType || id.Name == "proxy-tor-secret" {
			old.SetOwnerReferences([]metav1.OwnerReference{})
		}
		for _, owner := range old.items("metadata", "ownerReferences") {
			owner.set(strings.Replace(owner.text("kind"), "onionbalancedservice", balancedKind.Kind, 1), "kind")
		}
		if len(after[id].GetAnnotations()) == 0 {
			after[id].SetAnnotations(nil)
		}
		assert.Equal(t, old, after[id])
	}
}

func TestRollbackGoesOnAfterEachWrite(t *testing.T) {
	t.Parallel()
	w := newMovedWorld(t)
	w.must(w.cleanup)
	writes, cut := 0, errors.New("the connection was cut")
	w.fake.PrependReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		if action.GetVerb() == "get" || action.GetVerb() == "list" {
			return false, nil, nil
		}
		writes++
		return writes%2 == 0, nil, cut
	})
	runs := 1
	for err := w.rollback(); err != nil; err = w.rollback() {
		require.ErrorIs(t, err, cut, &w.out)
		require.Less(t, runs, 200, "it makes the same write again and again")
		runs++
	}
	assert.Greater(t, runs, 50)
	assert.EqualValues(t, 2, replicasOf(w.live(torDeployment)))
}

func TestRollbackRestoresPrunedParents(t *testing.T) {
	w := newWorld(t)
	w.settings["statusWriter"] = "{enabled: false}"
	w.move()
	w.delete(site, billing)
	w.must(w.rollback)
	for child, parent := range map[krm.ID]krm.ID{billingService: billing, serviceKind.id("shop", "site-tor-svc"): site} {
		assert.True(t, metav1.IsControlledBy(w.live(child), w.live(parent)), child)
	}
}

func TestRollbackFreesAKeyFromItsSealedSecret(t *testing.T) {
	w := newMovedWorld(t)
	whole := w.live(siteKey).field("data")
	sealed := w.add(`{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, metadata: {name: site-tor-secret,
  namespace: shop, annotations: {precast.dev/owner: Secret/site-tor-secret}}}`)[0].id()
	owner := metav1.NewControllerRef(w.live(sealed), sealedKind.GroupVersionKind)
	w.edit(siteKey, func(o *object) {
		o.SetOwnerReferences([]metav1.OwnerReference{*owner})
		file := base64.StdEncoding.EncodeToString(o.entry(onionkey.KeyFileEntry))
		o.set(map[string]any{onionkey.KeyFileEntry: file}, "data")
	})
	w.must(w.rollback)
	assert.Nil(t, w.live(sealed))
	assert.Empty(t, w.live(siteKey).GetOwnerReferences())
	assert.Equal(t, whole, w.live(siteKey).field("data"))
}

func TestRollbackOfOneOperatorKeepsTheStatusWriter(t *testing.T) {
	w := newMovedWorld(t)
	w.Scope.Only = []string{"egress-operator"}
	w.must(w.rollback)
	assert.EqualValues(t, 1, replicasOf(w.live(egressDeployment)))
	assert.EqualValues(t, 1, replicasOf(w.live(statusWriter)))
	assert.Zero(t, replicasOf(w.live(torDeployment)))
	assert.True(t, isMarked(w.live(siteDaemon)))
}

func TestRollbackKeepsASealedSecretThatWasNeverAWSSSMs(t *testing.T) {
	w := newMovedWorld(t)
	newer := w.add(`{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret,
  metadata: {name: newer, namespace: shop, annotations: {precast.dev/owner: Secret/newer}}}`)[0].id()
	w.blocked(w.rollback, "Secret shop/newer: it is deleted if the reverted manifests lack its SealedSecret")
	w.acceptAsTold()
	assert.Equal(t, []string{"Secret/shop/newer"}, w.Scope.Accepted)
	w.must(w.rollback)
	assert.Equal(t, []*object{w.live(newer)}, w.look().live.sorted(sealedKind))
}

func TestRollbackWithoutAWSSSMStopsAtItsSealedSecrets(t *testing.T) {
	w := newMovedWorld(t)
	w.delete(ssmDeployment)
	require.NoError(t, os.RemoveAll(filepath.Join(w.BackupDir, awsSSM.name)))
	w.blocked(w.rollback, "--accept Secret/shop/mail")
	w.Scope.Only = []string{"tor-controller", "egress-operator"}
	w.must(w.rollback)
}

func TestRollbackReturnsAClientThatWasSavedAgainWhileSealed(t *testing.T) {
	w := newMovedWorld(t)
	w.edit(site, func(o *object) { o.set(w.fields("{c: [{name: mail}]}")["c"], "spec", "authorizedClients") })
	w.edit(mail, func(o *object) { o.set(encoded("a-rotated-value"), "data", "user") })
	w.must(w.backup)
	require.Contains(t, w.savedFiles(), "secrets/secret_shop_mail@2.saved")
	w.edit(site, func(o *object) { o.remove("spec", "authorizedClients") })
	w.must(w.rollback)
	assert.True(t, isAnnotatedForAWSSSM(w.live(mail)))
	assert.Equal(t, "a-rotated-value", string(w.live(mail).entry("user")))
}

func TestVerifyCanAcceptAnotherIP(t *testing.T) {
	w := newMovedWorld(t)
	w.edit(billingService, func(o *object) { o.set("10.97.9.9", "spec", "clusterIP") })
	w.Scope.Accepted = []string{"ExternalService/billing"}
	w.must(w.verify)
}

func TestRollbackStopsAtAKeyThatARevertCouldPrune(t *testing.T) {
	w := newMovedWorld(t)
	sealed := w.add("{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, metadata: {name: key, namespace: shop}}")[0]
	owner := metav1.NewControllerRef(w.live(sealed.id()), sealedKind.GroupVersionKind)
	w.edit(siteKey, func(o *object) { o.SetOwnerReferences([]metav1.OwnerReference{*owner}) })
	w.blocked(w.rollback, "its SealedSecret, and tor-controller would then make a new identity")
	w.acceptAsTold()
	w.must(w.rollback)
}
