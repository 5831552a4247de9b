package pipeline

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/suggest"
)

// maxSlip is how many letters of a kind or group may be off for it to count as
// a slip, rather than as another project's.
const maxSlip = 2

// reportNearMisses finds objects that were meant to be parents, and would
// otherwise pass through in silence.
func reportNearMisses(index *krm.Index, functions []krm.Function, findings *krm.Findings) {
	seen := map[schema.GroupKind]bool{}
	for _, o := range index.Objects() {
		kind := o.ID.GroupKind
		if seen[kind] {
			continue
		}
		seen[kind] = true
		for _, f := range functions {
			if kind == f.Parent || !isNearMiss(kind, f.Parent) {
				continue
			}
			for _, o := range index.OfKind(kind) {
				reportNearMiss(kind, f.Parent, findings.On(o))
			}
		}
	}
}

func isNearMiss(kind, parent schema.GroupKind) bool {
	if suggest.Distance(kind.Kind, parent.Kind) > maxSlip {
		return false
	}
	// The core group has no kind like ours, so there the group was left out.
	return kind.Group == "" || parent.Group != "" && suggest.Distance(kind.Group, parent.Group) <= maxSlip
}

func reportNearMiss(kind, parent schema.GroupKind, report *krm.Report) {
	if kind.Kind != parent.Kind {
		report.Errorf(field.NewPath("kind"), "unknown kind; did you mean %q?", parent.Kind)
	}
	if kind.Group != parent.Group {
		report.Errorf(field.NewPath("apiVersion"), "the group of %s is %s; put that before the version", parent.Kind, parent.Group)
	}
}
