package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// managedAnnotation lets the Sealed Secrets controller take over a Secret that it did not make.
// It must be on the live Secret: in the SealedSecret it does nothing.
const managedAnnotation = "sealedsecrets.bitnami.com/managed"

func isAnnotatedForAWSSSM(o *object) bool { return seal.HasOperatorAnnotations(o.GetAnnotations()) }

func isOfferedToSealing(secret *object) bool { return secret.annotation(managedAnnotation) == "true" }

func isUnsealed(secret *object) bool {
	owner := metav1.GetControllerOfNoCopy(secret)
	return owner != nil && owner.Kind == sealedKind.Kind
}

// isFilledByAWSSSM reports whether the operator's label selector admits an annotated Secret.
func (s *survey) isFilledByAWSSSM(secret *object) bool {
	return len(s.deployments[awsSSM]) == 0 || slices.ContainsFunc(s.deployments[awsSSM], func(d *object) bool {
		selector, err := labels.Parse(s.settingsOf(awsSSM, d).labelSelector())
		return err != nil || selector.Matches(labels.Set(secret.GetLabels()))
	})
}

// isOpenEnded reports whether a family is a Secret whose entries are named by its parameters.
func (f *family) isOpenEnded() bool {
	return f.parent != nil &&
		slices.Contains([]string{seal.Directory, seal.StringList}, seal.OperatorType(f.parent.GetAnnotations()))
}

// checkSecret looks for what the SealedSecret would take away, as it replaces all of its Secret.
func (s *survey) checkSecret(f *family) {
	live, sealed := s.live[f.id], s.rendered.sealedFor(f.id)
	if live == nil || sealed == nil || isUnsealed(live) {
		return
	}
	if f.parent == nil && !isOfferedToSealing(live) {
		s.block("SecretNotManaged", f.id, "it exists and is not aws-ssm's, so Sealed Secrets would refuse to fill it",
			"Keep it out of the manifests until the move is done, or annotate the live Secret "+managedAnnotation+"=true")
		return
	}

	if lost := missingFrom(sealed.keys("spec", "encryptedData"), live.keys("data")); len(lost) > 0 {
		s.block("EntryLost", f.id, "it would lose the entry "+join(lost),
			"Add the entry to the Secret in the manifests. If no workload reads it, remove it from the live Secret")
	}
	const cure = "Make the manifests match, or replace the live Secret before the move"
	liveType, sealedType := cmp.Or(live.text("type"), "Opaque"), cmp.Or(sealed.text("spec", "template", "type"), "Opaque")
	if sealedType != liveType {
		s.block("ImmutableField", live, fmt.Sprintf("its type cannot change from %s to %s", liveType, sealedType), cure)
	}
	added := missingFrom(live.keys("data"), sealed.keys("spec", "encryptedData"))
	if live.field("immutable") == true && len(added) > 0 {
		s.block("ImmutableField", live, "it is immutable, so it cannot gain the entry "+join(added), cure)
	}
	if release := releaseOf(live); release != "" && live.annotation(host.HelmKeepAnnotation) != "keep" {
		s.block("HeldByHelm", f.id, fmt.Sprintf("the Helm release %s would delete it once it leaves the chart", release),
			fmt.Sprintf("Annotate it %s: keep in the chart, and upgrade the release", host.HelmKeepAnnotation))
	}
	for _, part := range []string{"labels", "annotations"} {
		lost := missingFrom(sealed.keys("spec", "template", "metadata", part), live.keys("metadata", part))
		lost = missingFrom([]string{managedAnnotation, api.ManagedByLabel}, lost)
		lost = slices.DeleteFunc(lost, host.IsTracking)
		lost = slices.DeleteFunc(lost, seal.IsOperatorAnnotation)
		if len(lost) > 0 {
			s.blockUnlessAccepted("MetadataLost", f.id, "it would lose the "+part+" "+join(lost), "Add them to the manifests")
		}
	}
}

// offer readies a Secret that is about to leave the manifests. Sealed Secrets clears these annotations.
func offer(secret *object) {
	host.KeepFromPruning(secret)
	secret.annotate(managedAnnotation, "true")
}

func (s *survey) verifySecret(sealed *object) {
	live := s.live[secretKind.id(sealed.GetNamespace(), sealed.GetName())]
	synced := sealed.item("type", "Synced", "status", "conditions")
	switch {
	case strings.Contains(synced.text("message"), "is not managed"):
		s.block(reasonPending, sealed, "Sealed Secrets refused the Secret, which was not handed over first",
			"Run `precast-migrate backup` and `handover`, then restart that controller: it does not try again by itself")
	case synced.text("status") != "True" || live == nil:
		s.block(reasonPending, sealed, "it is not synced", "See its status, and the Sealed Secrets controller's log")
	default:
		s.verifyEntries(live, s.saved[live.id()])
	}
}

func (s *survey) verifyEntries(live, saved *object) {
	if lost := missingFrom(live.keys("data"), saved.keys("data")); len(lost) > 0 {
		s.block("EntryLost", live, "it has lost the entry "+join(lost),
			"Add the entry to the manifests. Its value is in the backup's folder "+secretsFolder)
	}
	changed := slices.DeleteFunc(live.keys("data"), func(key string) bool {
		return saved.entry(key) == nil || saved.text("data", key) == live.text("data", key)
	})
	if len(changed) > 0 {
		s.note(live, "the entry "+join(changed)+" has another value than in the backup",
			"That is right if the parameter has changed, or if aws-ssm did not decrypt it")
	}
}

// returnSecrets gives aws-ssm each Secret that it once filled, with the values that it has now.
func (r *rollback) returnSecrets() {
	for _, secret := range r.saved.sorted(secretKind) {
		// A key or a client is saved again when it changes, and by then may have lost aws-ssm's annotations.
		saved := r.backup.latest(secret.id(), isAnnotatedForAWSSSM).object
		live, sealed := r.live[secret.id()], r.live.sealedFor(secret.id())
		switch {
		case saved == nil:
			continue
		case live == nil && sealed != nil:
			r.restore(withoutManagedAnnotation(saved))
		case live != nil && (isOfferedToSealing(live) || sealed != nil && isUnsealed(live)):
			r.add(edit(live, "give back to aws-ssm", func(o *object) {
				o.SetAnnotations(withoutManagedAnnotation(saved).GetAnnotations())
				o.SetLabels(saved.GetLabels())
				disown(o, sealed)
			}))
		}
		r.deleteSealed(sealed)
	}
}

// checkLeftSealed finds what a revert of the manifests would prune. That is right only for a rolled copy.
func (r *rollback) checkLeftSealed() {
	for _, f := range r.families(awsSSM) {
		sealed := r.live.sealedFor(f.id)
		if r.scope.has(awsSSM) && sealed != nil && sealed.GetDeletionTimestamp() == nil && !r.touched.Has(sealed.id()) {
			r.blockPruning(f.id, "aws-ssm does not take it back")
		}
	}
}

// blockPruning is for a Secret that stays sealed. Only the user knows whether the reverted manifests have it.
func (r *rollback) blockPruning(secret krm.ID, harm string) {
	r.blockUnlessAccepted("WouldBePruned", secret,
		"it is deleted if the reverted manifests lack its SealedSecret, and "+harm,
		"Delete the SealedSecret with --cascade=orphan")
}

// withoutManagedAnnotation is for a Secret that was saved after its handover.
func withoutManagedAnnotation(saved *object) *object {
	o := saved.clone()
	if isOfferedToSealing(o) {
		o.remove("metadata", "annotations", managedAnnotation)
		host.AllowPruning(o)
	}
	return o
}

// deleteSealed takes nil for none.
func (r *rollback) deleteSealed(sealed *object) {
	if sealed != nil && sealed.GetDeletionTimestamp() == nil {
		r.add(deletion(sealed, "delete, and keep its Secret"))
	}
}
