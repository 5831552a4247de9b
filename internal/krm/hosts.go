package krm

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/precast-krm/precast/api"
)

// Annotations by which kustomize and kpt talk to functions.
const (
	LocalConfigAnnotation = "config.kubernetes.io/local-config"
	FunctionAnnotation    = "config.kubernetes.io/function"
	OriginAnnotation      = "config.kubernetes.io/origin"

	PathAnnotation        = internalPrefix + "path"
	IndexAnnotation       = internalPrefix + "index"
	PackagePathAnnotation = internalPrefix + "package-path"
	LegacyPathAnnotation  = "config.kubernetes.io/path"
	LegacyIndexAnnotation = "config.kubernetes.io/index"

	// SelectionAnnotation is on the items of a function that kpt runs with selectors.
	SelectionAnnotation = "internal.config.k8s.io/kpt-resource-id"

	internalPrefix = "internal.config.kubernetes.io/"
)

// LocalConfigNote is on an object that precast, not its author, made local config.
const LocalConfigNote = "precast.dev/added-local-config"

// CopyAnnotations hold a copy of their object, with the values if it is a Secret.
var CopyAnnotations = []string{
	"kubectl.kubernetes.io/last-applied-configuration",
	"kubecfg.ksonnet.io/last-applied-configuration",
	"kapp.k14s.io/original",
	"kapp.k14s.io/original-diff",
}

// bookkeeping lists, by prefix, the labels and annotations that describe one
// object to some tool and would be wrong on any other.
var bookkeeping = append([]string{
	internalPrefix,
	SelectionAnnotation,
	LocalConfigAnnotation,
	FunctionAnnotation,
	OriginAnnotation,
	LegacyPathAnnotation,
	LegacyIndexAnnotation,
	"alpha.config.kubernetes.io/transformations",
	"config.k8s.io/",
	"kustomize.config.k8s.io/",
	"internal.kpt.dev/",
	"argocd.argoproj.io/tracking-id",
	"argocd.argoproj.io/installation-id",
	"kustomize.toolkit.fluxcd.io/name", // and /namespace
	"precast.dev/",
	api.HijackLabel,
}, CopyAnnotations...)

// Inheritable returns a copy of a parent's labels or annotations without the
// hosts' bookkeeping and precast's own.
func Inheritable(metadata map[string]string) map[string]string {
	inherited := maps.Clone(metadata)
	maps.DeleteFunc(inherited, func(key, _ string) bool {
		return slices.ContainsFunc(bookkeeping, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
	return inherited
}

// NeedsHashSuffix reports whether kustomize will yet add a hash to the object's name.
func (o *Object) NeedsHashSuffix() bool {
	return o.Annotations[internalPrefix+"needsHashSuffix"] == "enabled"
}

func (o *Object) isHelmHook() bool { return o.Annotations["helm.sh/hook"] != "" }

// PreviousNames returns the names that the object had in inner kustomizations,
// oldest first. Only a transformer is told of them.
func (o *Object) PreviousNames() []string { return o.history("previousNames") }

func (o *Object) history(name string) []string {
	if list := o.Annotations[internalPrefix+name]; list != "" {
		return strings.Split(list, ",")
	}
	return nil
}

// renamedAlike reports whether kustomize gave two objects the same prefixes and
// suffixes, as it does to those of one base.
func renamedAlike(a, b *Object) bool {
	return slices.Equal(a.history("prefixes"), b.history("prefixes")) &&
		slices.Equal(a.history("suffixes"), b.history("suffixes"))
}

// Path returns the file that the host keeps the object in, or "".
func (o *Object) Path() string {
	return cmp.Or(o.Annotations[PathAnnotation], o.Annotations[LegacyPathAnnotation])
}
