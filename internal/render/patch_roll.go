package render

import (
	"crypto/sha256"
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/krm"
)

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
