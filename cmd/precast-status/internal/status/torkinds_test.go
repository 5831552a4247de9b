package status

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/precast-krm/precast/api"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
)

func TestTorStatus(t *testing.T) {
	p := &parent{ObjectMeta: metav1.ObjectMeta{Name: "proxy", Generation: 3}}
	scaledToZero := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: new(int32(0))}}
	_, _ = trim(scaledToZero)
	for deployment, want := range map[*appsv1.Deployment]verdict{
		readyOnion().deployment: {healthy, "Ready", "tor is ready"},
		nil:                     {progressing, "ChildMissing", "Deployment proxy-tor-daemon"},
		{}:                      {progressing, "PodsNotReady", ""},
		scaledToZero:            {healthy, "Ready", "no pod is wanted"},
	} {
		assertVerdict(t, want, p.statusAfter(torVerdict(daemon{parent: p, deployment: deployment})).Conditions)
	}
}

// backendAfter returns an OnionService with the status that the onion controller gives it.
func backendAfter(t *testing.T, change func(*onion)) *parent {
	t.Helper()
	o := readyOnion()
	change(&o)
	o.parent.Status = *o.status(t)
	return o.parent
}

// shopStatus returns the status of the balanced service web/shop. A backend that is missing is nil.
func shopStatus(t *testing.T, front daemon, backends ...*parent) *onionv1alpha2.OnionBalancedServiceStatus {
	t.Helper()
	front.parent = &parent{ObjectMeta: metav1.ObjectMeta{Namespace: "web", Name: "shop", Generation: 3}}
	front.parent.Spec.Backends = int32(len(backends))
	cache := fake.NewClientBuilder()
	for i, backend := range backends {
		if backend == nil {
			continue
		}
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(backend)
		require.NoError(t, err)
		object := &unstructured.Unstructured{Object: fields}
		object.SetGroupVersionKind(onionServiceKind)
		object.SetName(api.BackendName("shop", i+1))
		object.SetLabels(map[string]string{api.ManagedByLabel: api.ManagedBy})
		object.SetAnnotations(map[string]string{api.OwnerAnnotation: api.Owner(onionv1alpha2.BalancedKind, "shop")})
		cache.WithObjects(object)
	}
	status, err := cluster{client: cache.Build()}.balancedStatus(t.Context(), front)
	require.NoError(t, err)
	return status.(*onionv1alpha2.OnionBalancedServiceStatus)
}

func TestBalancedStatus(t *testing.T) {
	ready := backendAfter(t, func(*onion) {})
	down := backendAfter(t, func(o *onion) { o.deployment.Status.ReadyReplicas = 0 })
	rolling := backendAfter(t, func(o *onion) { setProgress(o.deployment, "True", "ReplicaSetUpdated") })
	stuck := backendAfter(t, func(o *onion) { setProgress(o.deployment, "False", "ProgressDeadlineExceeded") })
	edited := new(*ready)
	edited.Generation++
	front, startingFront := readyOnion().deployment, readyOnion().deployment
	startingFront.Status.ReadyReplicas = 0

	for name, test := range map[string]struct {
		front         *appsv1.Deployment
		first, second *parent
		serving       int32
		want          verdict
	}{
		"all is well":        {front, ready, ready, 2, verdict{healthy, "Ready", "every backend"}},
		"no front":           {nil, ready, ready, 2, verdict{progressing, "ChildMissing", "shop-tor-daemon"}},
		"the front starts":   {startingFront, ready, ready, 2, verdict{progressing, "PodsNotReady", "no pod of"}},
		"a backend is gone":  {front, ready, nil, 1, verdict{progressing, "ChildMissing", "shop-tor-obb-2"}},
		"the cause is named": {startingFront, down, down, 0, verdict{progressing, "PodsNotReady", "shop-tor-obb-1: "}},
		"an old pod serves":  {front, ready, rolling, 2, verdict{progressing, "RollingOut", "shop-tor-obb-2: "}},
		"an edit is new":     {front, edited, ready, 2, verdict{progressing, "RollingOut", "no current status"}},
		"the worst counts":   {front, down, stuck, 1, verdict{stalled, "RollingOut", "shop-tor-obb-2: "}},
	} {
		t.Run(name, func(t *testing.T) {
			status := shopStatus(t, daemon{deployment: test.front}, test.first, test.second)
			assertVerdict(t, test.want, status.Conditions)
			assert.Equal(t, test.serving, status.ReadyBackends)
		})
	}
}

func TestBalancedStatusListsOnlyItsOwnBackends(t *testing.T) {
	o := readyOnion()
	o.deployment.Annotations[api.OnionAddressAnnotation] = "front.onion"

	status := shopStatus(t, o.daemon, backendAfter(t, func(*onion) {}))
	assert.Equal(t, "front.onion", status.Hostname)
	assert.Equal(t, "10.96.0.7", status.TargetClusterIP)
	assert.Equal(t, map[string]onionv1alpha2.BackendStatus{
		"shop-tor-obb-1": {Hostname: pinned, TargetClusterIP: "10.96.0.7", Ready: true},
	}, status.Backends)
}

func TestAChildLeadsToItsParent(t *testing.T) {
	child := func(name string) *appsv1.Deployment {
		return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "web", Name: name}}
	}
	backend := api.BackendName("shop", api.MaxBackends)
	assert.Equal(t, requestFor("web", backend), parentOfDaemon(t.Context(), child(backend+api.OnionDeploymentSuffix)))
	assert.Equal(t, requestFor("web", "shop"), parentBefore(backendInfix)(t.Context(), child(backend)))
	assert.Empty(t, parentOfDaemon(t.Context(), child("nginx")))
}
