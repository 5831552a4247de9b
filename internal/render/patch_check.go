package render

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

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

const patchedConfigAnnotation = "precast.dev/patched-config-hash"

// rollOnPatchedConfig makes a family's pods roll when a patch changes its
// ConfigMap. The hash that the function put on them is of the unpatched one.
func rollOnPatchedConfig(before, after []krm.Child) {
	hash := configHash(after)
	if hash == configHash(before) {
		return
	}
	for _, child := range after {
		if deployment, ok := child.(*appsv1.Deployment); ok {
			annotations := map[string]string{patchedConfigAnnotation: hash}
			maps.Copy(annotations, deployment.Spec.Template.Annotations)
			deployment.Spec.Template.Annotations = annotations
		}
	}
}

func configHash(children []krm.Child) string {
	hash := sha256.New()
	for _, child := range children {
		if configMap, ok := child.(*corev1.ConfigMap); ok {
			fmt.Fprintf(hash, "%q", configMap.Data) // fmt sorts a map's keys
		}
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}
