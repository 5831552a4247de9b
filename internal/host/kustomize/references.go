package kustomize

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/filters/fieldspec"
	"sigs.k8s.io/kustomize/api/filters/nameref"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// The fields of parents that name other objects follow them through a build. kustomize could be
// taught those fields, but it weighs every object for every name, which can double its time.
// So its own filter runs after the build, on just the objects that once had the name.

// historyAnnotations are where kustomize records an object's names, and what has followed them.
var historyAnnotations = []string{
	internalPrefix + "previousKinds", internalPrefix + "previousNames", internalPrefix + "previousNamespaces",
	internalPrefix + "prefixes", internalPrefix + "suffixes", internalPrefix + "refBy",
}

// link says that an object names another of its namespace, by the name that it has now.
type link struct{ from, to string }

// place is a name in one of the parents' fields.
type place struct{ path, namespace, name string }

type follower struct {
	byFormerID map[krm.ID][]*resource.Resource
	candidates map[place]resmap.ResMap
	// followed holds what the kustomization's own configurations have followed already.
	followed map[link]bool
}

func followReferences(resources []*resource.Resource, kinds krm.Kinds) (err error) {
	f := follower{map[krm.ID][]*resource.Resource{}, map[place]resmap.ResMap{}, map[link]bool{}}
	byKind := map[schema.GroupKind][]*resource.Resource{}
	for _, res := range resources {
		id := res.CurId()
		byKind[kindOf(id)] = append(byKind[kindOf(id)], res)
		for _, former := range res.PrevIds() {
			key := krm.ID{GroupKind: kindOf(former), Namespace: id.EffectiveNamespace(), Name: former.Name}
			f.byFormerID[key] = slices.Compact(append(f.byFormerID[key], res))
		}
		for _, referrer := range res.GetRefBy() {
			f.followed[link{referrer.String(), id.Name}] = true
		}
	}
	for _, kind := range kinds {
		targets := map[string][]schema.GroupKind{}
		for _, reference := range kind.References {
			target := schema.GroupKind{Group: reference.Group, Kind: reference.Kind}
			targets[reference.Path] = append(targets[reference.Path], target)
		}
		for _, path := range slices.Sorted(maps.Keys(targets)) {
			for _, parent := range byKind[kind.GroupKind] {
				err = cmp.Or(err, f.follow(parent, path, targets[path]))
			}
		}
	}
	return err
}

func kindOf(id resid.ResId) schema.GroupKind { return schema.GroupKind{Group: id.Group, Kind: id.Kind} }

// follow updates each name at a path in a parent.
func (f follower) follow(parent *resource.Resource, path string, targets []schema.GroupKind) (err error) {
	var names []*yamltree.Node
	collect := func(name *yaml.RNode) error {
		names = append(names, name.YNode())
		return nil
	}
	// A field of the wrong type is for the parent's own kind to report.
	_ = parent.PipeE(fieldspec.Filter{FieldSpec: types.FieldSpec{Path: path}, SetValue: collect})
	for _, name := range names {
		id := parent.CurId()
		if name.Kind != yaml.ScalarNode || f.followed[link{id.String(), name.Value}] {
			continue
		}
		// The filter takes one set of candidates for a whole path, so it gets a parent with just this name.
		probe := &resource.Resource{RNode: *yaml.NewRNode(yamltree.With(parent.YNode(), name, "followed"))}
		filter := nameref.Filter{
			Referrer: probe, NameFieldToUpdate: types.FieldSpec{Path: "followed"},
			ReferralCandidates: f.candidatesFor(place{path, id.EffectiveNamespace(), name.Value}, targets),
		}
		err = cmp.Or(err, probe.ApplyFilter(filter))
	}
	return err
}

func (f follower) candidatesFor(at place, targets []schema.GroupKind) resmap.ResMap {
	if f.candidates[at] == nil {
		f.candidates[at] = resmap.New()
		for _, kind := range targets {
			for _, res := range f.byFormerID[krm.ID{GroupKind: kind, Namespace: at.namespace, Name: at.name}] {
				_ = f.candidates[at].Append(res) // it refuses only an object that it has already
			}
		}
	}
	return f.candidates[at]
}
