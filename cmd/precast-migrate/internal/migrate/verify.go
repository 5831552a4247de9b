package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
)

// reasonPending marks a blocker that may pass by itself.
const reasonPending = "Pending"

// Verify waits for the deploy to settle, and compares the cluster with the
// manifests and the backup. It changes nothing, and returns [ErrBlocked] on any fault.
func (m *Migration) Verify(ctx context.Context, backupDir string) error {
	backup, err := m.openBackup(ctx, backupDir, false)
	if err != nil {
		return err
	}
	rendered, err := m.render(ctx, krm.Describe)
	if err != nil {
		return err
	}
	var v verifier
	err = m.await(ctx, func() (string, error) {
		s, err := m.survey(ctx)
		if err != nil {
			return "", err
		}
		s.compare(rendered)
		v = verifier{checker{s, new(findings)}, backup.saved}
		v.verify()
		return v.pending(), nil
	})
	if err != nil && !errors.Is(err, errLate) {
		return err
	}
	verified := slices.DeleteFunc(v.families(v.operators()...), func(f *family) bool { return f.rendered == nil })
	return m.finish(v.findings, "Verified "+count(len(verified), "parent")+", and no field is left to an operator.")
}

type verifier struct {
	checker
	saved objects
}

func (v verifier) verify() {
	for _, op := range v.operators() {
		v.checkStopped(op)
	}
	for _, f := range v.families(v.operators()...) {
		v.checkInManifests(f)
		if len(f.rendered) > 0 {
			v.verifyFamily(f)
		}
	}
	if lost := v.lostLabels(v.saved); len(lost) > 0 {
		v.block("LabelLost", gatewayNamespace, "it has lost the label "+join(lost)+", which NetworkPolicies may select",
			"Put it back with `kubectl label`. Its value is in the backup's folder "+sharedFolder)
	}
}

// pending returns what to wait for, or "" if waiting cannot help.
func (v verifier) pending() string {
	if len(v.Blockers) == 0 || slices.ContainsFunc(v.Blockers, func(f finding) bool { return f.Reason != reasonPending }) {
		return ""
	}
	first := v.Blockers[0]
	return fmt.Sprintf("%s, such as %s: %s", count(len(v.Blockers), "check"), first.Object, first.Message)
}

func (v verifier) verifyFamily(f *family) {
	v.checkTakenOver(f)
	if i := slices.IndexFunc(f.rendered, func(child *object) bool { return !isMarked(v.live[child.id()]) }); i >= 0 {
		v.block(reasonPending, f.rendered[i], "it is not deployed", "Deploy precast's output, and see your deploy tool's log")
		return
	}
	for _, child := range f.children {
		was, is := v.saved[child.id()].text("spec", "clusterIP"), child.text("spec", "clusterIP")
		if was != "" && was != is {
			v.block("IPChanged", child, fmt.Sprintf("its IP was %s, and is %s", was, is),
				"It was deleted and made again. Update what names the old IP, or make it again with that spec.clusterIP")
		}
		if child.is(sealedKind) {
			v.verifySecret(child)
		}
	}
	v.checkChanges(f, changesOf(f, f.rendered, view{v.saved}, view{v.live}), "Deploy what was served before")
	v.verifyAddress(f)
	if v.rendered[f.id] != nil && f.kind != secretKind {
		v.verifyStatus(f)
	}
}

const handoverCure = "Run `precast-migrate backup` and `handover`, and deploy again"

// checkTakenOver requires that nothing of a family is still the operator's.
func (c checker) checkTakenOver(f *family) {
	for _, key := range c.ownedKeys(f) {
		c.block("KeyOwned", key, "it would be deleted with "+f.id.String(), handoverCure)
	}
	for _, child := range f.children {
		if isMarked(child) {
			c.checkDeployed(child)
		}
	}
}

func (c checker) checkDeployed(live *object) {
	owner := c.ownerOf(live)
	former := formerManagers(live, owner)
	receipt, _ := findReceipt(live)
	applier := managerOf(live, "f:metadata", "f:annotations", "f:"+api.OwnerAnnotation)
	holder := receipt.text("manager")
	switch {
	case owner != nil || former.Len() > 0:
		c.block("FieldsLeft", live, "it still has the operator's owner reference or fields ("+join(sets.List(former))+")",
			handoverCure)
	case receipt != nil && holder != applier:
		c.block("FieldsLeft", live, fmt.Sprintf("its old fields were given to %q, but %q deployed it", holder, applier),
			handoverCure+", with a server-side apply by the manager that --deployer names")
	case receipt != nil && live.is(deploymentKind):
		// Of other kinds, a deploy tool may rightly find nothing to apply.
		c.block(reasonPending, live, "it has not been deployed since the handover, and keeps the operator's fields",
			"Deploy again")
	case live.is(deploymentKind) && !isRolledOut(live):
		c.block(reasonPending, live, "its rollout has not ended", "See its pods' events and logs")
	}
}

func (v verifier) verifyAddress(f *family) {
	const cure = "Restore the key that it served. `precast-migrate backup DIR` names its file"
	place, mounts := mountedKey(f.deployment())
	if !mounts {
		return
	}
	key, err := place.read(v.live[place.secret])
	switch {
	case v.live[place.secret] == nil && v.isInManifests(place.secret): // Sealed Secrets has yet to make it.
		v.block(reasonPending, f.id, err.Error(), cure)
	case err != nil:
		v.block("KeyUnusable", f.id, err.Error(), cure)
	default:
		saved := keyPlaceOf(cmp.Or(v.saved[f.id], newObject(f.kind, f.id))).address(v.saved)
		pin := f.deployment().annotation(api.OnionAddressAnnotation)
		if others := missingFrom([]string{"", string(key.Address())}, []string{saved, pin}); len(others) > 0 {
			v.block("AddressChanged", f.id, fmt.Sprintf("its key is for %s, but it had %s", key.Address(), others[0]), cure)
		}
	}
}

// verifyStatus covers a gateway's DNS rule, since the status writer calls none ready without it.
func (v verifier) verifyStatus(f *family) {
	ready := f.parent.item("type", "Ready", "status", "conditions")
	switch {
	case ready == nil || f.parent.number("status", "observedGeneration") != f.parent.GetGeneration():
		v.block(reasonPending, f.id, "it has no status", "See that the status writer runs, with the CRD of this kind")
	case ready.text("status") != "True":
		v.block(reasonPending, f.id, "it is not ready", ready.text("message"))
	}
}

func (v verifier) verifySecret(sealed *object) {
	live := v.live[secretKind.id(sealed.GetNamespace(), sealed.GetName())]
	synced := sealed.item("type", "Synced", "status", "conditions")
	switch {
	case strings.Contains(synced.text("message"), "is not managed"):
		v.block(reasonPending, sealed, "Sealed Secrets refused the Secret, which was not handed over first",
			"Run `precast-migrate backup` and `handover`, then restart that controller: it does not try again by itself")
	case synced.text("status") != "True" || live == nil:
		v.block(reasonPending, sealed, "it is not synced", "See its status, and the Sealed Secrets controller's log")
	default:
		v.verifyEntries(live, v.saved[live.id()])
	}
}

func (v verifier) verifyEntries(live, saved *object) {
	if lost := missingFrom(live.keys("data"), saved.keys("data")); len(lost) > 0 {
		v.block("EntryLost", live, "it has lost the entry "+join(lost),
			"Add the entry to the manifests. Its value is in the backup's folder "+secretsFolder)
	}
	changed := slices.DeleteFunc(live.keys("data"), func(key string) bool {
		return saved.entry(key) == nil || saved.text("data", key) == live.text("data", key)
	})
	if len(changed) > 0 {
		v.note(live, "the entry "+join(changed)+" has another value than in the backup",
			"That is right if the parameter has changed, or if aws-ssm did not decrypt it")
	}
}
