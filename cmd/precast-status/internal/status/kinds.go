package status

import (
	"context"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/precast-krm/precast/api"
	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	onionv1alpha2 "github.com/precast-krm/precast/api/onion/v1alpha2"
)

// kind is a kind of parent, and how to work out its status.
type kind struct {
	schema.GroupVersionKind
	// watches lead from what else changes to the parents whose status depends on it.
	watches []watch
	assess  func(context.Context, *parent) (assessment, error)
}

type watch struct {
	object  client.Object
	parents handler.MapFunc
}

// kinds is the table of all that gets a status. A new kind needs one row here.
func (c cluster) kinds() []kind {
	onionService := onionv1alpha2.GroupVersion.WithKind(onionv1alpha2.Kind)
	torPods := watch{&appsv1.Deployment{}, parentBySuffix(api.OnionDeploymentSuffix)}
	torService := watch{&corev1.Service{}, parentBySuffix(api.OnionServiceSuffix)}
	return []kind{
		{
			GroupVersionKind: onionService,
			watches:          []watch{torPods, torService, {&corev1.Service{}, c.usersOfBackend}},
			assess:           c.assessOnion,
		},
		{
			GroupVersionKind: onionv1alpha2.GroupVersion.WithKind(onionv1alpha2.BalancedKind),
			watches:          []watch{torPods, torService, {objectOf(onionService), parentBySuffix(backendSuffixes()...)}},
			assess:           c.assessBalanced,
		},
		{
			GroupVersionKind: onionv1alpha2.GroupVersion.WithKind(onionv1alpha2.TorKind),
			watches:          []watch{torPods},
			assess:           c.assessTor,
		},
		{
			GroupVersionKind: egressv1.GroupVersion.WithKind(egressv1.Kind),
			watches:          c.gatewayWatches(),
			assess:           c.assessGateway,
		},
	}
}

// parentBySuffix finds the parent of a child whose name ends in one of the suffixes.
func parentBySuffix(suffixes ...string) handler.MapFunc {
	return func(_ context.Context, child client.Object) []reconcile.Request {
		for _, suffix := range suffixes {
			if name, found := strings.CutSuffix(child.GetName(), suffix); found {
				return []reconcile.Request{requestFor(child.GetNamespace(), name)}
			}
		}
		return nil
	}
}

func requestFor(namespace, name string) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}
}

func objectOf(kind schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object
}
