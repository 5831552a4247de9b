// Package host knows the labels and annotations of the programs that run precast
// or deploy its output. Each subpackage holds the rest of what is known about one.
package host

import (
	"maps"
	"slices"
	"strings"
)

// LocalConfigAnnotation marks an object that is meant for tools, not for a cluster.
const LocalConfigAnnotation = "config.kubernetes.io/local-config"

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

// ForTemplate is [Inheritable] for an object that a controller makes from a template. Helm tells by an
// annotation which file a post-renderer's output belongs to, and takes it off only the top of an object.
func ForTemplate(annotations map[string]string) map[string]string {
	inherited := Inheritable(annotations)
	delete(inherited, "postrenderer.helm.sh/postrender-filename")
	return inherited
}

// IsHelmHook reports whether an object with these annotations is a hook of Helm's.
func IsHelmHook(annotations map[string]string) bool { return annotations["helm.sh/hook"] != "" }

// IsFunctionConfig reports whether these annotations tell a host to run a function.
func IsFunctionConfig(annotations map[string]string) bool {
	return annotations["config.kubernetes.io/function"] != ""
}
