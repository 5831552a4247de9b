package migrate

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
)

// rollback is the way back, from any point of a move.
type rollback struct {
	checker
	backup *backup
	// The changes come in this order. Nothing that could undo one runs meanwhile.
	stops, returns, starts []change
	stopped, started       []*object
}

// Rollback gives everything back to the operators, and starts them. Keys stay detached from their parents.
func (m *Migration) Rollback(ctx context.Context, backupDir string) error {
	backup, err := m.openBackup(ctx, backupDir)
	if err != nil {
		return err
	}
	s, err := m.survey(ctx)
	if err != nil {
		return err
	}
	if err := m.addHelmRecords(ctx, s, backup); err != nil {
		return err
	}
	r := planRollback(s, backup)
	if err := m.refuse(r.findings); err != nil {
		return err
	}
	if err := m.approve(r.stops, r.returns, r.starts); err != nil {
		return err
	}
	if err := m.stop(ctx, "Stopping what would undo the changes.", r.stops, r.stopped); err != nil {
		return err
	}
	if err := m.apply(ctx, "Giving back.", r.returns); err != nil {
		return err
	}
	if err := m.apply(ctx, "Starting the operators.", r.starts); err != nil {
		return err
	}
	if err := m.awaitStarted(ctx, r.started); err != nil {
		return err
	}
	return m.finish("The operators run. Revert your manifests, and only then resume your deploy tool.")
}

// addHelmRecords looks up those that the backup has, since a snapshot leaves them out.
func (m *Migration) addHelmRecords(ctx context.Context, s *survey, backup *backup) error {
	for _, saved := range backup.saved.sorted(secretKind) {
		if saved.text("type") != helmRecordType {
			continue
		}
		if err := m.Cluster.addTo(ctx, s.live, secretKind, saved.id()); err != nil {
			return err
		}
	}
	return nil
}

func planRollback(s *survey, backup *backup) *rollback {
	r := &rollback{checker: checker{s, new(findings)}, backup: backup}
	var returning []*operator
	for _, op := range s.operators() {
		if len(s.deployments[op]) > 0 || firstOf(deploymentKind, backup.in(op.name)) != nil {
			returning = append(returning, op)
		} else if len(s.families(op)) > 0 {
			r.note(op.name, "it is in neither the cluster nor the backup, so its kinds stay with precast",
				"To go back to it, install it with no replicas, and name it with --operator if need be")
		}
	}
	r.stopStatusWriter(returning)
	for _, op := range returning {
		r.returnTo(op)
	}
	if slices.Contains(returning, awsSSM) {
		r.noteSealedSecrets()
	}
	return r
}

// stopStatusWriter leaves the hijack labels and CoreDNS's rules as they are.
func (r *rollback) stopStatusWriter(returning []*operator) {
	writer := r.statusWriter()
	stillNeeded := slices.ContainsFunc(r.families(torController, egressOperator), func(f *family) bool {
		return r.stage(f) == stagePrecast && !slices.Contains(returning, f.operator)
	})
	if writer == nil || stillNeeded || !slices.Contains(returning, torController) &&
		!slices.Contains(returning, egressOperator) {
		return
	}
	r.stops, r.stopped = stopChanges([]*object{writer}), []*object{writer}
	if slices.Contains(returning, egressOperator) {
		r.note(writer, "nothing will update CoreDNS's rules any more",
			"If CoreDNS no longer has egress-operator's plugin, put that back before you remove the rules")
	}
}

func (r *rollback) returnTo(op *operator) {
	before := len(r.returns)
	r.restoreCRDs(op)
	for _, f := range r.families(op) {
		r.restoreParent(f)
	}
	for _, f := range r.families(op) {
		r.returnFamily(f)
	}
	if op == awsSSM {
		r.returnSecrets()
	}
	changes := len(r.returns) > before
	if changes {
		r.stops, r.stopped = append(r.stops, stopChanges(r.deployments[op])...), append(r.stopped, r.deployments[op]...)
	}
	for _, deployment := range append(r.reinstall(op), r.deployments[op]...) {
		r.started = append(r.started, deployment)
		if changes || replicasOf(deployment) == 0 || deployment.annotation(stoppedAnnotation) != "" {
			what := fmt.Sprintf("scale to %d", usualReplicas(deployment))
			r.starts = append(r.starts, r.editLater(deployment.id(), what, scaleUp))
		}
	}
}

// reinstall undoes a cleanup, and returns the Deployments that it makes, with no replicas.
func (r *rollback) reinstall(op *operator) (deployments []*object) {
	if slices.ContainsFunc(r.deployments[op], func(d *object) bool { return r.backup.saved[d.id()] == nil }) {
		return nil // It has been installed anew.
	}
	for _, saved := range r.backup.in(op.name) {
		if r.live[saved.id()] != nil {
			continue
		}
		o := saved.clone()
		if o.is(deploymentKind) {
			scaleDown(o)
			deployments = append(deployments, o)
			continue
		}
		if o.is(serviceKind) {
			o.remove("spec", "clusterIP") // Another Service may have it by now.
			o.remove("spec", "clusterIPs")
		}
		r.restore(o)
	}
	// They come last, so that a rollback that was cut short still finds the operator missing.
	for _, deployment := range deployments {
		r.restore(deployment)
	}
	return deployments
}

func (r *rollback) restoreCRDs(op *operator) {
	for _, k := range op.parents {
		switch saved, live := r.backup.saved[k.crd()], r.live[k.crd()]; {
		case saved == nil:
		case live == nil:
			r.restore(saved)
		case !reflect.DeepEqual(saved.field("spec"), live.field("spec")):
			r.returns = append(r.returns, edit(live, "put the operator's definition back", func(o *object) {
				o.set(saved.field("spec"), "spec")
				o.SetLabels(saved.GetLabels())
				o.SetAnnotations(saved.GetAnnotations())
			}))
		}
	}
}

// restoreParent is for a deploy without the status writer, which prunes the parents.
func (r *rollback) restoreParent(f *family) {
	if saved := r.backup.saved[f.id]; f.kind != secretKind && f.parent == nil && saved != nil {
		r.restore(saved)
		f.parent = saved
	}
}

func (r *rollback) returnFamily(f *family) {
	switch {
	case f.kind == secretKind:
		return
	case f.parent == nil:
		r.note(f.id, "it is in neither the cluster nor the backup, so its children stay as they are, unmanaged", "")
		return
	case f.operator == torController:
		r.returnKey(f)
		r.returnClients(f)
	}
	for _, child := range f.children {
		switch {
		case !isMarked(child) && r.ownerOf(child) != nil:
		case isMarked(child) && f.operator == torController && !child.is(serviceKind) && !child.is(onionKind):
			// It never updates some kinds. A Service stays for its IP, and a backend for its children.
			const what = "delete, for tor-controller to make anew"
			r.returns = append(r.returns, deletion(child, what, metav1.DeletePropagationBackground))
		default:
			r.returns = append(r.returns, edit(child, "give back to "+f.id.String(), func(o *object) {
				giveBack(o, r.live[f.id])
			}))
		}
	}
}

// giveBack lets the operator reset a child in place.
func giveBack(child, parent *object) {
	if isMarked(child) {
		host.KeepFromPruning(child)
		child.remove("metadata", "annotations", api.OwnerAnnotation)
		child.remove("metadata", "labels", api.ManagedByLabel)
	}
	disown(child, parent)
	child.SetOwnerReferences(append(child.GetOwnerReferences(),
		*metav1.NewControllerRef(parent, parent.GroupVersionKind())))
}

// restore creates a saved object, and makes it known to the changes that follow.
func (r *rollback) restore(saved *object) {
	r.returns = append(r.returns,
		change{saved.id(), "restore from the backup", func(ctx context.Context, c *Cluster) error {
			created, err := c.create(ctx, saved)
			r.live[saved.id()] = created
			return err
		}})
}

// editLater edits an object that an earlier change may create.
func (r *rollback) editLater(id krm.ID, what string, do func(*object)) change {
	existed := r.live[id] != nil
	return change{id, what, func(ctx context.Context, c *Cluster) error {
		if c.DryRun && !existed {
			return nil
		}
		return edit(r.live[id], what, do).write(ctx, c)
	}}
}
