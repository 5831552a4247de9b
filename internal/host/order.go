package host

import (
	"slices"
	"strconv"
)

// SyncWaveAnnotation orders what Argo CD applies.
const SyncWaveAnnotation = "argocd.argoproj.io/sync-wave"

// HookAnnotations each make an object a deploy hook.
var HookAnnotations = []string{"argocd.argoproj.io/hook", "helm.sh/hook"}

// IsHook reports whether an object with these annotations is a hook of Argo CD's or Helm's.
func IsHook(annotations map[string]string) bool {
	return slices.ContainsFunc(HookAnnotations, func(key string) bool { return annotations[key] != "" })
}

// SyncWave reads a wave as Argo CD does: without one, a Helm hook's weight counts.
func SyncWave(annotations map[string]string) int {
	wave, err := strconv.Atoi(annotations[SyncWaveAnnotation])
	if err != nil {
		wave, _ = strconv.Atoi(annotations["helm.sh/hook-weight"])
	}
	return wave
}
