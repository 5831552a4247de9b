// Package host knows the labels and annotations of the programs that run precast
// or deploy its output. Each subpackage holds the rest of what is known about one.
package host

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// The labels and annotations that other packages read or write.
const (
	// LocalConfigAnnotation marks an object that is meant for tools, not for a cluster.
	LocalConfigAnnotation = "config.kubernetes.io/local-config"
	// SyncWaveAnnotation orders what Argo CD applies.
	SyncWaveAnnotation = "argocd.argoproj.io/sync-wave"
	// HelmReleaseAnnotation and HelmNamespaceAnnotation name the release that holds a live object.
	HelmReleaseAnnotation   = "meta.helm.sh/release-name"
	HelmNamespaceAnnotation = "meta.helm.sh/release-namespace"
	// HelmKeepAnnotation stops Helm from deleting an object that leaves its chart, if its value is keep.
	HelmKeepAnnotation = "helm.sh/resource-policy"
	// FluxSubstitution keeps Flux from filling in ${variables}, as a label or an annotation with the value Disabled.
	FluxSubstitution = "kustomize.toolkit.fluxcd.io/substitute"
	Disabled         = "disabled"

	argoSyncOptions, argoNoPruning = "argocd.argoproj.io/sync-options", "Prune=false"
	fluxPruning                    = "kustomize.toolkit.fluxcd.io/prune"
	applySetLabel                  = "applyset.kubernetes.io/part-of"
	// instanceLabel is how an older Argo CD tracks an app's objects.
	instanceLabel = "app.kubernetes.io/instance"
)

// CopyAnnotations hold a copy of their object, with the values if it is a Secret.
var CopyAnnotations = []string{
	"kubectl.kubernetes.io/last-applied-configuration",
	"kubecfg.ksonnet.io/last-applied-configuration",
	"kapp.k14s.io/original",
	"kapp.k14s.io/original-diff",
}

var bookkeepingPrefixes = append([]string{
	LocalConfigAnnotation,
	"config.kubernetes.io/function",
	"config.kubernetes.io/origin",
	"config.kubernetes.io/path",
	"config.kubernetes.io/index",
	"internal.config.kubernetes.io/",
	"internal.config.k8s.io/kpt-resource-id",
	"alpha.config.kubernetes.io/transformations",
	"config.k8s.io/",
	"kustomize.config.k8s.io/",
	"internal.kpt.dev/",
	"argocd.argoproj.io/tracking-id",
	"argocd.argoproj.io/installation-id",
	"kustomize.toolkit.fluxcd.io/name", // and /namespace
	"precast.dev/",
}, CopyAnnotations...)

// IsBookkeeping reports whether a label or annotation describes one object to
// some tool, precast included, and would be wrong on any other object.
func IsBookkeeping(key string) bool {
	return slices.ContainsFunc(bookkeepingPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// Inheritable returns a copy of labels or annotations without the bookkeeping.
func Inheritable(metadata map[string]string) map[string]string {
	inherited := maps.Clone(metadata)
	maps.DeleteFunc(inherited, func(key, _ string) bool { return IsBookkeeping(key) })
	return inherited
}

// ForTemplate is [Inheritable] for an object that a controller makes from a template.
// What it leaves goes into the source hash, which is a stored format.
func ForTemplate(o metav1.Object) (labels, annotations map[string]string) {
	labels, annotations = Inheritable(o.GetLabels()), Inheritable(o.GetAnnotations())
	delete(labels, instanceLabel) // Argo CD would take the object for a stray one of its app
	// Helm tells by this which file a post-renderer's output belongs to, and takes it off only the top of an object.
	delete(annotations, "postrenderer.helm.sh/postrender-filename")
	return labels, annotations
}

// IsHelmHook reports whether an object with these annotations is a hook of Helm's.
func IsHelmHook(annotations map[string]string) bool { return annotations["helm.sh/hook"] != "" }

// IsFunctionConfig reports whether these annotations tell a host to run a function.
func IsFunctionConfig(annotations map[string]string) bool {
	return annotations["config.kubernetes.io/function"] != ""
}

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

// AddSyncOption gives a child one of Argo CD's sync options, beside those in its parent's annotations.
func AddSyncOption(child metav1.Object, ofParent map[string]string, option string) {
	options := strings.TrimPrefix(ofParent[argoSyncOptions]+","+option, ",")
	child.SetAnnotations(labels.Merge(child.GetAnnotations(), labels.Set{argoSyncOptions: options}))
}

// KeepFromPruning changes a live object so that Argo CD, Flux and kubectl leave
// it in the cluster when it leaves their manifests.
func KeepFromPruning(o metav1.Object) {
	AllowPruning(o)
	AddSyncOption(o, o.GetAnnotations(), argoNoPruning)
	labels, annotations := o.GetLabels(), o.GetAnnotations()
	annotations[fluxPruning] = Disabled
	for _, key := range CopyAnnotations {
		delete(annotations, key)
	}
	delete(labels, applySetLabel)
	o.SetAnnotations(annotations)
	o.SetLabels(labels)
}

// AllowPruning takes away the annotations that [KeepFromPruning] adds.
func AllowPruning(o metav1.Object) {
	annotations := o.GetAnnotations()
	options := slices.DeleteFunc(strings.Split(annotations[argoSyncOptions], ","), func(option string) bool {
		return slices.Contains([]string{argoNoPruning, ""}, strings.TrimSpace(option))
	})
	delete(annotations, argoSyncOptions)
	delete(annotations, fluxPruning)
	if len(options) > 0 {
		annotations[argoSyncOptions] = strings.Join(options, ",")
	}
	o.SetAnnotations(annotations)
}

// IsTracking reports whether a deploy tool, not the user, put a label or annotation on a live object.
func IsTracking(key string) bool {
	return IsBookkeeping(key) || strings.HasPrefix(key, "meta.helm.sh/") ||
		slices.Contains([]string{argoSyncOptions, fluxPruning, applySetLabel, instanceLabel}, key)
}

// SyncedBy names what keeps a live object in step with Git, or returns "".
func SyncedBy(o metav1.Object) string {
	labels := o.GetLabels()
	if name := labels["helm.toolkit.fluxcd.io/name"]; name != "" {
		return "Flux's HelmRelease " + labels["helm.toolkit.fluxcd.io/namespace"] + "/" + name
	}
	if name := labels["kustomize.toolkit.fluxcd.io/name"]; name != "" {
		return "Flux's Kustomization " + labels["kustomize.toolkit.fluxcd.io/namespace"] + "/" + name
	}
	if app, _, tracked := strings.Cut(o.GetAnnotations()["argocd.argoproj.io/tracking-id"], ":"); tracked {
		return "Argo CD's app " + app
	}
	return ""
}

// SkipsSubstitution reports whether an object has [FluxSubstitution].
func SkipsSubstitution(labels, annotations map[string]string) bool {
	return labels[FluxSubstitution] == Disabled || annotations[FluxSubstitution] == Disabled
}
