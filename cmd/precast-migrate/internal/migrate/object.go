package migrate

import (
	"encoding/base64"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	k8syaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// kind is a kind of object, in the version in which it is read and written.
type kind struct{ schema.GroupVersionKind }

func newKind(apiVersion, name string) kind {
	return kind{schema.FromAPIVersionAndKind(apiVersion, name)}
}

var (
	onionKind    = kind{v1alpha2.GroupVersion.WithKind(v1alpha2.Kind)}
	balancedKind = kind{v1alpha2.GroupVersion.WithKind(v1alpha2.BalancedKind)}
	torKind      = kind{v1alpha2.GroupVersion.WithKind(v1alpha2.TorKind)}
	gatewayKind  = kind{egressv1.GroupVersion.WithKind(egressv1.Kind)}

	secretKind     = newKind("v1", "Secret")
	sealedKind     = kind{seal.Kind}
	configMapKind  = newKind("v1", "ConfigMap")
	serviceKind    = newKind("v1", "Service")
	accountKind    = newKind("v1", "ServiceAccount")
	deploymentKind = newKind("apps/v1", "Deployment")
	autoscalerKind = newKind("autoscaling/v2", "HorizontalPodAutoscaler")
	policyKind     = newKind("networking.k8s.io/v1", "NetworkPolicy")
	budgetKind     = newKind("policy/v1", "PodDisruptionBudget")
	monitorKind    = newKind("monitoring.coreos.com/v1", "ServiceMonitor")

	roleKind           = newKind("rbac.authorization.k8s.io/v1", "Role")
	bindingKind        = newKind("rbac.authorization.k8s.io/v1", "RoleBinding")
	clusterRoleKind    = newKind("rbac.authorization.k8s.io/v1", "ClusterRole")
	clusterBindingKind = newKind("rbac.authorization.k8s.io/v1", "ClusterRoleBinding")

	podKind       = newKind("v1", "Pod")
	namespaceKind = newKind("v1", "Namespace")
	crdKind       = newKind("apiextensions.k8s.io/v1", "CustomResourceDefinition")
)

var (
	// customKinds are the kinds of parent that the operators define.
	customKinds = []kind{balancedKind, onionKind, torKind, gatewayKind}
	// listedKinds are those of every parent and child, and of an operator's own installation.
	listedKinds = append([]kind{
		secretKind, sealedKind, configMapKind, serviceKind, accountKind, deploymentKind, autoscalerKind, policyKind,
		budgetKind, monitorKind, roleKind, bindingKind, clusterRoleKind, clusterBindingKind,
	}, customKinds...)
)

// resource follows from the kind's name for all of the kinds above, which spares the API's discovery.
func (k kind) resource() schema.GroupVersionResource {
	plural, _ := meta.UnsafeGuessKindToResource(k.GroupVersionKind)
	return plural
}

// id drops the namespace if the kind has none.
func (k kind) id(namespace, name string) krm.ID {
	switch k {
	case gatewayKind, clusterRoleKind, clusterBindingKind, namespaceKind, crdKind:
		namespace = ""
	}
	return krm.ID{GroupKind: k.GroupKind(), Namespace: namespace, Name: name}
}

func (k kind) crd() krm.ID { return crdKind.id("", k.resource().GroupResource().String()) }

// object is a live, rendered or saved object. It is untyped so that writing it
// back loses no field. A nil object has no fields.
type object struct{ unstructured.Unstructured }

func (o *object) kind() kind { return kind{o.GroupVersionKind()} }

func (o *object) id() krm.ID { return o.kind().id(o.GetNamespace(), o.GetName()) }

func (o *object) String() string { return o.id().String() }

func (o *object) is(k kind) bool { return o.kind().GroupKind() == k.GroupKind() }

func (o *object) clone() *object { return &object{*o.DeepCopy()} }

func (o *object) field(path ...string) any {
	if o == nil {
		return nil
	}
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
	return value
}

func (o *object) text(path ...string) string {
	text, _ := o.field(path...).(string)
	return text
}

func (o *object) number(path ...string) int64 {
	number, _ := o.field(path...).(int64)
	return number
}

func (o *object) mapping(path ...string) map[string]any {
	mapping, _ := o.field(path...).(map[string]any)
	return mapping
}

// part returns a mapping as an object. Changing it changes o.
func (o *object) part(path ...string) *object { return fromFields(o.mapping(path...)) }

// keys returns the sorted keys of a mapping.
func (o *object) keys(path ...string) []string { return slices.Sorted(maps.Keys(o.mapping(path...))) }

// items returns the mappings in a list. Changing one changes o.
func (o *object) items(path ...string) (items []*object) {
	list, _ := o.field(path...).([]any)
	for _, item := range list {
		if fields, ok := item.(map[string]any); ok {
			items = append(items, fromFields(fields))
		}
	}
	return items
}

// item returns the first mapping in a list that has a value under key, or nil.
func (o *object) item(key, value string, path ...string) *object {
	for _, item := range o.items(path...) {
		if item.text(key) == value {
			return item
		}
	}
	return nil
}

// textsAt returns the texts that a key has anywhere in o, alone or in a list.
func (o *object) textsAt(key string) []string {
	texts, _, _ := unstructured.NestedStringSlice(o.mapping(), key)
	if text := o.text(key); text != "" {
		texts = []string{text}
	}
	for _, name := range o.keys() {
		for _, part := range append(o.items(name), o.part(name)) {
			texts = append(texts, part.textsAt(key)...)
		}
	}
	return texts
}

func (o *object) label(key string) string { return o.text("metadata", "labels", key) }

func (o *object) annotation(key string) string { return o.text("metadata", "annotations", key) }

// entry returns the decoded value of a Secret's entry, or nil.
func (o *object) entry(key string) []byte {
	if text := o.text("stringData", key); text != "" {
		return []byte(text)
	}
	if o.field("data", key) == nil {
		return nil
	}
	value, _ := base64.StdEncoding.DecodeString(o.text("data", key))
	return value
}

// set takes the types of JSON, with int64 for a number.
func (o *object) set(value any, path ...string) {
	// It fails only on a path through a scalar, which no valid object has.
	_ = unstructured.SetNestedField(o.Object, value, path...)
}

func (o *object) annotate(key, value string) { o.set(value, "metadata", "annotations", key) }

func (o *object) remove(path ...string) { unstructured.RemoveNestedField(o.Object, path...) }

func fromFields(fields map[string]any) *object {
	return &object{unstructured.Unstructured{Object: fields}}
}

// newObject has nothing but its identity.
func newObject(k kind, id krm.ID) *object {
	o := new(object)
	o.SetGroupVersionKind(k.GroupVersionKind)
	o.SetNamespace(id.Namespace)
	o.SetName(id.Name)
	return o
}

// parseObject returns nil in place of an error, which might quote a value.
func parseObject(text []byte) *object {
	var fields map[string]any
	if k8syaml.Unmarshal(text, &fields) != nil {
		return nil
	}
	return fromFields(fields)
}

func (o *object) yaml() string {
	text, _ := yaml.Marshal(o.Object) // It holds only the types of JSON.
	return string(text)
}

// decode returns a part of an object as its Go type.
func decode[T any](o *object, path ...string) (typed T) {
	// The API server, or precast, has checked the object against this very type.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(o.mapping(path...), &typed)
	return typed
}

// objects holds objects by their identity.
type objects map[krm.ID]*object

// add skips nil.
func (all objects) add(list ...*object) {
	for _, o := range list {
		if o != nil {
			all[o.id()] = o
		}
	}
}

// sorted returns the objects of the given kinds, or all if there are none.
func (all objects) sorted(kinds ...kind) (list []*object) {
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(all)), func(id krm.ID) bool {
		return kinds != nil && !slices.ContainsFunc(kinds, func(k kind) bool { return k.GroupKind() == id.GroupKind })
	})
	slices.SortFunc(ids, krm.ID.Compare)
	for _, id := range ids {
		list = append(list, all[id])
	}
	return list
}

func (all objects) secretsOfType(name string) []*object {
	return slices.DeleteFunc(all.sorted(secretKind), func(o *object) bool { return o.text("type") != name })
}

// firstOf returns the first object of a kind, or nil.
func firstOf(k kind, list []*object) *object {
	if i := slices.IndexFunc(list, func(o *object) bool { return o.is(k) }); i >= 0 {
		return list[i]
	}
	return nil
}
