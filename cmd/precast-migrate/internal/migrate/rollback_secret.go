package migrate

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// returnSecrets gives aws-ssm each Secret that it once filled, with the values that it has now.
func (r *rollback) returnSecrets() {
	for _, saved := range r.backup.saved.sorted(secretKind) {
		live, sealed := r.live[saved.id()], r.sealedFor(saved.id())
		switch {
		case !seal.HasOperatorAnnotations(saved.GetAnnotations()):
			continue
		case live == nil && sealed != nil:
			r.restore(withoutOffer(saved))
		case live != nil && (isOfferedToSealing(live) || sealed != nil && isUnsealed(live)):
			r.returns = append(r.returns, edit(live, "give back to aws-ssm", func(o *object) {
				o.SetAnnotations(withoutOffer(saved).GetAnnotations())
				o.SetLabels(saved.GetLabels())
				disown(o, sealed)
			}))
		}
		r.deleteSealed(sealed)
	}
}

// noteSealedSecrets names those that a revert of the manifests would prune, and with them their Secrets.
func (r *rollback) noteSealedSecrets() {
	deleted := sets.New[krm.ID]()
	for _, c := range r.returns {
		deleted.Insert(c.target)
	}
	for _, sealed := range r.live.sorted(sealedKind) {
		if isMarked(sealed) && sealed.GetDeletionTimestamp() == nil && !deleted.Has(sealed.id()) {
			r.note(sealed, "aws-ssm does not take it back, and its Secret is deleted with it",
				"Keep it in the manifests for as long as you need that Secret")
		}
	}
}

// withoutOffer is for a Secret that was saved after its handover.
func withoutOffer(saved *object) *object {
	o := saved.clone()
	if isOfferedToSealing(o) {
		o.remove("metadata", "annotations", managedAnnotation)
		host.AllowPruning(o)
	}
	return o
}

// sealedFor returns the SealedSecret that precast rendered for a Secret, or nil.
func (r *rollback) sealedFor(secret krm.ID) *object {
	if sealed := r.live[sealedKind.id(secret.Namespace, secret.Name)]; isMarked(sealed) {
		return sealed
	}
	return nil
}

// deleteSealed takes nil for none.
func (r *rollback) deleteSealed(sealed *object) {
	if sealed != nil && sealed.GetDeletionTimestamp() == nil {
		r.returns = append(r.returns, deletion(sealed, "delete, and keep its Secret", metav1.DeletePropagationOrphan))
	}
}
