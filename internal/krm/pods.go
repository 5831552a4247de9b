package krm

import (
	"cmp"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/yamltree"
)

// The kinds that a pod reads values from.
var (
	SecretKind    = schema.GroupKind{Kind: "Secret"}
	ConfigMapKind = schema.GroupKind{Kind: "ConfigMap"}
)

// The fields that name a Secret or a ConfigMap in a container, in a volume, and in the rest of a pod spec.
var (
	containerFields = []Reference{
		{Path: "env/valueFrom/secretKeyRef/name", GroupKind: SecretKind},
		{Path: "envFrom/secretRef/name", GroupKind: SecretKind},
		{Path: "env/valueFrom/configMapKeyRef/name", GroupKind: ConfigMapKind},
		{Path: "envFrom/configMapRef/name", GroupKind: ConfigMapKind},
	}
	volumeFields = []Reference{
		{Path: "secret/secretName", GroupKind: SecretKind},
		{Path: "projected/sources/secret/name", GroupKind: SecretKind},
		{Path: "csi/nodePublishSecretRef/name", GroupKind: SecretKind},
		{Path: "configMap/name", GroupKind: ConfigMapKind},
		{Path: "projected/sources/configMap/name", GroupKind: ConfigMapKind},
	}
	podFields = slices.Concat(
		[]Reference{{Path: "imagePullSecrets/name", GroupKind: SecretKind}},
		under("volumes/", volumeFields), under("initContainers/", containerFields), under("containers/", containerFields))
)

// PodFields returns the fields that name a Secret or a ConfigMap in the pod spec at prefix, which ends in a slash.
func PodFields(prefix string) []Reference { return under(prefix, podFields) }

func under(prefix string, fields []Reference) []Reference {
	return Map(fields, func(f Reference) Reference { return Reference{Path: prefix + f.Path, GroupKind: f.GroupKind} })
}

// PodSpec is the spec of a pod or of a pod template.
type PodSpec struct {
	node      *yamltree.Node
	namespace string
}

// Use is a field of a pod spec that names a Secret or a ConfigMap.
type Use struct {
	ID
	// Node is the scalar that holds the name.
	Node *yamltree.Node
	// Key is the one entry that a variable reads. It is empty for any other use.
	Key string
}

// Container is a container or an init container.
type Container struct {
	Name, Image string
	// Uses are what it reads, through its environment and the volumes that it mounts.
	Uses []Use
}

// PodSpecs finds pod specs by their list of containers, since a custom workload may keep its template anywhere.
func (o *Object) PodSpecs() []PodSpec {
	if !o.MayContain("ontainers") {
		return nil
	}
	return findPodSpecs(o.Tree(), o.ID.Namespace)
}

// RunsOnce is true of a Job, whose template cannot change, and of a deploy hook, which may run before the rest
// is applied. Neither follows a Secret that rolls.
func (o *Object) RunsOnce() bool { return o.ID.Kind == "Job" || host.IsHook(o.Annotations) }

func findPodSpecs(n *yamltree.Node, namespace string) (found []PodSpec) {
	if spec := (PodSpec{n, namespace}); slices.ContainsFunc(spec.containers(), yamltree.IsMapping) {
		return []PodSpec{spec}
	}
	for _, child := range n.Content {
		if len(child.Content) > 0 {
			// An object inside another may be meant for a namespace of its own.
			found = append(found, findPodSpecs(child, cmp.Or(yamltree.Text(child, "metadata", "namespace"), namespace))...)
		}
	}
	return found
}

// Uses returns each field that names a Secret or a ConfigMap.
func (p PodSpec) Uses() []Use { return p.usesIn(p.node, podFields) }

// Containers returns the init containers, and then the others.
func (p PodSpec) Containers() (containers []Container) {
	volumes := map[string][]Use{}
	for _, volume := range yamltree.Select(p.node, "volumes") {
		volumes[yamltree.Text(volume, "name")] = p.usesIn(volume, volumeFields)
	}
	for _, n := range p.containers() {
		uses := p.usesIn(n, containerFields)
		for _, mount := range yamltree.Select(n, "volumeMounts/name") {
			uses = append(uses, volumes[mount.Value]...)
		}
		containers = append(containers, Container{yamltree.Text(n, "name"), yamltree.Text(n, "image"), uses})
	}
	return containers
}

func (p PodSpec) containers() []*yamltree.Node {
	return slices.Concat(
		yamltree.Items(yamltree.Get(p.node, "initContainers")), yamltree.Items(yamltree.Get(p.node, "containers")))
}

func (p PodSpec) usesIn(n *yamltree.Node, fields []Reference) (uses []Use) {
	for _, f := range fields {
		holderPath, nameField := path.Split(f.Path)
		for _, holder := range yamltree.Select(n, holderPath) {
			name := yamltree.Get(holder, nameField)
			id := ID{GroupKind: f.GroupKind, Namespace: p.namespace, Name: yamltree.Text(name)}
			if id.Name != "" {
				uses = append(uses, Use{id, name, yamltree.Text(holder, "key")})
			}
		}
	}
	return uses
}
