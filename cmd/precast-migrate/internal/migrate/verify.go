package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
)

// reasonPending marks a blocker that may pass by itself.
const reasonPending = "Pending"

// Verify waits for the deploy to settle, and compares the cluster with the
// manifests and the backup. It changes nothing, and returns [ErrBlocked] on any fault.
func (m *Migration) Verify(ctx context.Context) error {
	backup, err := m.openBackup(ctx, false)
	if err != nil {
		return err
	}
	rendered, err := m.render(ctx, krm.Describe)
	if err != nil {
		return err
	}
	var s *survey
	err = m.await(ctx, func() (_ string, err error) {
		if s, err = m.survey(ctx); err != nil {
			return "", err
		}
		s.compare(rendered)
		s.saved = backup.saved
		s.verify()
		return s.pending(), nil
	})
	if err != nil && !errors.Is(err, errLate) {
		return err
	}
	verified := slices.DeleteFunc(s.families(s.operators()...), func(f *family) bool { return f.rendered == nil })
	return m.finish(&s.findings, "Verified "+count(len(verified), "parent")+", and no field is left to an operator.")
}

func (s *survey) verify() {
	s.checkStopped()
	for _, f := range s.families(s.operators()...) {
		s.checkInManifests(f)
		if len(f.rendered) > 0 {
			s.verifyFamily(f)
		}
	}
	if lost := s.lostLabels(); len(lost) > 0 {
		s.block("LabelLost", gatewayNamespace, "it has lost the label "+join(lost)+", which NetworkPolicies may select",
			"Put it back with `kubectl label`. Its value is in the backup's folder "+sharedFolder)
	}
}

// pending returns what to wait for, or "" if waiting cannot help.
func (s *survey) pending() string {
	if len(s.Blockers) == 0 || slices.ContainsFunc(s.Blockers, func(f finding) bool { return f.Reason != reasonPending }) {
		return ""
	}
	first := s.Blockers[0]
	return fmt.Sprintf("%s, such as %s: %s", count(len(s.Blockers), "check"), first.Object, first.Message)
}

func (s *survey) verifyFamily(f *family) {
	s.checkTakenOver(f)
	if i := slices.IndexFunc(f.rendered, func(child *object) bool { return !isMarked(s.live[child.id()]) }); i >= 0 {
		s.block(reasonPending, f.rendered[i], "it is not deployed", "Deploy precast's output, and see your deploy tool's log")
		return
	}
	for _, child := range f.children {
		if child.is(sealedKind) {
			s.verifySecret(child)
		}
	}
	s.checkChanges(f, changesOf(f, f.rendered, view{s.saved}, view{s.live}), "Deploy what was served before")
	s.verifyAddress(f)
	if s.rendered[f.id] != nil && f.kind != secretKind {
		// The status covers a gateway's DNS rule, since the status writer calls none ready without it.
		ready := f.parent.item("type", "Ready", "status", "conditions")
		switch {
		case ready == nil || f.parent.number("status", "observedGeneration") != f.parent.GetGeneration():
			s.block(reasonPending, f.id, "it has no status", "See that the status writer runs, with the CRD of this kind")
		case ready.text("status") != "True":
			s.block(reasonPending, f.id, "it is not ready", ready.text("message"))
		}
	}
}

const handoverCure = "Run `precast-migrate backup` and `handover`, and deploy again"

// checkTakenOver requires that nothing of a family is still the operator's.
func (s *survey) checkTakenOver(f *family) {
	for _, key := range s.ownedKeys(f) {
		s.block("KeyOwned", key, "it would be deleted with "+f.id.String(), handoverCure)
	}
	for _, child := range f.children {
		if isMarked(child) {
			s.checkDeployed(child)
		}
	}
}

func (s *survey) checkDeployed(live *object) {
	owner := s.ownerOf(live)
	former := formerManagers(live, owner)
	receipt, _ := findReceipt(live)
	applier := managerOf(live, "f:metadata", "f:annotations", "f:"+api.OwnerAnnotation)
	holder := receipt.text("manager")
	switch {
	case owner != nil || former.Len() > 0:
		s.block("FieldsLeft", live, "it still has the operator's owner reference or fields ("+join(sets.List(former))+")",
			handoverCure)
	case receipt != nil && holder != applier:
		s.block("FieldsLeft", live, fmt.Sprintf("its old fields were given to %q, but %q deployed it", holder, applier),
			handoverCure+", with a server-side apply by the manager that --deployer names")
	case receipt != nil && live.is(deploymentKind):
		// Of other kinds, a deploy tool may rightly find nothing to apply.
		s.block(reasonPending, live, "it has not been deployed since the handover, and keeps the operator's fields",
			"Deploy again")
	case live.is(deploymentKind) && !isRolledOut(live):
		s.block(reasonPending, live, "its rollout has not ended", "See its pods' events and logs")
	}
}

// isRolledOut reports whether all of a Deployment's pods are new and available.
func isRolledOut(d *object) bool {
	wanted := replicasOf(d)
	return d.number("status", "observedGeneration") >= d.GetGeneration() && d.number("status", "replicas") == wanted &&
		d.number("status", "updatedReplicas") == wanted && d.number("status", "availableReplicas") == wanted
}
