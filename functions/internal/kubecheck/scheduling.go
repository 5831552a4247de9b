package kubecheck

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
)

// Toleration reports what the API server would refuse in a toleration.
func Toleration(report *krm.Report, path *field.Path, t corev1.Toleration) {
	checkTaintEffect(report, path, t)
	if t.Key != "" {
		LabelKey(report, path.Child("key"), t.Key)
	}
	switch t.Operator {
	case "", corev1.TolerationOpEqual:
		LabelValue(report, path.Child("value"), t.Value)
		if t.Key == "" {
			report.Errorf(path, "has no key; set one, or set operator to Exists to tolerate every taint")
		}
	case corev1.TolerationOpExists:
		if t.Value != "" {
			report.Errorf(path.Child("value"), "the operator Exists takes no value; remove one of them")
		}
	default:
		report.Errorf(path.Child("operator"), "unknown operator %q; use Equal or Exists", t.Operator)
	}
}

func checkTaintEffect(report *krm.Report, path *field.Path, t corev1.Toleration) {
	switch t.Effect {
	case corev1.TaintEffectNoExecute:
	case "", corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule:
		if t.TolerationSeconds != nil {
			report.Errorf(path.Child("tolerationSeconds"), "applies only to the effect NoExecute; set that, or remove this")
		}
	default:
		report.Errorf(path.Child("effect"), "unknown effect %q; use NoSchedule, PreferNoSchedule or NoExecute", t.Effect)
	}
}

// LabelKey reports a key that no label may have.
func LabelKey(report *krm.Report, path *field.Path, key string) {
	if !isQualifiedName(key) {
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
