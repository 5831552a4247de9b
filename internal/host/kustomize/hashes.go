package kustomize

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Check finds children that would name a generated object without its
// hash suffix. kustomize adds that after the last transformer, and only within a
// namespace; one that just precast's settings supply does not count.
func (t Transformer) Check(objects []*krm.Object) {
	unplaced := map[krm.ID]*krm.Object{}
	for _, o := range objects {
		inDefault := o.ID.Namespace == "" || o.ID.Namespace == metav1.NamespaceDefault
		if o.PendingHash && !inDefault && !o.HasOwnNamespace {
			unplaced[o.ID] = o
		}
	}
	for _, o := range objects {
		if len(unplaced) == 0 || !o.IsChild() {
			continue
		}
		yamltree.Scalars(o.Tree(), nil, func(path *field.Path, name string) {
			for _, kind := range []string{"Secret", "ConfigMap"} {
				named := unplaced[krm.ID{GroupKind: schema.GroupKind{Kind: kind}, Namespace: o.ID.Namespace, Name: name}]
				if named != nil && strings.Contains(strings.ToLower(path.String()), strings.ToLower(kind)) {
					t.Findings.On(named).Errorf(nil, "%s names it, and kustomize adds a hash suffix there only if it knows "+
						"that they share a namespace; set `namespace: %s` in the kustomization", o.ID, o.ID.Namespace)
				}
			}
		})
	}
}
