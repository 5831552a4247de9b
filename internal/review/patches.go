package review

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

const patchesChange = "what patches do to it changes, in {keys}"

// A patch can undo any fact that is not read from the children, and one
// that is taken away may have been what kept a child safe.
var (
	isPatched = &krm.Label{Topic: krm.TopicPatch, Added: patchesChange, Changed: patchesChange, Removed: patchesChange}
	isDeleted = &krm.Label{Topic: krm.TopicPatch, Added: "a patch deletes it", Removed: "a patch no longer deletes it"}
)

// harmlessFields, anywhere under spec, only size or place pods.
var harmlessFields = []string{
	"affinity", "behavior", "maxReplicas", "maxUnavailable", "metrics", "minAvailable", "minReplicas", "nodeSelector",
	"priorityClassName", "replicas", "resources", "revisionHistoryLimit", "strategy", "terminationGracePeriodSeconds",
	"tolerations", "topologySpreadConstraints",
}

// patchFacts has one for each field of a child that patches set, and one for each child that they delete.
func patchFacts(family krm.Family) (facts []krm.Fact) {
	for _, child := range family.Unpatched {
		id := krm.IDOf(child)
		i := slices.IndexFunc(family.Children, func(c krm.Child) bool { return krm.IDOf(c) == id })
		if i < 0 {
			facts = append(facts, krm.Fact{Object: id, Label: isDeleted})
		} else if family.Children[i] != child {
			facts = append(facts, fieldFacts(id, nil, krm.FromChild(child).Tree(), krm.FromChild(family.Children[i]).Tree())...)
		}
	}
	return facts
}

func fieldFacts(child krm.ID, path *field.Path, before, after *yamltree.Node) (facts []krm.Fact) {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	old, oldHasParts := parts(path, before)
	current, hasParts := parts(path, after)
	if !oldHasParts || !hasParts || len(old)+len(current) == 0 {
		return []krm.Fact{{Object: child, Label: isPatched, Key: krm.Quote(path.String()), Hidden: oneLine(after)}}
	}
	both := maps.Clone(old)
	maps.Copy(both, current)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if path == nil || path.Root().String() != "spec" || !slices.Contains(harmlessFields, name) {
			facts = append(facts, fieldFacts(child, both[name].path, old[name].value, current[name].value)...)
		}
	}
	return facts
}

type part struct {
	path  *field.Path
	value *yamltree.Node
}

// parts returns a mapping's fields, or a list's items by their names, which hold still
// when the parent adds an item. It reports false for a value that is compared whole.
func parts(path *field.Path, n *yamltree.Node) (map[string]part, bool) {
	all := map[string]part{}
	if !yamltree.IsList(n) {
		for key, value := range yamltree.Pairs(n) {
			all[key.Value] = part{path.Child(key.Value), value}
		}
		return all, n == nil || yamltree.IsMapping(n)
	}
	for _, item := range n.Content {
		name := yamltree.Text(item, "name")
		if _, repeated := all["["+name+"]"]; repeated || name == "" {
			return nil, false
		}
		all["["+name+"]"] = part{path.Key(name), item}
	}
	return all, true
}
