package migrate

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Handover stops the operators, and readies all that they manage for precast's
// output. It restarts no pod of theirs. deployer is the deploy tool's field manager.
func (m *Migration) Handover(ctx context.Context, deployer string) error {
	backup, err := m.openBackup(ctx, false)
	if err != nil {
		return err
	}
	s, err := m.surveyAndRender(ctx)
	if err != nil {
		return err
	}
	s.checkHandover(backup)
	if err := m.begin(ctx, &s.findings, s.operatorDeployments(), handoverChanges(s, deployer)); err != nil {
		return err
	}
	// Until they stopped, the operators could still make a key or a child. The backup would lack it.
	later, err := m.survey(ctx)
	if err != nil {
		return err
	}
	later.compare(s.rendered)
	later.checkHandover(backup)
	if err := m.refuse(&findings{Blockers: later.Blockers}); err != nil {
		return err
	}
	if err := m.apply(ctx, handoverChanges(later, deployer)); err != nil {
		return err
	}
	if err := m.awaitStopped(ctx, s.operatorDeployments()); err != nil {
		return err
	}
	return m.finish(nil, fmt.Sprintf("Handed over. Install the status writer, deploy with a server-side apply by %q, "+
		"and run `precast-migrate verify`.", deployer))
}

func (s *survey) checkHandover(b *backup) {
	s.planFamilies()
	if missing := s.unsaved(b); len(missing) > 0 {
		s.block("BackupStale", b.dir, fmt.Sprintf("it lacks the present state of %s, such as %s",
			count(len(missing), "object"), missing[0]), b.staleCure())
	}
}

// handoverChanges puts the keys first: once they are detached, no slip can have them collected.
func handoverChanges(s *survey, deployer string) []change {
	var keys, rest []change
	for _, f := range s.families(s.operators()...) {
		for _, key := range s.ownedKeys(f) {
			keys = append(keys, edit(key, "detach from "+f.id.String(), func(o *object) { disown(o, f.parent) }))
		}
		isSealed := f.kind == secretKind && f.parent != nil && s.rendered.sealedFor(f.id) != nil
		if isSealed && !leavesUnchanged(offer, f.parent) {
			rest = append(rest, edit(f.parent, "keep from pruning, and let Sealed Secrets take it over", offer))
		}
		for _, child := range f.children {
			receipt, _ := findReceipt(child)
			heldByAnother := s.ownerOf(child) != nil || formerManagers(child, nil).Len() > 0 ||
				receipt != nil && receipt.text("manager") != deployer
			if heldByAnother && f.kind != secretKind && s.rendered[child.id()] != nil {
				rest = append(rest, childChange(f, child, s.ownerOf(child), deployer))
			}
		}
	}
	for _, o := range s.shared() {
		rest = append(rest, sharedChanges(o)...)
	}
	return append(keys, rest...)
}

// sharedChanges keeps the labels and annotations of an object that the status writer's manifests have too.
// An apply of those would remove all that the same tool applied before. Helm is never that tool.
func sharedChanges(o *object) (changes []change) {
	kept := manifestOf(o)
	isEmpty := kept.GetLabels() == nil && kept.GetAnnotations() == nil
	if releaseOf(o) != "" || isEmpty || hasOwnEntry(o, metav1.ManagedFieldsOperationApply) {
		return nil
	}
	if !leavesUnchanged(dropCopies, o) {
		changes = append(changes, edit(o, "forget what was last applied", dropCopies))
	}
	return append(changes, change{o.id(), "keep its labels and annotations", func(ctx context.Context, c *Cluster) error {
		return c.claim(ctx, o, kept)
	}})
}

func childChange(f *family, child, owner *object, deployer string) change {
	return change{child.id(), "give to " + deployer, func(ctx context.Context, c *Cluster) error {
		// An object that is older than server-side apply has no managers, until it is first applied.
		if len(managersOf(child)) == 0 {
			if err := c.claim(ctx, child, newObject(child.kind(), child.id())); err != nil {
				return err
			}
		}
		return c.update(ctx, child, func(o *object) error { return handOver(o, owner, f.id, deployer) })
	}}
}
