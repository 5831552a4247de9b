//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/precast-krm/precast/e2e/harness"
	"github.com/precast-krm/precast/internal/onionkey"
	"github.com/precast-krm/precast/internal/secret/entries"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

// The operators' field managers, which the API server takes from their programs' names.
const operatorManager, awsSSMManager = client.FieldOwner("manager"), client.FieldOwner("aws-ssm")

// recordedCases is what a user wrote for the operators, and what they made of it.
type recordedCases struct {
	inputs, recorded []*unstructured.Unstructured
	parameters       []json.RawMessage
}

func readRecordedCases(tb testing.TB, names ...string) recordedCases {
	tb.Helper()
	root := folder(rendertest.Recordings(tb))
	var cases recordedCases
	for _, name := range names {
		recorded := "recorded.yaml"
		if name == "egress/hijack-dns" {
			recorded = "recorded-ready.yaml"
		}
		cases.inputs = append(cases.inputs, harness.ParseManifests(tb, root.read(tb, name+"/input.yaml"))...)
		cases.recorded = append(cases.recorded, harness.ParseManifests(tb, root.read(tb, name+"/"+recorded))...)
		if path.Dir(name) == "ssm" {
			var parameters []json.RawMessage
			require.NoError(tb, json.Unmarshal([]byte(root.read(tb, name+"/parameters.json")), &parameters))
			cases.parameters = append(cases.parameters, parameters...)
		}
	}
	return cases
}

// startOperatorsCluster starts a cluster with a garbage collector, pods that
// become ready, and stand-ins for the operators' installations.
func startOperatorsCluster(tb testing.TB) *harness.Cluster {
	tb.Helper()
	c := harness.StartCluster(tb)
	standIns := harness.RepoPath("e2e/testdata/migrate")
	c.Kubectl(tb, "apply", "-f", standIns+"/egress-operator.yaml", "-f", harness.RepoPath("e2e/testdata/servicemonitor-crd.yaml"),
		"-f", harness.ModuleDir(tb, "github.com/bitnami/sealed-secrets")+"/helm/sealed-secrets/crds")
	helm(tb, c, "install", "--create-namespace", "-n", "tor-controller", "tor-controller", standIns+"/tor-controller")
	helm(tb, c, "install", "-n", "kube-system", "aws-ssm", standIns+"/aws-ssm")
	c.WaitForCRDs(tb)
	c.StartControllers(tb, "garbage-collector-controller", "deployment-controller", "replicaset-controller", "serviceaccount-controller")
	markPodsReady(tb, c)
	return c
}

func helm(tb testing.TB, c *harness.Cluster, args ...string) string {
	tb.Helper()
	return harness.Command{Args: append([]string{"helm"}, args...), Env: []string{"KUBECONFIG=" + c.Kubeconfig, "HOME=" + tb.TempDir()}}.MustRun(tb)
}

// markPodsReady stands in for the kubelet until the test ends.
func markPodsReady(tb testing.TB, c *harness.Cluster) {
	tb.Helper()
	ready := jsonMergePatch(`{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`)
	pass := func(ctx context.Context) {
		// What fails is tried again in the next pass.
		var pods corev1.PodList
		_ = c.Client.List(ctx, &pods, client.MatchingFields{"status.phase": string(corev1.PodPending)})
		for _, pod := range pods.Items {
			_ = c.Client.Status().Patch(ctx, &pod, ready)
		}
	}
	var kubelet sync.WaitGroup
	kubelet.Go(func() {
		for ctx := tb.Context(); ctx.Err() == nil; time.Sleep(2 * harness.PollInterval) {
			pass(ctx)
		}
	})
	tb.Cleanup(kubelet.Wait)
}

// replay writes what the operators wrote, once the inputs are in the cluster.
func replay(tb testing.TB, c *harness.Cluster, recorded []*unstructured.Unstructured) {
	tb.Helper()
	for _, object := range recorded {
		switch object = object.DeepCopy(); {
		case entries.HasAnnotations(object.GetAnnotations()):
			secret := current(tb, c, object)
			secret.Object["data"] = object.Object["data"]
			require.NoError(tb, c.Client.Update(tb.Context(), secret, awsSSMManager))
		case len(object.GetOwnerReferences()) > 0:
			owner := object.GetOwnerReferences()[0]
			owner.UID = current(tb, c, stubOf(owner.APIVersion, owner.Kind, object.GetNamespace(), owner.Name)).GetUID()
			object.SetOwnerReferences([]metav1.OwnerReference{owner})
			require.NoError(tb, c.Client.Create(tb.Context(), object, operatorManager))
		}
	}
	for _, parent := range ofKind(recorded, "OnionService") {
		status := jsonMergePatch(`{"status": {"hostname": %q}}`, onionAddress(tb, c, parent))
		require.NoError(tb, c.Client.Status().Patch(tb.Context(), parent.DeepCopy(), status, client.FieldOwner("tor-local-manager")))
	}
}

// onionAddress derives a service's address from the key that is in the cluster.
func onionAddress(tb testing.TB, c *harness.Cluster, parent *unstructured.Unstructured) string {
	tb.Helper()
	named, _, _ := unstructured.NestedStringMap(parent.Object, "spec", "privateKeySecret")
	var secret corev1.Secret
	name := client.ObjectKey{Namespace: parent.GetNamespace(), Name: cmp.Or(named["name"], parent.GetName()+"-tor-secret")}
	require.NoError(tb, c.Client.Get(tb.Context(), name, &secret))
	key, err := onionkey.Parse(secret.Data[cmp.Or(named["key"], onionkey.KeyFileEntry)])
	require.NoError(tb, err)
	return string(key.Address())
}

func stubOf(apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": namespace, "name": name},
	}}
}

// current returns the live state of an object, which must exist.
func current(tb testing.TB, c *harness.Cluster, object *unstructured.Unstructured) *unstructured.Unstructured {
	tb.Helper()
	live := lookUp(tb, c, object)
	require.NotNil(tb, live, "%s is gone", labelOf(object))
	return live
}

// lookUp returns the live state of an object, or nil.
func lookUp(tb testing.TB, c *harness.Cluster, object *unstructured.Unstructured) *unstructured.Unstructured {
	tb.Helper()
	live := stubOf(object.GetAPIVersion(), object.GetKind(), "", "")
	if err := c.Client.Get(tb.Context(), client.ObjectKeyFromObject(object), live); err != nil {
		require.NoError(tb, client.IgnoreNotFound(err))
		return nil
	}
	return live
}

func labelOf(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + path.Join(object.GetNamespace(), object.GetName())
}

func ofKind(objects []*unstructured.Unstructured, kind string) (found []*unstructured.Unstructured) {
	for _, object := range objects {
		if object.GetKind() == kind {
			found = append(found, object)
		}
	}
	return found
}

func streamOf(tb testing.TB, objects []*unstructured.Unstructured) string {
	tb.Helper()
	var stream strings.Builder
	for _, object := range objects {
		text, err := object.MarshalJSON()
		require.NoError(tb, err)
		stream.WriteString("---\n" + string(text))
	}
	return stream.String()
}
