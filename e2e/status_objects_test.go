//go:build e2e

package e2e

import (
	"crypto/ed25519"
	"crypto/sha3"
	"encoding/base32"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/e2e/harness"
)

// testOnion is an OnionService whose backend is port 8080 of the Service "<name>-web".
type testOnion struct {
	namespace, name string
	unpinned        bool
}

func (o testOnion) source() string {
	pin := api.OnionAddressAnnotation + ": " + o.address() + ", " + api.PrivateAnnotation + ": 'false'"
	if o.unpinned {
		pin = ""
	}
	return fmt.Sprintf(`---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata: {namespace: %s, name: %s, annotations: {%s}}
spec:
  rules: [{port: {number: 80}, backend: {service: {name: %[2]s-web, port: {number: 8080}}}}]
`, o.namespace, o.name, pin)
}

func (o testOnion) backend(port int) string {
	return fmt.Sprintf(`---
apiVersion: v1
kind: Service
metadata: {namespace: %s, name: %s-web}
spec:
  ports: [{port: %d}]
`, o.namespace, o.name, port)
}

// address is a valid onion address that follows from the names.
func (o testOnion) address() string {
	seed := sha3.Sum256([]byte(o.namespace + "/" + o.name))
	key, version := ed25519.NewKeyFromSeed(seed[:])[ed25519.SeedSize:], []byte{3}
	checksum := sha3.Sum256(slices.Concat([]byte(".onion checksum"), key, version))
	return strings.ToLower(base32.StdEncoding.EncodeToString(slices.Concat([]byte(key), checksum[:2], version))) + ".onion"
}

func (o testOnion) meta(suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: o.namespace, Name: o.name + suffix}
}

func (o testOnion) parent() *onionv1alpha2.OnionService {
	return &onionv1alpha2.OnionService{ObjectMeta: o.meta("")}
}

func (o testOnion) deployment() *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: o.meta("-tor-daemon")}
}

// testGateway is an ExternalService, by default for the host "<name>.example.com".
type testGateway struct {
	name, otherHost string
	hijack          bool
}

func (g testGateway) host() string {
	if g.otherHost != "" {
		return g.otherHost
	}
	return g.name + ".example.com"
}

func (g testGateway) source() string {
	return fmt.Sprintf(`---
apiVersion: egress.monzo.com/v1
kind: ExternalService
metadata: {name: %s}
spec: {dnsName: %s, hijackDns: %t, ports: [{port: 443}]}
`, g.name, g.host(), g.hijack)
}

func (g testGateway) rule() string {
	return fmt.Sprintf("rewrite stop name exact %s %s.egress-operator-system.svc.cluster.local\n", g.host(), g.name)
}

func (g testGateway) childMeta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: api.DefaultGatewayNamespace, Name: g.name}
}

func (g testGateway) parent() *egressv1.ExternalService {
	return &egressv1.ExternalService{ObjectMeta: metav1.ObjectMeta{Name: g.name}}
}

func (g testGateway) deployment() *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: g.childMeta()}
}

func (g testGateway) service() *corev1.Service { return &corev1.Service{ObjectMeta: g.childMeta()} }

// renderSources returns precast's output for sources, under the default settings.
func renderSources(tb testing.TB, sources ...string) string {
	tb.Helper()
	render := harness.Command{
		Args: []string{harness.PrecastBinary(tb), "render", "-"}, Dir: tb.TempDir(),
		Stdin: strings.Join(sources, ""),
	}
	return render.MustRun(tb)
}

// sync applies manifests with Flux's own applier, and returns what it changed.
func (c writerCluster) sync(tb testing.TB, manifests string) []string {
	tb.Helper()
	objects := harness.ParseManifests(tb, manifests)
	require.NoError(tb, normalize.UnstructuredList(objects))
	flux := ssa.NewResourceManager(c.Client, nil,
		ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})
	options := ssa.DefaultApplyOptions()
	options.Cleanup.FieldManagers = []ssa.FieldManager{
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationApply},
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationUpdate},
		{Name: "before-first-apply", OperationType: metav1.ManagedFieldsOperationUpdate},
	}
	changes, err := flux.ApplyAll(tb.Context(), objects, options)
	require.NoError(tb, err)
	require.Len(tb, changes.Entries, len(objects))
	var changed []string
	for _, entry := range changes.Entries {
		if entry.Action != ssa.UnchangedAction {
			changed = append(changed, entry.String())
		}
	}
	return changed
}

// setReadyPods stands in for the Deployment controller and the kubelet.
func (c writerCluster) setReadyPods(tb testing.TB, d *appsv1.Deployment, ready int) {
	tb.Helper()
	require.NoError(tb, c.Client.Get(tb.Context(), client.ObjectKeyFromObject(d), d))
	require.NoError(tb, c.Client.Status().Patch(tb.Context(), d, readyPodsPatch(d, ready)))
}

func readyPodsPatch(d *appsv1.Deployment, ready int) client.Patch {
	return jsonMergePatch(
		`{"status": {"observedGeneration": %d, "replicas": %[2]d, "readyReplicas": %[2]d, "availableReplicas": %[2]d}}`,
		d.Generation, ready)
}

func jsonMergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

// refreshed fills an object with its live state, and returns it.
func refreshed[T client.Object](tb testing.TB, c writerCluster, object T) T {
	tb.Helper()
	require.NoError(tb, c.Client.Get(tb.Context(), client.ObjectKeyFromObject(object), object))
	return object
}

func rulesConfigMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "coredns-custom"}}
}

// rules returns the writer's CoreDNS entry, or "" if there is none.
func (c writerCluster) rules(tb testing.TB) string {
	tb.Helper()
	configMap := rulesConfigMap()
	require.NoError(tb,
		client.IgnoreNotFound(c.Client.Get(tb.Context(), client.ObjectKeyFromObject(configMap), configMap)))
	return configMap.Data["precast.override"]
}
