package kubecheck

import (
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
)

// maxQuantity still fits an int64 in thousandths, as the API server needs it to.
const maxQuantity = math.MaxInt64 / 1000

// Resources reports the requests and limits at path that a cluster would refuse.
func Resources(report *krm.Report, path *field.Path, r *corev1.ResourceRequirements) {
	limits := checkAmounts(report, path.Child("limits"), r.Limits)
	for name, request := range checkAmounts(report, path.Child("requests"), r.Requests) {
		at := path.Child("requests").Key(string(name))
		limit, limited := limits[name]
		if (isHugePages(name) || isExtended(name)) && (!limited || request.Cmp(limit) != 0) {
			report.Errorf(at, "this resource cannot be overcommitted; set its limit to the same %s", &request)
		} else if limited && request.Cmp(limit) > 0 {
			report.Errorf(at, "%s is above the limit of %s; lower it, or raise the limit", &request, &limit)
		}
	}
	named := sets.KeySet(r.Requests).Union(sets.KeySet(r.Limits))
	for name := range limits {
		if isHugePages(name) && !named.HasAny(corev1.ResourceCPU, corev1.ResourceMemory) {
			report.Errorf(path.Child("limits").Key(string(name)), "huge pages cannot stand alone; add cpu or memory")
		}
	}
}

// checkAmounts reports the entries that are wrong in themselves, and returns the others.
func checkAmounts(report *krm.Report, path *field.Path, amounts corev1.ResourceList) corev1.ResourceList {
	valid := corev1.ResourceList{}
	for name, amount := range amounts {
		if fault := amountFault(name, amount); fault != "" {
			report.Errorf(path.Key(string(name)), "%s", fault)
		} else {
			valid[name] = amount
		}
	}
	return valid
}

func amountFault(name corev1.ResourceName, amount resource.Quantity) string {
	switch {
	case !isResourceName(name):
		return "unknown resource; use cpu, memory, ephemeral-storage, hugepages-SIZE " +
			"or a name with a domain, such as example.com/device"
	case amount.Sign() < 0:
		return "is negative; use 0 or more"
	case !inRange(amount):
		return "is too large; use less than 9P"
	case isExtended(name) && !isWhole(amount):
		return "this resource comes in whole units; use a whole number"
	case isHugePages(name) && amount.Value()%pageSize(name) != 0:
		return "is not a whole number of pages; use a multiple of the page size"
	}
	return ""
}

func isResourceName(name corev1.ResourceName) bool {
	switch {
	case name == corev1.ResourceCPU, name == corev1.ResourceMemory, name == corev1.ResourceEphemeralStorage:
		return true
	case isHugePages(name):
		return isQualifiedName(string(name)) && pageSize(name) > 0
	case isExtended(name):
		// A quota names the resource with this prefix, so that must be valid too.
		const quotaPrefix = corev1.DefaultResourceRequestsPrefix
		return !strings.HasPrefix(string(name), quotaPrefix) && isQualifiedName(quotaPrefix+string(name)) &&
			isQualifiedName(string(name))
	}
	return strings.Contains(string(name), "/") && isQualifiedName(string(name))
}

func isQualifiedName(name string) bool { return len(validation.IsQualifiedName(name)) == 0 }

func isExtended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

func isHugePages(name corev1.ResourceName) bool {
	return strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

// pageSize returns the bytes that a name such as hugepages-2Mi stands for, or 0.
func pageSize(name corev1.ResourceName) int64 {
	size, err := resource.ParseQuantity(strings.TrimPrefix(string(name), corev1.ResourceHugePagesPrefix))
	if err != nil || !inRange(size) || !isWhole(size) {
		return 0
	}
	return size.Value()
}

// inRange goes by a float, since comparing 1e999999999 exactly would take hours.
func inRange(amount resource.Quantity) bool { return amount.AsApproximateFloat64() <= maxQuantity }

func isWhole(amount resource.Quantity) bool { return amount.MilliValue()%1000 == 0 }
