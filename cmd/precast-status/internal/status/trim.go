package status

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
)

// secretsAnnotation exists only in the cache, where it stands in for a Deployment's pod template.
const secretsAnnotation = "secrets"

var (
	keptLabels      = []string{api.ManagedByLabel, api.HijackLabel, appLabel}
	keptAnnotations = []string{
		api.OwnerAnnotation, api.OnionAddressAnnotation, api.BackendsAnnotation, api.DNSNameAnnotation, secretsAnnotation,
	}
)

// trim drops all that no controller reads from an object on its way into the
// cache. So a cached object must never be written back whole.
func trim(object any) (any, error) {
	switch o := object.(type) {
	case *appsv1.Deployment:
		noteSecrets(o)
		o.Spec = appsv1.DeploymentSpec{Replicas: o.Spec.Replicas}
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
		var ours []metav1.ManagedFieldsEntry
		if i := slices.IndexFunc(o.GetManagedFields(), appliedByWriter); i >= 0 {
			ours = append(ours, o.GetManagedFields()[i])
		}
		o.SetManagedFields(ours)
	}
	return object, nil
}

func noteSecrets(d *appsv1.Deployment) {
	names := sets.New[string]()
	for _, spec := range krm.FromChild(d).PodSpecs() {
		for _, use := range spec.Uses() {
			if use.GroupKind == krm.SecretKind {
				names.Insert(use.Name)
			}
		}
	}
	if len(names) > 0 {
		metav1.SetMetaDataAnnotation(&d.ObjectMeta, secretsAnnotation, strings.Join(sets.List(names), ", "))
	}
}

func pick[V any](all map[string]V, keys []string) map[string]V {
	maps.DeleteFunc(all, func(key string, _ V) bool { return !slices.Contains(keys, key) })
	return all
}
