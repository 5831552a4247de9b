//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/e2e/harness"
)

const benchParents, benchPerNamespace = 1000, 10

// BenchmarkStatusWriter times a writer from its start until 1,000 parents of
// each kind are Ready. As a yardstick for the API server's speed, it also times
// marking their 2,000 Deployments ready.
func BenchmarkStatusWriter(b *testing.B) {
	for b.Loop() {
		c := deployWriter(b, harness.StartCluster(b))
		deployments := c.loadBenchParents(b)
		harness.StatusWriterBinary(b)
		began := time.Now()
		inParallel(b, deployments, func(d appsv1.Deployment) error {
			return c.Client.Status().Patch(b.Context(), &d, readyPodsPatch(&d, 1))
		})
		yardstick := time.Since(began)

		watches := []watch.Interface{
			c.watchFromNow(b, onionv1alpha2.GroupVersion.WithResource("onionservices")),
			c.watchFromNow(b, egressv1.GroupVersion.WithResource("externalservices")),
		}
		writer := c.startWriter(b, "--leader-elect=false")
		began = time.Now()
		inParallel(b, watches, func(changes watch.Interface) error { return awaitAllReady(b, changes) })
		elapsed := time.Since(began)

		b.ReportMetric(elapsed.Seconds(), "s-to-ready")
		b.ReportMetric(elapsed.Seconds()/yardstick.Seconds(), "x-yardstick")
		b.ReportMetric(peakMegabytes(b, writer.PID()), "peak-MB")
		writer.Stop()
		b.ReportMetric((writer.Cmd.ProcessState.UserTime() + writer.Cmd.ProcessState.SystemTime()).Seconds(), "writer-cpu-s")
	}
	b.ReportMetric(0, "ns/op")
}

// loadBenchParents creates the rendered objects that the writer sees or needs, and returns the Deployments.
func (c writerCluster) loadBenchParents(b *testing.B) []appsv1.Deployment {
	b.Helper()
	var sources []string
	var namespace string
	for i := range benchParents {
		if i%benchPerNamespace == 0 {
			namespace = c.NewNamespace(b)
		}
		o := testOnion{namespace: namespace, name: fmt.Sprint("site-", i)}
		sources = append(sources, o.source(), o.backend(8080),
			testGateway{name: fmt.Sprint("host-", i), hijack: true}.source())
	}
	rendered := renderSources(b, sources...)
	kinds := []string{"OnionService", "ExternalService", "Deployment", "Service", "Role", "RoleBinding"}
	inParallel(b, harness.ParseManifests(b, rendered), func(object *unstructured.Unstructured) error {
		if !slices.Contains(kinds, object.GetKind()) {
			return nil
		}
		return c.Client.Create(b.Context(), object)
	})
	var live appsv1.DeploymentList
	require.NoError(b, c.Client.List(b.Context(), &live, client.MatchingLabels{api.ManagedByLabel: api.ManagedBy}))
	return live.Items
}

// watchFromNow follows changes, since polling 1,000 objects would slow the API server down.
func (c writerCluster) watchFromNow(b *testing.B, resource schema.GroupVersionResource) watch.Interface {
	b.Helper()
	objects := dynamic.NewForConfigOrDie(c.Config).Resource(resource)
	now, err := objects.List(b.Context(), metav1.ListOptions{Limit: 1})
	require.NoError(b, err)
	changes, err := watchtools.NewRetryWatcherWithContext(b.Context(), now.GetResourceVersion(),
		&cache.ListWatch{WatchFuncWithContext: objects.Watch})
	require.NoError(b, err)
	return changes
}

func awaitAllReady(b *testing.B, changes watch.Interface) error {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.Context(), harness.Patience)
	defer cancel()
	ready := map[string]bool{}
	_, err := watchtools.UntilWithoutRetry(ctx, changes, func(change watch.Event) (bool, error) {
		if object, ok := change.Object.(*unstructured.Unstructured); ok &&
			readyConditionOf(b, object).Status == metav1.ConditionTrue {
			ready[object.GetName()] = true
		}
		return len(ready) == benchParents, nil
	})
	return err
}

func inParallel[T any](b *testing.B, items []T, do func(T) error) {
	b.Helper()
	var group errgroup.Group
	group.SetLimit(16)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	require.NoError(b, group.Wait())
}

// peakMegabytes returns a process's greatest resident size so far.
func peakMegabytes(b *testing.B, pid int) float64 {
	b.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(b, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	require.NoError(b, err)
	return kibibytes * 1024 / 1e6
}
