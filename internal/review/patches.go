package review

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// harmlessFields, anywhere under spec, only size or place pods.
var harmlessFields = []string{
	"affinity", "behavior", "maxReplicas", "maxUnavailable", "metrics", "minAvailable", "minReplicas", "nodeSelector",
	"priorityClassName", "replicas", "resources", "revisionHistoryLimit", "strategy", "terminationGracePeriodSeconds",
	"tolerations", "topologySpreadConstraints",
}

// effect is what patches do to a child: the value that each field ends up with, as one line.
type effect map[string]string

// wholeChild is the field of an effect that deletes its child.
const wholeChild = ""

// checkPatches compares what patches do on each side. Facts describe a parent, and a patch
// can undo any of them, or a patch that is taken away may have been what kept a child safe.
func checkPatches(before, after krm.Family) []Alert {
	old, current := effects(before), effects(after)
	var found []Alert
	for _, child := range after.Unpatched {
		a := alerts{object: krm.IDOf(child)}
		_, deleted := current[a.object][wholeChild]
		switch fields := differingFields(old[a.object], current[a.object]); {
		case len(fields) == 0:
		case deleted:
			a.add(Patch, "a patch deletes it")
		case fields[0] == wholeChild:
			a.add(Patch, "a patch no longer deletes it")
		default:
			a.add(Patch, "what patches do to it changes, in %s", strings.Join(fields, ", "))
		}
		found = append(found, a.list...)
	}
	return found
}

func effects(family krm.Family) map[krm.ID]effect {
	all := map[krm.ID]effect{}
	for _, child := range family.Unpatched {
		if slices.Contains(family.Children, child) {
			continue
		}
		id := krm.IDOf(child)
		all[id] = effect{wholeChild: "deleted"}
		if i := slices.IndexFunc(family.Children, func(c krm.Child) bool { return krm.IDOf(c) == id }); i >= 0 {
			all[id] = effect{}
			all[id].record(nil, krm.FromChild(child).Tree(), krm.FromChild(family.Children[i]).Tree())
		}
	}
	return all
}

func (e effect) record(path *field.Path, before, after *yamltree.Node) {
	if reflect.DeepEqual(before, after) {
		return
	}
	old, oldHasParts := parts(path, before)
	current, hasParts := parts(path, after)
	if !oldHasParts || !hasParts || len(old)+len(current) == 0 {
		e[path.String()] = oneLine(after)
		return
	}
	both := maps.Clone(old)
	maps.Copy(both, current)
	for name, part := range both {
		if path == nil || path.Root().String() != "spec" || !slices.Contains(harmlessFields, name) {
			e.record(part.path, old[name].value, current[name].value)
		}
	}
}

type part struct {
	path  *field.Path
	value *yamltree.Node
}

// parts returns a mapping's fields, or a list's items by their names, which hold still
// when the parent adds an item. It reports false for a value that is compared whole.
func parts(path *field.Path, n *yamltree.Node) (map[string]part, bool) {
	all := map[string]part{}
	for key, value := range yamltree.Pairs(n) {
		all[key.Value] = part{path.Child(key.Value), value}
	}
	for _, item := range items(n) {
		name := yamltree.Text(item, "name")
		if _, repeated := all["["+name+"]"]; repeated || name == "" {
			return nil, false
		}
		all["["+name+"]"] = part{path.Key(name), item}
	}
	return all, n == nil || yamltree.IsMapping(n) || yamltree.IsList(n)
}

func differingFields(before, after effect) []string {
	return slices.DeleteFunc(sortedKeys(before, after), func(name string) bool {
		old, was := before[name]
		current, is := after[name]
		return was == is && old == current
	})
}

// sortedKeys returns the keys that either map has.
func sortedKeys(a, b map[string]string) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
