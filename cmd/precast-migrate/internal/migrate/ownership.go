package migrate

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
)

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
