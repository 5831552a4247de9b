package migrate

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
)

// rollback is the way back, from any point of a move.
type rollback struct {
	*survey
	backup *backup
	// stopped are the Deployments that could undo a change. They are stopped first, and the starts come last.
	stopped         []*object
	returns, starts []change
	touched         sets.Set[krm.ID]
	// awaited are the Deployments of the operators, and those that they make.
	awaited []krm.ID
	// gateways has the settings with which egress-operator will run, once it is to return.
	gateways programSettings
}

// Rollback gives everything back to the operators, and starts them. Keys stay detached from their parents.
func (m *Migration) Rollback(ctx context.Context) error {
	backup, err := m.openBackup(ctx, false)
	if err != nil {
		return err
	}
	s, err := m.survey(ctx, backup.saved.secretsOfType(helmRecordType)...)
	if err != nil {
		return err
	}
	s.saved = backup.saved
	r := planRollback(s, backup)
	changes := slices.Concat(r.returns, r.starts)
	if err := m.begin(ctx, &s.findings, r.stopped, changes); err != nil {
		return err
	}
	if err := m.apply(ctx, changes); err != nil {
		return err
	}
	if err := m.awaitReturn(ctx, r.awaited); err != nil {
		return err
	}
	return m.finish(nil, "The operators and their workloads run. Revert your manifests, and then resume your deploy tool.")
}

func planRollback(s *survey, backup *backup) *rollback {
	r := &rollback{survey: s, backup: backup, touched: sets.New[krm.ID]()}
	var returning []*operator
	for _, op := range s.operators() {
		if len(s.deployments[op]) > 0 || firstOf(deploymentKind, backup.in(op.name)) != nil {
			returning = append(returning, op)
		} else if len(s.families(op)) > 0 {
			r.note(op.name, "it is in neither the cluster nor the backup, so its kinds stay with precast",
				"To go back to it, install it with no replicas, and name it with --operator if need be")
		}
	}
	stillNeeded := slices.ContainsFunc(r.families(torController, egressOperator), func(f *family) bool {
		return r.stage(f) == stagePrecast && !slices.Contains(returning, f.operator)
	})
	if !stillNeeded && includesController(returning) {
		r.uninstallStatusWriter()
	}
	for _, op := range returning {
		r.returnTo(op)
		r.returnFieldsToHelm(backup.in(op.name))
	}
	r.returnFieldsToHelm(backup.saved.sorted(crdKind))
	r.checkLeftSealed()
	return r
}

func (r *rollback) add(c change) {
	r.returns = append(r.returns, c)
	r.touched.Insert(c.target)
}

// uninstallStatusWriter stops it, and puts back all that came with it. The hijack labels and CoreDNS's rules stay.
func (r *rollback) uninstallStatusWriter() {
	for _, writer := range r.live.sorted(deploymentKind) {
		if writer.label(nameLabel) == api.StatusWriterServiceAccount && !isMarked(writer) {
			r.stopped = append(r.stopped, writer)
			r.note(writer, "nothing will update CoreDNS's rules any more",
				"If you took egress-operator's plugin out of CoreDNS, put it back before you remove the rules")
		}
	}
	r.restoreCRDs(customKinds)
	if lost := r.lostLabels(); len(lost) > 0 {
		r.add(edit(r.live[gatewayNamespace], "put back the label "+join(lost), func(o *object) {
			for _, key := range lost {
				o.set(r.saved[gatewayNamespace].label(key), "metadata", "labels", key)
			}
		}))
	}
}

func (r *rollback) returnTo(op *operator) {
	if op == egressOperator {
		r.gateways = r.settingsOf(op, firstOf(deploymentKind, slices.Concat(r.deployments[op], r.backup.in(op.name))))
	}
	before := len(r.returns)
	r.restoreCRDs(op.parents)
	if op == awsSSM {
		r.returnSecrets()
	} else {
		for _, f := range r.families(op) {
			r.returnFamily(f)
		}
	}
	changes := len(r.returns) > before
	if changes {
		r.stopped = append(r.stopped, r.deployments[op]...)
	}
	for _, deployment := range append(r.reinstall(op), r.deployments[op]...) {
		r.awaited = append(r.awaited, deployment.id())
		if changes || replicasOf(deployment) == 0 || deployment.annotation(stoppedAnnotation) != "" {
			r.starts = append(r.starts, edit(deployment, fmt.Sprintf("scale to %d", usualReplicas(deployment)), scaleUp))
			r.touched.Insert(deployment.id())
		}
	}
}

// reinstall undoes a cleanup, and returns the Deployments that it makes, with no replicas.
func (r *rollback) reinstall(op *operator) (deployments []*object) {
	if slices.ContainsFunc(r.deployments[op], func(d *object) bool { return r.saved[d.id()] == nil }) {
		return nil // It has been installed anew.
	}
	for _, saved := range r.backup.in(op.name) {
		switch {
		case r.live[saved.id()] != nil:
		case saved.is(deploymentKind):
			scaleDown(saved)
			deployments = append(deployments, saved)
		default:
			saved.remove("spec", "clusterIP") // Another Service may have it by now.
			saved.remove("spec", "clusterIPs")
			r.restore(saved)
		}
	}
	// They come last, so that a rollback that was cut short still finds the operator missing.
	for _, deployment := range deployments {
		r.restore(deployment)
	}
	return deployments
}

func (r *rollback) restoreCRDs(kinds []kind) {
	for _, k := range kinds {
		saved, live := r.saved[k.crd()], r.live[k.crd()]
		switch {
		case saved == nil || r.touched.Has(k.crd()):
		case live == nil:
			r.restore(saved)
		case !reflect.DeepEqual(saved.field("spec"), live.field("spec")):
			r.add(edit(live, "put the operator's definition back", func(o *object) {
				o.set(saved.field("spec"), "spec")
				o.SetLabels(saved.GetLabels())
				o.SetAnnotations(saved.GetAnnotations())
			}))
		}
	}
}

// returnFieldsToHelm comes last, since each write before it claims the fields that it changes.
func (r *rollback) returnFieldsToHelm(installed []*object) {
	// Helm's server-side upgrade would refuse to change another's fields.
	giveToHelm := func(o *object) error { return csaupgrade.UpgradeManagedFields(o, sets.New(fieldManager), "helm") }
	for _, saved := range installed {
		written := r.touched.Has(saved.id()) || hasOwnEntry(r.live[saved.id()], metav1.ManagedFieldsOperationUpdate)
		if written && releaseOf(saved) != "" {
			write := func(ctx context.Context, c *Cluster) error { return c.update(ctx, saved, giveToHelm) }
			r.starts = append(r.starts, change{saved.id(), "give its fields back to Helm", write})
		}
	}
}

func (r *rollback) returnFamily(f *family) {
	if f.parent == nil && !r.restoreParent(f) {
		return
	}
	r.checkOperatorCanServe(f)
	if f.operator == torController {
		r.returnKey(f)
	}
	if admitted := r.admitted(f); admitted != nil && isMarked(f.deployment()) {
		r.add(deletion(admitted, "delete, for tor-controller to copy the clients' keys again"))
	}
	// The Deployment goes first: while it is there, a second run needs the other children to tell what it serves.
	for _, child := range append([]*object{f.deployment()}, f.children...) {
		switch {
		case child == nil || r.touched.Has(child.id()) || !isMarked(child) && r.ownerOf(child) != nil:
		case isMarked(child) && f.operator == torController && !child.is(serviceKind) && !child.is(onionKind):
			// It never updates some kinds. A Service stays for its IP, and a backend for its children.
			r.add(deletion(child, "delete, for tor-controller to make anew"))
		default:
			r.add(edit(child, "give back to "+f.id.String(), func(o *object) { giveBack(o, f.parent) }))
		}
	}
}

// restoreParent is for one that a deploy without the status writer pruned, or that went with its CRD.
// It never brings back one that somebody deleted.
func (r *rollback) restoreParent(f *family) (restored bool) {
	crd, saved := r.live[f.kind.crd()], r.saved[f.id]
	wentWithCRD := crd == nil || crd.GetCreationTimestamp().After(f.children[0].GetCreationTimestamp().Time)
	switch {
	case f.isOrphaned() && (saved == nil || !wentWithCRD):
		r.checkOrphans(f)
	case saved == nil:
		r.note(f.id, "it is in neither the cluster nor the backup, so its children stay as they are, unmanaged", "")
	default:
		r.restore(saved)
		f.parent, r.live[f.id] = saved, saved
	}
	return f.parent != nil
}

// giveBack lets the operator reset a child in place.
func giveBack(child, parent *object) {
	if isMarked(child) {
		host.KeepFromPruning(child)
		child.remove("metadata", "annotations", api.OwnerAnnotation)
		child.remove("metadata", "labels", api.ManagedByLabel)
	}
	disown(child, parent)
	if parent.GetUID() != "" { // A dry run cannot restore a parent without its CRD.
		owner := metav1.NewControllerRef(parent, parent.GroupVersionKind())
		child.SetOwnerReferences(append(child.GetOwnerReferences(), *owner))
	}
}

// restore creates a saved object, and gives that its UID for the changes that follow.
func (r *rollback) restore(saved *object) {
	create := func(ctx context.Context, c *Cluster) error { return c.create(ctx, saved) }
	r.add(change{saved.id(), "restore from the backup", create})
}

// awaitReturn outlasts the operators' own readiness: they act only once they have their Lease.
func (m *Migration) awaitReturn(ctx context.Context, ids []krm.ID) error {
	return m.await(ctx, func() (string, error) {
		list, err := m.Cluster.list(ctx, deploymentKind, "", metav1.ListOptions{})
		live := objects{}
		live.add(list...)
		for _, id := range ids {
			// egress-operator resets a gateway in place, and only its pods have this variable.
			isOurs := live[id].label(api.GatewayLabel) != "" && !slices.Contains(live[id].textsAt("name"), "ENVOY_UID")
			if live[id] == nil || isOurs || !isRolledOut(live[id]) {
				return fmt.Sprintf("%s to be back", id), err
			}
		}
		return "", err
	})
}
