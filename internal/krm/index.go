package krm

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/yamltree"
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
// moved that object, while the field has the old name. Among several, this picks as kustomize does.
func (x *Index) Resolve(referrer *Object, ids ...ID) (*Object, error) {
	named := Map(ids, x.Get)
	candidates := slices.Concat(append(Map(ids, func(id ID) []*Object { return x.byFormerID[id] }), named)...)
	candidates = slices.DeleteFunc(candidates, func(o *Object) bool {
		return o == nil || o.ID.Namespace != ids[0].Namespace && o.ID.Namespace != referrer.ID.Namespace
	})
	if i := slices.IndexFunc(candidates, func(o *Object) bool { return o.Affixes == referrer.Affixes }); i >= 0 {
		return candidates[i], nil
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
		return nil, fmt.Errorf("kustomize has renamed both %s and %s from %q; write the final name of one",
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

// ID is an object's identity. As in a cluster, the API version is no part of it.
type ID struct {
	schema.GroupKind
	Namespace, Name string
}

// String returns the ID as messages show it: "Service web/nginx".
func (id ID) String() string {
	switch {
	case id.Name == "":
		return id.Kind
	case id.Namespace == "":
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}

// MarshalJSON returns the ID as programs read it.
func (id ID) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Group     string `json:"group,omitempty"`
		Kind      string `json:"kind"`
		Namespace string `json:"namespace,omitempty"`
		Name      string `json:"name"`
	}{id.Group, id.Kind, id.Namespace, id.Name})
}

// Compare orders IDs by namespace, kind and name.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Kind, other.Kind),
		cmp.Compare(id.Group, other.Group), cmp.Compare(id.Name, other.Name))
}

// generatedHash ends the name of what kustomize generates.
var generatedHash = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// WithoutHash returns the name of a Secret or ConfigMap with a star in place of a generator's hash.
func WithoutHash(name string) string { return generatedHash.ReplaceAllLiteralString(name, "-*") }

// FileSafe returns a part of an ID in a form that is safe within a file's name,
// and distinct from any other's even where letter case does not count.
func FileSafe(part string) string {
	const maxLength = 100
	var safe strings.Builder
	for i, c := range []byte(part) {
		if 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || i > 0 && (c == '-' || c == '.') {
			safe.WriteByte(c)
		} else {
			fmt.Fprintf(&safe, "%%%02x", c)
		}
	}
	if safe.Len() <= maxLength {
		return safe.String()
	}
	return fmt.Sprintf("%.80s~%.8x", safe.String(), sha256.Sum256([]byte(part)))
}

// Origin is where an object came from. A host fills it in, and functions only read it.
type Origin struct {
	// File is the user's file, if that is known.
	File string
	// BuiltBy is the folder of the kustomization that precast built it from, if any.
	BuiltBy string
	// Written is the object as the user wrote it, or nil. It is never a guess.
	Written *Object

	// FormerIDs are those that the object had before the host renamed or moved it.
	FormerIDs []ID
	Affixes   Affixes
	// PendingHash says that the host will yet add a hash to the name.
	PendingHash bool

	// Parent and FieldInParent are set by [Object.DeriveChild].
	Parent        *Object
	FieldInParent FieldInParent
}

// FieldInParent returns the field of a parent that a field of its child was made from.
type FieldInParent func(child ID, field string) string

// DeriveChild returns a child that is to be expanded in turn. With field, a finding
// about the child is reported on o, where the user can mend it, and only once for all children.
func (o *Object) DeriveChild(child *Object, field FieldInParent) *Object {
	derived := FromTree(child.Tree(), "")
	derived.Origin = o.Origin
	if field != nil {
		derived.Parent, derived.FieldInParent, derived.Written = o, field, nil
	}
	return derived
}

// ByName finds objects by the kind and name that they were written with.
type ByName map[ID][]*Object

// NewByName indexes objects.
func NewByName(objects []*Object) ByName {
	n := ByName{}
	for _, o := range objects {
		anywhere := ID{GroupKind: o.ID.GroupKind, Name: o.ID.Name, Namespace: "*"}
		n[o.ID], n[anywhere] = append(n[o.ID], o), append(n[anywhere], o)
	}
	return n
}

// Only returns the one object that has id or, failing that, the one that has it
// in another namespace. It returns nil if there is none, or several.
func (n ByName) Only(id ID) *Object {
	if n[id] == nil {
		id.Namespace = "*"
	}
	if found := slices.Compact(slices.Clone(n[id])); len(found) == 1 {
		return found[0]
	}
	return nil
}

// SeeLocation returns " (see FILE:LINE)", for a message that points to a second
// object, or "" if its file is not known.
func (o *Object) SeeLocation() string {
	if at := Position(o.File, o.Line()); at != "" {
		return " (see " + at + ")"
	}
	return ""
}

// Line returns where in its file the user wrote the object, or 0.
func (o Origin) Line() int { return o.line("", nil) }

// line returns where in its file the user wrote a field, or 0.
func (o Origin) line(path string, finder yamltree.Finder) int {
	if o.Written == nil {
		return 0
	}
	line, _ := finder.Find(o.Written.Tree(), path)
	return line
}
