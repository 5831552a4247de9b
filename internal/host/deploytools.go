package host

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	argoSyncOptions, argoNoPruning = "argocd.argoproj.io/sync-options", "Prune=false"
	fluxPruning                    = "kustomize.toolkit.fluxcd.io/prune"
	applySetLabel                  = "applyset.kubernetes.io/part-of"
	// InstanceLabel is how an older Argo CD tracks an app's objects.
	InstanceLabel = "app.kubernetes.io/instance"
)

// AddSyncOption gives a child one of Argo CD's sync options, beside those in its parent's annotations.
func AddSyncOption(child metav1.Object, ofParent map[string]string, option string) {
	annotations := map[string]string{}
	maps.Copy(annotations, child.GetAnnotations())
	annotations[argoSyncOptions] = strings.TrimPrefix(ofParent[argoSyncOptions]+","+option, ",")
	child.SetAnnotations(annotations)
}

// KeepFromPruning changes a live object so that Argo CD, Flux and kubectl leave
// it in the cluster when it leaves their manifests.
func KeepFromPruning(o metav1.Object) {
	labels, annotations := o.GetLabels(), withoutNoPruning(o.GetAnnotations())
	annotations[argoSyncOptions] = strings.TrimPrefix(annotations[argoSyncOptions]+","+argoNoPruning, ",")
	annotations[fluxPruning] = "disabled"
	for _, key := range CopyAnnotations {
		delete(annotations, key)
	}
	delete(labels, applySetLabel)
	o.SetAnnotations(annotations)
	o.SetLabels(labels)
}

// AllowPruning takes away the annotations that [KeepFromPruning] adds.
func AllowPruning(o metav1.Object) { o.SetAnnotations(withoutNoPruning(o.GetAnnotations())) }

func withoutNoPruning(annotations map[string]string) map[string]string {
	if annotations == nil {
		return map[string]string{}
	}
	options := slices.DeleteFunc(strings.Split(annotations[argoSyncOptions], ","), func(option string) bool {
		return strings.TrimSpace(option) == argoNoPruning
	})
	annotations[argoSyncOptions] = strings.Join(options, ",")
	if annotations[argoSyncOptions] == "" {
		delete(annotations, argoSyncOptions)
	}
	delete(annotations, fluxPruning)
	return annotations
}

// IsTracking reports whether a deploy tool, not the user, put a label or annotation on a live object.
func IsTracking(key string) bool {
	return IsBookkeeping(key) || strings.HasPrefix(key, "meta.helm.sh/") ||
		slices.Contains([]string{argoSyncOptions, fluxPruning, applySetLabel, InstanceLabel}, key)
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

// These name the Helm release that holds a live object.
const (
	HelmReleaseAnnotation   = "meta.helm.sh/release-name"
	HelmNamespaceAnnotation = "meta.helm.sh/release-namespace"
)

// HelmKeepAnnotation stops Helm from deleting an object that leaves its chart, if its value is keep.
const HelmKeepAnnotation = "helm.sh/resource-policy"

// FluxSubstitution, as a label or an annotation with the value Disabled, keeps Flux from filling in ${variables}.
const (
	FluxSubstitution = "kustomize.toolkit.fluxcd.io/substitute"
	Disabled         = "disabled"
)

// SkipsSubstitution reports whether an object has it.
func SkipsSubstitution(labels, annotations map[string]string) bool {
	return labels[FluxSubstitution] == Disabled || annotations[FluxSubstitution] == Disabled
}
