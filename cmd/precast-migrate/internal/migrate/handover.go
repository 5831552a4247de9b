package migrate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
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

// operatorManagers are the name of both controllers' program, and the name that
// the API server gives to whoever wrote an object before it tracked fields.
var operatorManagers = []string{"manager", "before-first-apply"}

// receiptPrefix, followed by a parent's mark, names an annotation that is claimed but never set. The deployer's
// first apply replaces all its claims, so the receipt lasts exactly as long as the operator's fields do.
const receiptPrefix = "f:precast.dev/handed-over/"

// managersOf returns the entries of managedFields that are not about a subresource.
func managersOf(o *object) []*object {
	return slices.DeleteFunc(o.items("metadata", "managedFields"), func(entry *object) bool {
		return entry.text("subresource") != ""
	})
}

// findReceipt returns the manager to which a child was handed over, until that
// has applied it, and the parent's mark.
func findReceipt(child *object) (entry *object, parent string) {
	for _, entry := range managersOf(child) {
		for claim := range entry.mapping("fieldsV1", "f:metadata", "f:annotations") {
			if parent, found := strings.CutPrefix(claim, receiptPrefix); found {
				return entry, parent
			}
		}
	}
	return nil, ""
}

// formerManagers returns who wrote a child for its operator. A build of another
// name is known by the owner reference that it set.
func formerManagers(child, owner *object) sets.Set[string] {
	reference := `k:{"uid":"` + owner.text("metadata", "uid") + `"}`
	names := sets.New[string]()
	for _, entry := range managersOf(child) {
		setOwner := entry.field("fieldsV1", "f:metadata", "f:ownerReferences", reference) != nil
		if name := entry.text("manager"); !isApply(entry) && (setOwner || slices.Contains(operatorManagers, name)) {
			names.Insert(name)
		}
	}
	return names
}

func isApply(entry *object) bool {
	return entry.text("operation") == string(metav1.ManagedFieldsOperationApply)
}

// handOver takes a child from its owner, which may be nil, and gives its fields to the deployer.
// An apply removes only what the same manager set, so the operator's volumes would outlive every deploy.
func handOver(child, owner *object, parent krm.ID, deployer string) error {
	former, receipt := formerManagers(child, owner), receiptPrefix+api.Owner(parent.Kind, parent.Name)
	if earlier, _ := findReceipt(child); earlier != nil && earlier.text("manager") != deployer {
		earlier.set(string(metav1.ManagedFieldsOperationUpdate), "operation")
		former.Insert(earlier.text("manager"))
	}
	for _, entry := range managersOf(child) {
		if former.Has(entry.text("manager")) {
			// These go to nobody, and so keep their values. Without them a Deployment
			// would fall to one pod, and DNS would go round a gateway.
			entry.remove("fieldsV1", "f:spec", "f:replicas")
			entry.remove("fieldsV1", "f:metadata", "f:labels", "f:"+api.HijackLabel)
		}
	}
	// One at a time, since the library takes a set in any order.
	for _, name := range sets.List(former) {
		if err := csaupgrade.UpgradeManagedFields(child, sets.New(name), deployer); err != nil {
			return err
		}
	}
	for _, entry := range managersOf(child) {
		if isApply(entry) && entry.text("manager") == deployer {
			entry.set(map[string]any{}, "fieldsV1", "f:metadata", "f:annotations", receipt)
		}
	}
	disown(child, owner)
	return nil
}

// hasOwnEntry reports whether this program holds fields of an object by that operation.
func hasOwnEntry(o *object, operation metav1.ManagedFieldsOperationType) bool {
	return slices.ContainsFunc(managersOf(o), func(entry *object) bool {
		return entry.text("manager") == fieldManager && entry.text("operation") == string(operation)
	})
}

// disown keeps the garbage collector from deleting an object with its owner, which may be nil.
func disown(o, owner *object) {
	o.SetOwnerReferences(slices.DeleteFunc(o.GetOwnerReferences(), func(reference metav1.OwnerReference) bool {
		return string(reference.UID) == owner.text("metadata", "uid")
	}))
}

// managerOf names who last set a field, given as in managedFields, or returns "".
func managerOf(o *object, claim ...string) string {
	for _, entry := range o.items("metadata", "managedFields") {
		if entry.field(append([]string{"fieldsV1"}, claim...)...) != nil {
			return entry.text("manager")
		}
	}
	return ""
}
