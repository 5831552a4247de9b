// Package kubecheck checks the names, ports and resources that precast puts into its own objects.
// The rest is left to the API server.
package kubecheck

import (
	"math"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
)

// LabelKey reports a key that no label may have.
func LabelKey(report *krm.Report, path *field.Path, key string) {
	if len(validation.IsQualifiedName(key)) > 0 {
		report.Errorf(path, "%q is not a label key; write one such as pool or example.com/pool", key)
	}
}

// LabelValue reports a value that no label may have.
func LabelValue(report *krm.Report, path *field.Path, value string) {
	if len(validation.IsValidLabelValue(value)) > 0 {
		report.Errorf(path, `%q is not a label value; use at most 63 letters, digits, "-", "_" and ".", `+
			`with a letter or digit at each end`, value)
	}
}

// Port reports a number that is not a port.
func Port(report *krm.Report, path *field.Path, number int32) {
	if len(validation.IsValidPortNum(int(number))) > 0 {
		report.Errorf(path, "a port from 1 to 65535 is required")
	}
}

// maxQuantity still fits an int64 in thousandths, as the API server needs it to.
const maxQuantity = math.MaxInt64 / 1000

// Resources reports a misspelt resource, an amount out of range, and a request above its limit.
func Resources(report *krm.Report, path *field.Path, r *corev1.ResourceRequirements) {
	limits := checkAmounts(report, path.Child("limits"), r.Limits)
	for name, request := range checkAmounts(report, path.Child("requests"), r.Requests) {
		if limit, limited := limits[name]; limited && request.Cmp(limit) > 0 {
			report.Errorf(path.Child("requests").Key(string(name)),
				"%s is above the limit of %s; lower it, or raise the limit", &request, &limit)
		}
	}
}

// checkAmounts reports the entries that are wrong in themselves, and returns the others.
func checkAmounts(report *krm.Report, path *field.Path, amounts corev1.ResourceList) corev1.ResourceList {
	valid := corev1.ResourceList{}
	for name, amount := range amounts {
		at := path.Key(string(name))
		switch {
		case !resourceName.MatchString(string(name)):
			report.Errorf(at, "unknown resource; use cpu, memory, ephemeral-storage, hugepages-SIZE "+
				"or a name with a domain, such as example.com/device")
		case amount.Sign() < 0:
			report.Errorf(at, "is negative; use 0 or more")
		case amount.AsApproximateFloat64() > maxQuantity: // comparing 1e999999999 exactly would take hours
			report.Errorf(at, "is too large; use less than 9P")
		default:
			valid[name] = amount
		}
	}
	return valid
}

var resourceName = regexp.MustCompile(`^(cpu|memory|ephemeral-storage)$|^hugepages-|/`)
