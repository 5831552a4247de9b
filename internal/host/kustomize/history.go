package kustomize

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

const internalPrefix = "internal.config.kubernetes.io/"

// historyAnnotations are where kustomize records an object's names, and what has followed them.
var historyAnnotations = []string{
	internalPrefix + "previousKinds", internalPrefix + "previousNames", internalPrefix + "previousNamespaces",
	internalPrefix + "prefixes", internalPrefix + "suffixes", internalPrefix + "refBy",
}

// ReadHistory takes from an object's annotations what kustomize has done to it so far.
func ReadHistory(o *krm.Object) {
	o.PendingHash = needsHash(o)
	o.Affixes = krm.Affixes{o.Annotations[internalPrefix+"prefixes"], o.Annotations[internalPrefix+"suffixes"]}
	for _, name := range history(o, "previousNames") {
		for _, namespace := range append(history(o, "previousNamespaces"), o.ID.Namespace) {
			o.FormerIDs = append(o.FormerIDs, krm.ID{GroupKind: o.ID.GroupKind, Namespace: namespace, Name: name})
		}
	}
}

func needsHash(o *krm.Object) bool {
	return o.Annotations[internalPrefix+"needsHashSuffix"] == "enabled"
}

func history(o *krm.Object, list string) []string {
	return strings.FieldsFunc(o.Annotations[internalPrefix+list], func(r rune) bool { return r == ',' })
}

// followReferences gives the parents' fields, in place, the names that their objects have after a build. kustomize
// could be taught those fields, but it weighs every object for every name, which can double its time.
func followReferences(objects []*krm.Object, kinds krm.Kinds, findings *krm.Findings) {
	krm.AssignNamespaces(objects, metav1.NamespaceDefault, kinds)
	// followed has each referrer with the names that the kustomization's own configurations have given it.
	followed := map[krm.ID][]string{}
	for _, o := range objects {
		ReadHistory(o)
		for _, by := range krm.Map(history(o, "refBy"), resid.FromString) {
			id := krm.ID{Namespace: by.EffectiveNamespace(), Name: by.Name}
			id.Group, id.Kind = by.Group, by.Kind
			followed[id] = append(followed[id], o.ID.Name)
		}
	}
	index := krm.NewIndex(objects, new(krm.Findings)) // the render reports what is repeated
	for _, kind := range kinds {
		fields := krm.GroupBy(kind.References, func(r krm.Reference) string { return r.Path })
		for _, parent := range index.OfKind(kind.GroupKind) {
			for _, alike := range fields {
				path := field.NewPath(strings.ReplaceAll(alike[0].Path, "/", "."))
				findings.On(parent).Check(path, follow(parent, alike, index, followed[parent.ID]))
			}
		}
	}
}

// follow takes the references of one field, each for a kind that it may name.
func follow(parent *krm.Object, alike []krm.Reference, index *krm.Index, followed []string) error {
	for _, name := range yamltree.Select(parent.Tree(), alike[0].Path) {
		if slices.Contains(followed, name.Value) {
			continue
		}
		found, err := index.Resolve(parent, krm.Map(alike, func(r krm.Reference) krm.ID {
			return krm.ID{GroupKind: r.GroupKind, Namespace: parent.ID.Namespace, Name: name.Value}
		})...)
		if err != nil {
			return err
		}
		if found != nil && found.ID.Name != name.Value {
			name.SetString(found.ID.Name)
		}
	}
	return nil
}
