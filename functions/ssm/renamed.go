package ssm

import (
	"cmp"
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// checkRenamed reports the SealedSecrets of an earlier render that have since
// been moved out of their scope. Those of this run's sources are replaced or
// pruned, so they do not count.
func (r *run) checkRenamed(sources []*source) {
	remade := make(map[krm.ID]bool, len(sources))
	for _, s := range sources {
		remade[s.object.ID] = true
	}
	for _, o := range r.Index.OfKind(seal.SealedKind) {
		kind, owner, marked := o.Owner()
		isRemade := func(name string) bool {
			id := krm.ID{GroupKind: seal.SecretKind, Namespace: o.ID.Namespace, Name: name}
			return marked && kind == id.Kind && remade[id]
		}
		if !o.IsLocalConfig() && !isRemade(owner) && !isRemade(o.ID.Name) {
			checkTarget(o, r.Findings.On(o))
		}
	}
}

func checkTarget(o *krm.Object, report *krm.Report) {
	sealedFor := o.Annotations[api.SealedForAnnotation]
	sealedNamespace, _, _ := strings.Cut(sealedFor, "/")
	// An object without a namespace may yet be applied to the right one.
	opensAs := seal.ScopeOf(o.Annotations, seal.Strict).Target(cmp.Or(o.ID.Namespace, sealedNamespace), o.ID.Name)
	if sealedFor != "" && sealedFor != opensAs {
		report.Errorf(annotationsPath.Key(api.SealedForAnnotation), "this was sealed for %s and would be opened as %s, "+
			"which no cluster can do; seal after the last renaming, as `precast render` does, or undo the change",
			sealedFor, opensAs)
	}
}
