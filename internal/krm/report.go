package krm

import (
	"cmp"
	"fmt"
	"math"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/yamltree"
)

// Report adds findings about one object. A message starts in lower case, does
// not repeat the object or the field, and ends with the cure. A nil path
// stands for the whole object.
type Report struct {
	findings *Findings
	object   *Object
	failed   bool
}

func (r *Report) add(severity Severity, path *field.Path, message string, blanks ...string) {
	finding := Finding{Severity: severity, Object: r.object, Message: message, blanks: blanks}
	if path != nil {
		finding.Field = path.String()
	}
	r.failed = r.failed || severity == Error
	r.findings.Add(finding)
}

// Errorf adds an error.
func (r *Report) Errorf(path *field.Path, format string, args ...any) {
	r.add(Error, path, fmt.Sprintf(format, args...))
}

// Warnf adds a warning.
func (r *Report) Warnf(path *field.Path, format string, args ...any) {
	r.add(Warning, path, fmt.Sprintf(format, args...))
}

// Notef adds advice about input that works.
func (r *Report) Notef(path *field.Path, format string, args ...any) {
	r.add(Note, path, fmt.Sprintf(format, args...))
}

// Check adds err as an error, unless it is nil. It reports whether it is.
func (r *Report) Check(path *field.Path, err error) bool {
	if err != nil {
		r.add(Error, path, err.Error())
	}
	return err == nil
}

// Refuse adds an error about a field that the caller leaves blank. Findings
// that merely follow from the blank are dropped.
func (r *Report) Refuse(path *field.Path, err error) { r.add(Error, path, err.Error(), path.String()) }

// Invalid adds the errors of one of apimachinery's validators. They quote the
// bad value, so this is not for anything that may be secret.
func (r *Report) Invalid(errs field.ErrorList) {
	for _, err := range errs {
		r.add(Error, field.NewPath(err.Field), err.ErrorBody())
	}
}

// Failed reports whether an error was added through this report.
func (r *Report) Failed() bool { return r.failed }

// RequireVersion reports whether the object has that apiVersion, and adds an
// error if not.
func (r *Report) RequireVersion(version schema.GroupVersion) bool {
	if r.object.APIVersion == version.String() {
		return true
	}
	r.Errorf(field.NewPath("apiVersion"), "unknown version %q; use %s", r.object.APIVersion, version)
	return false
}

// CheckNamespace adds an error if name is neither empty nor a namespace's.
func (r *Report) CheckNamespace(path *field.Path, name string) {
	if name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		r.Errorf(path, "%q cannot name a namespace; use at most 63 lower-case letters, digits and dashes", name)
	}
}

// Decode fills into from the object, and adds an error for each field that is
// unknown, repeated or of the wrong type. It decodes all the other fields, so
// go on to check those: findings that merely follow from a blank are dropped.
//
// If into has metadata, its labels and annotations are checked, and it gets the
// namespace of the object's ID.
func (r *Report) Decode(into any) {
	tree := r.object.Tree()
	for _, problem := range append(yamltree.RepeatedKeys(tree), yamltree.DecodeCustomResource(tree, into)...) {
		r.add(Error, problem.Path, problem.Message, problem.Path.String(), cmp.Or(problem.Meant, problem.Path).String())
	}
	if metadata, ok := into.(metav1.Object); ok { // children take these over from a parent
		path := field.NewPath("metadata")
		r.CheckNamespace(path.Child("namespace"), metadata.GetNamespace())
		r.Invalid(metavalidation.ValidateLabels(metadata.GetLabels(), path.Child("labels")))
		r.Invalid(apivalidation.ValidateAnnotations(metadata.GetAnnotations(), path.Child("annotations")))
		metadata.SetNamespace(r.object.ID.Namespace)
	}
}

// CheckPort reports a number that is not a port.
func (r *Report) CheckPort(path *field.Path, number int32) {
	if len(validation.IsValidPortNum(int(number))) > 0 {
		r.Errorf(path, "a port from 1 to 65535 is required")
	}
}

// maxQuantity still fits an int64 in thousandths, as the API server needs it to.
const maxQuantity = math.MaxInt64 / 1000

// CheckResources reports a misspelt resource, an amount out of range, and a request above its limit.
func (r *Report) CheckResources(path *field.Path, resources corev1.ResourceRequirements) {
	limits := r.checkAmounts(path.Child("limits"), resources.Limits)
	for name, request := range r.checkAmounts(path.Child("requests"), resources.Requests) {
		if limit, limited := limits[name]; limited && request.Cmp(limit) > 0 {
			r.Errorf(path.Child("requests").Key(string(name)),
				"%s is above the limit of %s; lower it, or raise the limit", &request, &limit)
		}
	}
}

// checkAmounts reports the entries that are wrong in themselves, and returns the others.
func (r *Report) checkAmounts(path *field.Path, amounts corev1.ResourceList) corev1.ResourceList {
	valid := corev1.ResourceList{}
	for name, amount := range amounts {
		at := path.Key(string(name))
		switch {
		case !resourceName.MatchString(string(name)):
			r.Errorf(at, "unknown resource; use cpu, memory, ephemeral-storage, hugepages-SIZE "+
				"or a name with a domain, such as example.com/device")
		case amount.Sign() < 0:
			r.Errorf(at, "is negative; use 0 or more")
		case amount.AsApproximateFloat64() > maxQuantity: // comparing 1e999999999 exactly would take hours
			r.Errorf(at, "is too large; use less than 9P")
		default:
			valid[name] = amount
		}
	}
	return valid
}

var resourceName = regexp.MustCompile(`^(cpu|memory|ephemeral-storage)$|^hugepages-|/`)
