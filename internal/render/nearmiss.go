package render

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// maxSlip is how many letters of a kind or group may be off for it to count as a
// slip, rather than as another project's. A short kind is that close to too many.
const maxSlip, minKindLength = 2, 6

// reportNearMisses finds objects that were meant to be parents, and would
// otherwise pass through in silence.
func reportNearMisses(index *krm.Index, parents krm.Kinds, findings *krm.Findings) {
	for kind, objects := range index.ByKind() {
		for _, parent := range parents {
			for i := 0; i < len(objects) && kind != parent.GroupKind && isNearMiss(kind, parent.GroupKind); i++ {
				reportNearMiss(kind, parent.GroupKind, findings.On(objects[i]))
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

func reportNearMiss(kind, parent schema.GroupKind, report *krm.Report) {
	if kind.Kind != parent.Kind {
		report.Errorf(field.NewPath("kind"), "unknown kind; did you mean %q?", parent.Kind)
	}
	if kind.Group != parent.Group {
		report.Errorf(field.NewPath("apiVersion"), "the group of %s is %s; put that before the version",
			parent.Kind, parent.Group)
	}
}
