package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/precast-krm/precast/internal/host"
)

// Handover stops the operators, and readies all that they manage for precast's
// output. It restarts no pod of theirs. deployer is the deploy tool's field manager.
func (m *Migration) Handover(ctx context.Context, backupDir, deployer string) error {
	backup, err := m.openBackup(ctx, backupDir)
	if err != nil {
		return err
	}
	s, err := m.surveyAndRender(ctx)
	if err != nil {
		return err
	}
	if err := m.checkHandover(ctx, s, backup, true); err != nil {
		return err
	}
	deployments := s.operatorDeployments()
	stops, changes := stopChanges(deployments), handoverChanges(s, deployer)
	if err := m.approve(stops, changes); err != nil {
		return err
	}
	if err := m.stop(ctx, "Stopping the operators.", stops, deployments); err != nil {
		return err
	}
	if changes, err = m.lookAgain(ctx, s, backup, deployer, changes); err != nil {
		return err
	}
	if err := m.apply(ctx, "Handing over.", changes); err != nil {
		return err
	}
	if err := m.awaitStopped(ctx, deployments); err != nil {
		return err
	}
	return m.finish(fmt.Sprintf("Handed over. Install the status writer, deploy with a server-side apply by %q, "+
		"and run `precast-migrate verify`.", deployer))
}

func (m *Migration) checkHandover(ctx context.Context, s *survey, backup *backup, withNotes bool) error {
	found := newPlan(s).findings
	if !withNotes {
		found.Notes = nil
	}
	wanted, err := m.worthSaving(ctx, s)
	if err != nil {
		return err
	}
	backup.requireCurrent(wanted, &found)
	return m.refuse(&found)
}

// lookAgain repeats the checks once the operators have stopped, since until then one could still make a key.
func (m *Migration) lookAgain(
	ctx context.Context, before *survey, backup *backup, deployer string, approved []change,
) ([]change, error) {
	s, err := m.survey(ctx)
	if err != nil {
		return nil, err
	}
	s.compare(before.rendered)
	if err := m.checkHandover(ctx, s, backup, false); err != nil {
		return nil, err
	}
	shown := sets.New[string]()
	for _, c := range approved {
		shown.Insert(c.String())
	}
	changes := handoverChanges(s, deployer)
	if m.Confirm != nil && slices.ContainsFunc(changes, func(c change) bool { return !shown.Has(c.String()) }) {
		return nil, errors.New("the cluster changed while the operators stopped; run the same command again to see how")
	}
	return changes, nil
}

func (s *survey) operatorDeployments() (all []*object) {
	for _, op := range s.operators() {
		all = append(all, s.deployments[op]...)
	}
	return all
}

func stopChanges(deployments []*object) (changes []change) {
	for _, d := range deployments {
		if replicasOf(d) > 0 {
			changes = append(changes, edit(d, "scale to 0", scaleDown))
		}
	}
	return changes
}

func (m *Migration) stop(ctx context.Context, title string, stops []change, deployments []*object) error {
	if err := m.apply(ctx, title, stops); err != nil {
		return err
	}
	return m.awaitStopped(ctx, deployments)
}

// handoverChanges puts the keys first: once they are detached, no slip can have them collected.
func handoverChanges(s *survey, deployer string) []change {
	var keys, rest []change
	for _, f := range s.families(s.operators()...) {
		for _, key := range s.ownedKeys(f) {
			keys = append(keys, edit(key, "detach from "+f.id.String(), func(o *object) { disown(o, f.parent) }))
		}
		if f.kind == secretKind {
			rest = append(rest, secretChanges(f)...)
			continue
		}
		for _, child := range f.children {
			if s.rendered[child.id()] != nil && s.needsHandover(child, deployer) {
				rest = append(rest, childChange(f, child, s.ownerOf(child), deployer))
			}
		}
	}
	return append(keys, rest...)
}

func (s *survey) needsHandover(child *object, deployer string) bool {
	receipt, _ := findReceipt(child)
	return s.ownerOf(child) != nil || formerManagers(child, nil).Len() > 0 ||
		receipt != nil && receipt.text("manager") != deployer
}

func childChange(f *family, child, owner *object, deployer string) change {
	return change{child.id(), "give to " + deployer, func(ctx context.Context, c *Cluster) (err error) {
		tracked := child
		if len(managersOf(child)) == 0 {
			if tracked, err = c.trackFields(ctx, child); err != nil {
				return err
			}
		}
		return c.update(ctx, tracked, func(o *object) error { return handOver(o, owner, f.mark(), deployer) })
	}}
}

// secretChanges readies a Secret that is about to leave the manifests. The
// Sealed Secrets controller clears these annotations when it takes over.
func secretChanges(f *family) []change {
	offer := func(secret *object) {
		host.KeepFromPruning(secret)
		secret.annotate(managedAnnotation, "true")
	}
	if f.parent == nil || f.sealed() == nil || leavesUnchanged(offer, f.parent) {
		return nil
	}
	return []change{edit(f.parent, "keep from pruning, and let Sealed Secrets take it over", offer)}
}
