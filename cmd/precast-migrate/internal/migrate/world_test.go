package migrate

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/testing/operatortest"
	"github.com/precast-krm/precast/internal/testing/rendertest"
	"github.com/precast-krm/precast/internal/testing/sealtest"
	"github.com/precast-krm/precast/internal/testing/secrettest"
)

// world is a fake cluster that the operators run, and the manifests for it, with their pins.
// What needs an API server or a garbage collector is tested in e2e/.
type world struct {
	*testing.T
	Migration

	fake      *fake.FakeDynamicClient
	operators operatortest.Cluster
	manifests objects
	settings  map[string]string
	out, log  strings.Builder
}

var (
	site, intranet = onionKind.id("shop", "site"), onionKind.id("shop", "intranet")
	store, proxy   = balancedKind.id("shop", "store"), torKind.id("shop", "proxy")
	billing        = gatewayKind.id("", "billing")
	database, mail = secretKind.id("shop", "database"), secretKind.id("shop", "mail")
	alice, siteKey = secretKind.id("shop", "alice"), secretKind.id("shop", "site-tor-secret")

	siteDaemon     = deploymentKind.id("shop", "site-tor-daemon")
	billingPods    = deploymentKind.id("egress-operator-system", "billing")
	billingService = serviceKind.id("egress-operator-system", "billing")

	statusWriter     = deploymentKind.id("precast-system", "precast-status")
	torDeployment    = deploymentKind.id("tor-controller", "tor-controller")
	egressDeployment = deploymentKind.id("egress-operator-system", "egress-operator-controller-manager")
	ssmDeployment    = deploymentKind.id("kube-system", "aws-ssm")
)

// No test may look for this machine's AWS credentials.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "testing", "AWS_SECRET_ACCESS_KEY": "testing",
		"AWS_ENDPOINT_URL": "http://127.0.0.1:1",
	} {
		os.Setenv(name, value)
	}
	debug.SetGCPercent(800) // The tests make much garbage, and keep little.
	m.Run()
}

var certificate = sync.OnceValue(func() string { return sealtest.NewKey(2048).Certificate })

func newBareWorld(t *testing.T) *world {
	t.Helper()
	w := &world{T: t, fake: newFake(), manifests: objects{}}
	w.BackupDir = filepath.Join(t.TempDir(), "backup")
	w.operators = operatortest.Cluster{Interface: w.fake}
	w.Cluster, w.Out, w.Log = &Cluster{Context: "test", Server: "https://fake", client: w.fake}, &w.out, &w.log
	w.settings = map[string]string{
		"onion":   "{balancerImage: 'example.com/balancer:1'}",
		"ssm":     "{parametersFile: parameters.yaml}",
		"sealing": "{certificateFile: cert.pem}",
	}
	return w
}

// newEmptyWorld has a cluster with nothing in it but what every cluster has.
func newEmptyWorld(t *testing.T) *world {
	t.Helper()
	w := newBareWorld(t)
	w.add("{apiVersion: v1, kind: Namespace, metadata: {name: kube-system}}")
	return w
}

// start is a state of the world that many tests begin with. The first of them makes it, and the others get a copy.
type start struct {
	once      sync.Once
	cluster   []*object
	manifests []*object
	backup    map[string]string
}

var operated, handedOver, moved start

func newWorld(t *testing.T) *world {
	t.Helper()
	return operated.world(t, newEmptyWorld, (*world).installOperators)
}

func newHandedOverWorld(t *testing.T) *world {
	t.Helper()
	return handedOver.world(t, newWorld, func(w *world) {
		w.must(w.backup)
		w.must(w.handover)
	})
}

func newMovedWorld(t *testing.T) *world {
	t.Helper()
	return moved.world(t, newHandedOverWorld, (*world).deployAll)
}

func (s *start) world(t *testing.T, from func(*testing.T) *world, steps func(*world)) *world {
	t.Helper()
	s.once.Do(func() {
		w := from(t)
		steps(w)
		s.keep(w)
	})
	require.NotEmpty(t, s.cluster, "the test that was to make this world has failed")
	w := newBareWorld(t)
	for _, o := range s.cluster {
		require.NoError(t, w.fake.Tracker().Create(o.kind().resource(), &o.Unstructured, o.GetNamespace()))
	}
	for _, o := range s.manifests {
		w.manifests.add(o.clone())
	}
	for name, file := range s.backup {
		path := filepath.Join(w.BackupDir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(file), 0o600))
	}
	return w
}

func (s *start) keep(w *world) {
	if _, err := os.Stat(w.BackupDir); err == nil {
		s.backup = w.savedFiles()
	}
	s.manifests = w.manifests.sorted()
	s.cluster = append(w.look().live.sorted(), w.live(namespaceKind.id("", "kube-system")))
}

func (w *world) installOperators() {
	for _, file := range []string{
		"egress-operator.yaml", "aws-ssm/templates/operator.yaml",
		"tor-controller/templates/crds.yaml", "tor-controller/templates/operator.yaml",
	} {
		w.add(w.fixture(file))
	}
	app := w.add(w.fixture("app.yaml"))
	s := w.look()
	for _, o := range app {
		w.manifests[o.id()] = o
		if o.is(onionKind) || o.is(balancedKind) {
			o.SetAnnotations(s.pinsOf(s.live[o.id()]))
		}
	}
	w.manifests[site].annotate(api.PrivateAnnotation, "false")
}

// creations numbers the objects of all worlds, so that a copy never repeats a UID or an IP.
var creations atomic.Int64

func newFake() *fake.FakeDynamicClient {
	lists := map[schema.GroupVersionResource]string{}
	for _, k := range append([]kind{podKind}, listedKinds...) {
		lists[k.resource()] = k.Kind + "List"
	}
	client := fake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), lists)
	// This adds what the API server does to a new object.
	client.PrependReactor("create", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		create := action.(clienttesting.CreateActionImpl)
		o := fromFields(create.Object.(*unstructured.Unstructured).Object)
		created := creations.Add(1)
		o.SetUID(types.UID(fmt.Sprint("uid-", created)))
		o.SetManagedFields([]metav1.ManagedFieldsEntry{{
			Manager: create.CreateOptions.FieldManager, Operation: metav1.ManagedFieldsOperationUpdate,
			FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(`{"f:spec": {"f:replicas": {}, "f:selector": {}}}`),
		}})
		if o.is(serviceKind) {
			o.set(fmt.Sprintf("10.96.%d.%d", created/256, created%256), "spec", "clusterIP")
		}
		if o.is(deploymentKind) && o.field("spec", "replicas") == nil {
			o.set(int64(1), "spec", "replicas")
		}
		return false, nil, nil
	})
	// An apply here only ever claims fields that have those values.
	client.PrependReactor("patch", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		patch := action.(clienttesting.PatchActionImpl)
		live, err := client.Tracker().Get(patch.Resource, patch.Namespace, patch.Name)
		if err != nil {
			return true, nil, err
		}
		o := live.(*unstructured.Unstructured)
		o.SetManagedFields(append(o.GetManagedFields(),
			metav1.ManagedFieldsEntry{Manager: fieldManager, Operation: metav1.ManagedFieldsOperationApply}))
		return true, o, client.Tracker().Update(patch.Resource, o, patch.Namespace)
	})
	return client
}

func (w *world) fixture(name string) string {
	text, err := os.ReadFile(filepath.Join("../../../../internal/testing/operatortest/testdata", name))
	require.NoError(w, err)
	return string(text)
}

// add creates objects, and has the operators work on them.
func (w *world) add(manifests string) (added []*object) {
	parsed := operatortest.Parse(w.T, manifests)
	for _, o := range parsed {
		added = append(added, &object{*o})
		require.NoError(w, w.Cluster.create(w.Context(), &object{*o.DeepCopy()}))
	}
	w.operators.Operate(w.T, parsed...)
	return added
}

func (w *world) look() *survey {
	s, err := w.survey(w.Context())
	require.NoError(w, err)
	return s
}

// live returns nil if there is no such object.
func (w *world) live(id krm.ID) *object {
	kinds := append([]kind{crdKind, namespaceKind}, listedKinds...)
	k := kinds[slices.IndexFunc(kinds, func(k kind) bool { return k.GroupKind() == id.GroupKind })]
	o, err := w.Cluster.get(w.Context(), newObject(k, id))
	require.NoError(w, err)
	return o
}

func (w *world) edit(id krm.ID, do func(*object)) {
	require.NoError(w, edit(w.live(id), "", do).write(w.Context(), w.Cluster))
}

func (w *world) delete(ids ...krm.ID) {
	for _, id := range ids {
		require.NoError(w, w.Cluster.delete(w.Context(), w.live(id)))
	}
}

// fields returns a YAML mapping as an object holds it.
func (w *world) fields(text string) map[string]any {
	return parseObject([]byte("{kind: Fields, fields: " + text + "}")).mapping("fields")
}

// prepare writes the manifests, and forgets the output so far.
func (w *world) prepare() {
	var manifests, spec strings.Builder
	for _, o := range w.manifests.sorted() {
		text, err := o.MarshalJSON()
		require.NoError(w, err)
		fmt.Fprintf(&manifests, "---\n%s", text)
	}
	for name, value := range w.settings {
		fmt.Fprintf(&spec, "%s: %s\n", name, value)
	}
	dir := rendertest.Write(w.T, rendertest.Settings(spec.String()),
		rendertest.File{Path: "app.yaml", Text: manifests.String()},
		rendertest.File{Path: "cert.pem", Text: certificate()},
		rendertest.File{Path: "parameters.yaml", Text: operatortest.ParametersFile()})
	w.Render.Paths = []string{filepath.Join(dir, "app.yaml")}
	w.out.Reset()
	w.log.Reset()
}

// run takes a step, and requires that it prints no key or value.
func (w *world) run(step func() error) error {
	w.prepare()
	secrets, err := w.Cluster.list(w.Context(), secretKind, "", metav1.ListOptions{})
	require.NoError(w, err)
	err = step()
	printed := fmt.Sprint(w.out.String(), w.log.String(), err)
	for _, secret := range secrets {
		for _, key := range slices.DeleteFunc(secret.keys("data"), func(key string) bool { return key == addressEntry }) {
			if value := secret.entry(key); len(value) > 8 {
				assert.Empty(w, secrettest.Leak(printed, string(value)), "the entry %s of %s was printed", key, secret)
			}
		}
	}
	return err
}

func (w *world) must(step func() error) {
	w.Helper()
	require.NoError(w, w.run(step), "%s%s", &w.out, &w.log)
}

// blocked requires that a step is blocked, says this, and changes nothing.
func (w *world) blocked(step func() error, text string) {
	w.Helper()
	before := w.look().live
	require.ErrorIs(w, w.run(step), ErrBlocked, "%s%s", &w.out, &w.log)
	assert.Contains(w, w.out.String(), text)
	assert.Equal(w, before, w.look().live)
}

func (w *world) plan() error     { return w.Plan(w.Context(), false) }
func (w *world) backup() error   { return w.Backup(w.Context(), "") }
func (w *world) handover() error { return w.Handover(w.Context(), "flux") }
func (w *world) verify() error   { return w.Verify(w.Context()) }
func (w *world) cleanup() error  { return w.Cleanup(w.Context()) }

// planAsJSON returns what a program would read.
func (w *world) planAsJSON() (p plan, err error) {
	err = w.run(func() error { return w.Plan(w.Context(), true) })
	require.NoError(w, json.Unmarshal([]byte(w.out.String()), &p), "%v\n%s", err, &w.log)
	return p, err
}

// move takes every step up to a deploy that has settled.
func (w *world) move() {
	w.must(w.backup)
	w.must(w.handover)
	w.deployAll()
}

// deployAll installs the status writer too.
func (w *world) deployAll() {
	w.prepare()
	rendered, err := w.render(w.Context(), krm.Render)
	require.NoError(w, err, &w.log)
	for _, o := range rendered.sorted() {
		w.deploy(o)
	}
	if w.live(statusWriter) != nil {
		return
	}
	w.add(`
{apiVersion: apps/v1, kind: Deployment,
  spec: {selector: {matchLabels: {app: status}}, template: {spec: {containers: [{name: status}]}}},
  metadata: {name: precast-status, namespace: precast-system, labels: {app.kubernetes.io/name: precast-status}}}`)
}

// deploy stands in for an apply, and for the controllers that answer it.
func (w *world) deploy(o *object) {
	o.set(w.fields(`{replicas: 1, updatedReplicas: 1, availableReplicas: 1,
		conditions: [{type: Ready, status: "True"}, {type: Synced, status: "True"}]}`), "status")
	if w.operators.Get(w.T, &o.Unstructured) == nil {
		require.NoError(w, w.Cluster.create(w.Context(), o))
	}
	live := w.stored(o.kind(), o.id())
	if o.is(secretKind) && o.field("stringData") != nil {
		for _, key := range o.keys("stringData") {
			o.set(encoded(o.text("stringData", key)), "data", key)
		}
		o.remove("stringData")
	}
	if o.is(serviceKind) && w.manifests[gatewayKind.id("", o.GetName())].field("spec", "hijackDns") == true {
		live.set(api.HijackOn, "metadata", "labels", api.HijackLabel)
	}
	o.SetUID(live.GetUID())
	for _, kept := range [][]string{
		{"spec", "clusterIP"}, {"spec", "replicas"}, {"metadata", "labels", "egress.monzo.com/hijack-dns"},
	} {
		if value := live.field(kept...); value != nil && o.field(kept...) == nil {
			o.set(value, kept...)
		}
	}
	require.NoError(w, edit(live, "", func(live *object) { live.Object = o.Object }).write(w.Context(), w.Cluster))
	if o.is(sealedKind) {
		if secret := secretKind.id(o.GetNamespace(), o.GetName()); w.live(secret) == nil {
			w.add("{apiVersion: v1, kind: Secret, metadata: {name: " + secret.Name + ", namespace: shop}}")
		}
		w.edit(secretKind.id(o.GetNamespace(), o.GetName()), func(secret *object) {
			secret.SetAnnotations(nil)
			secret.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(o, o.GroupVersionKind())})
		})
	}
}

func reasonsOf(found []finding) (reasons []string) {
	for _, f := range found {
		reasons = append(reasons, f.Reason)
	}
	return reasons
}

func textOf(found []finding) string {
	var text strings.Builder
	(&findings{Notes: found}).write(&text)
	return text.String()
}
