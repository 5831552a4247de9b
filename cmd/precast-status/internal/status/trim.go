package status

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/precast-krm/precast/api"
)

var (
	keptLabels      = []string{api.ManagedByLabel, api.HijackLabel, appLabel}
	keptAnnotations = []string{
		api.OwnerAnnotation, api.OnionAddressAnnotation, api.BackendsAnnotation, api.DNSNameAnnotation,
	}
)

// trim drops all that no controller reads from an object on its way into the
// cache. So a cached object must never be written back whole.
func trim(object any) (any, error) {
	switch o := object.(type) {
	case *appsv1.Deployment:
		volumes := o.Spec.Template.Spec.Volumes
		o.Spec = appsv1.DeploymentSpec{Replicas: o.Spec.Replicas}
		o.Spec.Template.Spec.Volumes = filter(volumes, func(v corev1.Volume) bool { return len(secretsOf(v)) > 0 })
	case *corev1.Service:
		spec := o.Spec
		o.Spec = corev1.ServiceSpec{Type: spec.Type, ClusterIP: spec.ClusterIP, ClusterIPs: spec.ClusterIPs, Ports: spec.Ports}
		o.Status = corev1.ServiceStatus{}
	case *unstructured.Unstructured:
		spec, _ := o.Object["spec"].(map[string]any)
		o.Object["spec"] = pick(spec, keptSpecFields)
	}
	if o, ok := object.(metav1.Object); ok {
		o.SetLabels(pick(o.GetLabels(), keptLabels))
		o.SetAnnotations(pick(o.GetAnnotations(), keptAnnotations))
		o.SetManagedFields(filter(o.GetManagedFields(), appliedByWriter))
	}
	return object, nil
}

// filter returns a new slice, so that the old one can be freed.
func filter[T any](all []T, keep func(T) bool) []T {
	return append([]T(nil), slices.DeleteFunc(all, func(item T) bool { return !keep(item) })...)
}

func pick[V any](all map[string]V, keys []string) map[string]V {
	maps.DeleteFunc(all, func(key string, _ V) bool { return !slices.Contains(keys, key) })
	return all
}
