package host

import (
	"slices"
	"strconv"
	"strings"
)

const argoSyncWave = "argocd.argoproj.io/sync-wave"

// HookAnnotations each make an object a deploy hook.
var HookAnnotations = []string{"argocd.argoproj.io/hook", "helm.sh/hook"}

// IsHook reports whether an object with these annotations is a hook of Argo CD's or Helm's.
func IsHook(annotations map[string]string) bool {
	return slices.ContainsFunc(HookAnnotations, func(key string) bool { return annotations[key] != "" })
}

// OutliveReaders takes the annotations of an object and of its readers. It returns those by which Argo CD
// applies the object no later than any reader, and prunes it only once all else is healthy.
func OutliveReaders(own map[string]string, readers []map[string]string) map[string]string {
	added := map[string]string{argoSyncOptions: strings.TrimPrefix(own[argoSyncOptions]+",PruneLast=true", ",")}
	earliest := waveOf(own)
	for _, reader := range readers {
		earliest = min(earliest, waveOf(reader))
	}
	if earliest < waveOf(own) {
		added[argoSyncWave] = strconv.Itoa(earliest)
	}
	return added
}

// waveOf reads a wave as Argo CD does: without one, a Helm hook's weight counts.
func waveOf(annotations map[string]string) int {
	wave, err := strconv.Atoi(annotations[argoSyncWave])
	if err != nil {
		wave, _ = strconv.Atoi(annotations["helm.sh/hook-weight"])
	}
	return wave
}
