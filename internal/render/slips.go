package render

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

const (
	annotationPrefix = "precast.dev/"
	// maxAnnotationSlip takes precast.io/seal for precast.dev/seal.
	maxAnnotationSlip = 3
	// maxSlip is how many letters of a kind or group may be off for it to count as a
	// slip, rather than as another project's. A short kind is that close to too many.
	maxSlip, minKindLength = 2, 6
)

// annotationRule says which kinds each annotation of precast's has an effect on.
type annotationRule struct {
	kinds map[string][]string
	// slips holds the annotation that each foreign key was meant to be, or "".
	slips map[string]string
}

// checkAnnotations refuses an annotation that nothing would read, since its author relies on it.
func checkAnnotations(objects []*krm.Object, kinds krm.Kinds, findings *krm.Findings) {
	readOn := map[string][]string{krm.AddedLocalConfig: {krm.AnyKind}, markerAnnotation: {config.Kind.Kind}}
	for _, kind := range kinds {
		for _, name := range kind.Annotations {
			readOn[name] = append(readOn[name], kind.Kind)
		}
		for name, others := range kind.OtherAnnotations {
			readOn[name] = append(readOn[name], others...)
		}
	}
	rule := annotationRule{readOn, map[string]string{}}
	for _, o := range objects {
		if !o.IsChild() {
			rule.check(o, findings.On(o))
		}
	}
}

func (r annotationRule) check(o *krm.Object, report *krm.Report) {
	isIgnored := func(name string) bool {
		return !slices.Contains(r.kinds[name], o.ID.Kind) && !slices.Contains(r.kinds[name], krm.AnyKind)
	}
	for key := range o.Annotations {
		path := field.NewPath("metadata", "annotations").Key(key)
		switch {
		case !isIgnored(key):
		case r.kinds[key] != nil:
			report.Errorf(path, "this has no effect on the kind %s; move it to the %s", o.ID.Kind, r.placeOf(key))
		case r.meant(key) != "":
			report.Errorf(path, "unknown annotation; did you mean %s?", r.meant(key))
		case strings.HasPrefix(key, annotationPrefix):
			choices := slices.DeleteFunc(slices.Sorted(maps.Keys(r.kinds)), func(name string) bool {
				return isIgnored(name) || name == krm.AddedLocalConfig
			})
			report.Errorf(path, "unknown annotation; remove it, or use one of %s", strings.Join(choices, ", "))
		}
	}
	r.checkMisplaced(o.Labels, field.NewPath("metadata", "labels"), report)
	// Only a pod's template is checked, as a SealedSecret's holds its Secret's annotations.
	if o.MayContain(annotationPrefix) && yamltree.Get(o.Tree(), "spec", "template", "spec", "containers") != nil {
		onPods := yamltree.TextMap(o.Tree(), "spec", "template", "metadata", "annotations")
		r.checkMisplaced(onPods, field.NewPath("spec", "template", "metadata", "annotations"), report)
	}
}

func (r annotationRule) checkMisplaced(metadata map[string]string, path *field.Path, report *krm.Report) {
	for key := range metadata {
		if r.kinds[key] != nil {
			report.Errorf(path.Key(key), "this has no effect here; move it to metadata.annotations of the %s", r.placeOf(key))
		}
	}
}

func (r annotationRule) placeOf(name string) string { return strings.Join(r.kinds[name], " or ") }

func (r annotationRule) meant(key string) string {
	if _, known := r.slips[key]; !known {
		r.slips[key] = ""
		nearest, ok := yamltree.Nearest(key, slices.Sorted(maps.Keys(r.kinds)))
		if ok && yamltree.Distance(key, nearest) <= maxAnnotationSlip {
			r.slips[key] = nearest
		}
	}
	return r.slips[key]
}

// reportNearMisses finds objects that were meant to be parents, and would
// otherwise pass through in silence.
func reportNearMisses(input []*krm.Object, parents krm.Kinds, findings *krm.Findings) {
	for _, objects := range krm.GroupBy(input, func(o *krm.Object) schema.GroupKind { return o.ID.GroupKind }) {
		kind := objects[0].ID.GroupKind
		for _, parent := range parents {
			if !isNearMiss(kind, parent.GroupKind) {
				continue
			}
			for _, o := range objects {
				if kind.Kind != parent.Kind {
					findings.On(o).Errorf(field.NewPath("kind"), "unknown kind; did you mean %q?", parent.Kind)
				}
				if kind.Group != parent.Group {
					findings.On(o).Errorf(field.NewPath("apiVersion"), "the group of %s is %s; put that before the version",
						parent.Kind, parent.Group)
				}
			}
		}
	}
}

func isNearMiss(kind, parent schema.GroupKind) bool {
	if len(parent.Kind) < minKindLength && kind.Group != parent.Group && !strings.EqualFold(kind.Kind, parent.Kind) ||
		yamltree.Distance(kind.Kind, parent.Kind) > maxSlip {
		return false
	}
	// The core group has no kind like ours, so there the group was left out.
	return kind.Group == "" || parent.Group != "" && yamltree.Distance(kind.Group, parent.Group) <= maxSlip
}
