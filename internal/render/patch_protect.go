package render

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// protectedFields are a child's identity, mark and selector.
var protectedFields = [][]string{
	{"apiVersion"},
	{"kind"},
	{"metadata", "name"},
	{"metadata", "namespace"},
	{"metadata", "labels", api.ManagedByLabel},
	{"spec", "selector"},
	{"spec", "podSelector"},
}

// changedProtectedField names the first field that differs but must not, or "".
// more are the fields that the parent's kind protects.
func changedProtectedField(before, after *krm.Object, more [][]string) string {
	old, patched := before.Tree(), after.Tree()
	fields := slices.Concat(protectedFields, more)
	for _, key := range slices.Sorted(maps.Keys(before.Annotations)) {
		if strings.HasPrefix(key, "precast.dev/") {
			fields = append(fields, []string{"metadata", "annotations", key})
		}
	}
	for key := range yamltree.Pairs(yamltree.Get(old, "spec", "selector", "matchLabels")) {
		fields = append(fields, []string{"spec", "template", "metadata", "labels", key.Value})
	}
	for _, keys := range fields {
		if !reflect.DeepEqual(yamltree.Get(old, keys...), yamltree.Get(patched, keys...)) {
			return strings.Join(keys, ".")
		}
	}
	return ""
}
