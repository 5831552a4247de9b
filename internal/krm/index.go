package krm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/host"
)

// Index is the input, for functions to look things up in.
type Index struct {
	objects []*Object
	byKind  map[schema.GroupKind][]*Object
	byID    map[ID]*Object
	// byFormerID holds the objects that kustomize has renamed or moved.
	byFormerID map[ID][]*Object
}

// AssignNamespaces is the last step of reading. It sets the namespace in the
// objects' IDs: namespace if they have none, and none if their kind is cluster-scoped.
func AssignNamespaces(objects []*Object, namespace string, kinds Kinds) {
	for _, o := range objects {
		if slices.ContainsFunc(kinds, func(k Kind) bool { return k.ClusterScoped && k.GroupKind == o.ID.GroupKind }) {
			o.ID.Namespace = ""
		} else if o.ID.Namespace == "" {
			o.ID.Namespace = namespace
		}
	}
}

// NewIndex indexes objects, and reports those that are repeated.
func NewIndex(objects []*Object, findings *Findings) *Index {
	index := &Index{
		objects:    objects,
		byKind:     map[schema.GroupKind][]*Object{},
		byID:       make(map[ID]*Object, len(objects)),
		byFormerID: map[ID][]*Object{},
	}
	for _, o := range objects {
		if first := index.byID[o.ID]; first == nil || o.ID.Name == "" {
			index.byID[o.ID] = o
		} else if !mayRepeat(first, o, findings.On(o)) {
			continue
		}
		index.byKind[o.ID.GroupKind] = append(index.byKind[o.ID.GroupKind], o)
		for _, former := range o.FormerIDs {
			index.byFormerID[former] = append(index.byFormerID[former], o)
		}
	}
	return index
}

// AddChildren puts children of one kind in place of the objects with their identities.
func (x *Index) AddChildren(kind schema.GroupKind, children []*Object) {
	replaced := map[*Object]bool{}
	for _, child := range children {
		replaced[x.byID[child.ID]], x.byID[child.ID] = true, child
	}
	x.byKind[kind] = append(slices.DeleteFunc(x.byKind[kind], func(o *Object) bool { return replaced[o] }), children...)
}

// mayRepeat reports on an object that has the identity of an earlier one. If
// both are kept and are parents, their children clash, which merging reports.
func mayRepeat(first, o *Object, report *Report) bool {
	path := field.NewPath("metadata", "name")
	switch {
	case first.IsLocalConfig() && o.IsLocalConfig():
		// Each package of a kpt tree may have a function config of the same name.
	case host.IsHelmHook(first.Annotations) || host.IsHelmHook(o.Annotations):
		// Helm runs each at its own time.
	case first.BuiltBy != o.BuiltBy && first.BuiltBy != "" && o.BuiltBy != "":
		report.Errorf(path, "the kustomizations %s and %s both build this object; "+
			"render one overlay, not a folder that holds several or their base", first.BuiltBy, o.BuiltBy)
	default:
		report.Errorf(path, "this object is repeated%s; remove or rename one", first.SeeLocation())
	}
	return !report.Failed()
}

// Objects returns the input, in its order.
func (x *Index) Objects() []*Object { return x.objects }

// OfKind returns the objects of one kind, at any version, in the input's order.
func (x *Index) OfKind(kind schema.GroupKind) []*Object { return x.byKind[kind] }

// Get returns the object with that identity, or nil.
func (x *Index) Get(id ID) *Object { return x.byID[id] }

// Resolve returns the object that a field of referrer means by one of ids, or nil. kustomize may have renamed or
// moved that object, while the field has the old name. One that was written under that name beside the referrer
// comes first. Among the others, this picks as kustomize does.
func (x *Index) Resolve(referrer *Object, ids ...ID) (*Object, error) {
	named := Map(ids, x.Get)
	candidates := slices.Concat(append(Map(ids, func(id ID) []*Object { return x.byFormerID[id] }), named)...)
	candidates = slices.DeleteFunc(candidates, func(o *Object) bool {
		return o == nil || o.ID.Namespace != ids[0].Namespace && o.ID.Namespace != referrer.ID.Namespace
	})
	isElsewhere := func(o *Object) bool {
		return o.Affixes != referrer.Affixes || o.FormerIDs != nil && o.FormerIDs[0].Name != ids[0].Name
	}
	if beside := slices.DeleteFunc(slices.Clone(candidates), isElsewhere); len(beside) > 0 {
		candidates = beside
	}
	isRival := func(o *Object) bool { return o.ID.Name != candidates[0].ID.Name }
	for _, noneMatchesAny := range []bool{true, false} {
		if slices.ContainsFunc(candidates, isRival) {
			candidates = slices.DeleteFunc(candidates, func(o *Object) bool {
				return !o.Affixes.nestWith(referrer.Affixes, noneMatchesAny)
			})
		}
	}
	if i := slices.IndexFunc(candidates, isRival); i >= 0 {
		return nil, fmt.Errorf("both %s and %s have had the name %q in this build; write one that only one of them has had",
			candidates[0].ID, candidates[i].ID, ids[0].Name)
	}
	return cmp.Or(append(candidates, named...)...), nil
}

// Affixes are the prefixes and the suffixes that kustomize has given a name: each with commas, the outermost last.
type Affixes [2]string

// nestWith reports whether one object's kustomization may lie within the other's.
func (a Affixes) nestWith(b Affixes, noneMatchesAny bool) bool {
	nest := func(a, b string) bool {
		return strings.HasSuffix(","+a, ","+b) || strings.HasSuffix(","+b, ","+a) || noneMatchesAny && (a == "" || b == "")
	}
	return nest(a[0], b[0]) && nest(a[1], b[1])
}
