package egress

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
)

func (f *fleet) spreadConstraints(pods *metav1.LabelSelector) []corev1.TopologySpreadConstraint {
	var constraints []corev1.TopologySpreadConstraint
	if zone := f.TopologySpread.Zone; zone != nil {
		constraints = append(constraints, spreadConstraint(zone, corev1.LabelTopologyZone, pods))
	}
	if hostname := f.TopologySpread.Hostname; hostname != nil {
		constraints = append(constraints, spreadConstraint(hostname, corev1.LabelHostname, pods))
	}
	return constraints
}

func spreadConstraint(spread *settings.Spread, defaultKey string, pods *metav1.LabelSelector) corev1.TopologySpreadConstraint {
	return corev1.TopologySpreadConstraint{
		MaxSkew:           valueOr(spread.MaxSkew, 1),
		TopologyKey:       cmp.Or(spread.TopologyKey, defaultKey),
		WhenUnsatisfiable: cmp.Or(spread.WhenUnsatisfiable, corev1.ScheduleAnyway),
		LabelSelector:     pods,
	}
}

func (f *fleet) checkSpread(on settingsReport) {
	path := settingsPath.Child("topologySpread")
	checkConstraint(on, path.Child("zone"), f.TopologySpread.Zone)
	checkConstraint(on, path.Child("hostname"), f.TopologySpread.Hostname)
	if c := f.spreadConstraints(nil); len(c) == 2 && c[0].TopologyKey == c[1].TopologyKey && c[0].WhenUnsatisfiable == c[1].WhenUnsatisfiable {
		on.errorf(path.Child("hostname"), "has the same topologyKey and whenUnsatisfiable as zone; change or remove one")
	}
}

func checkConstraint(on settingsReport, path *field.Path, spread *settings.Spread) {
	if spread == nil {
		return
	}
	if skew := spread.MaxSkew; skew != nil && *skew < 1 {
		on.errorf(path.Child("maxSkew"), "is %d; use 1 or more", *skew)
	}
	if spread.TopologyKey != "" {
		checkLabelKey(on, path.Child("topologyKey"), spread.TopologyKey)
	}
	if action := spread.WhenUnsatisfiable; action != "" && action != corev1.ScheduleAnyway && action != corev1.DoNotSchedule {
		on.errorf(path.Child("whenUnsatisfiable"), "unknown action %q; use ScheduleAnyway or DoNotSchedule", action)
	}
}

func (f *fleet) checkNodeSelector(on settingsReport) {
	for key, value := range f.NodeSelector {
		path := settingsPath.Child("nodeSelector").Key(key)
		checkLabelKey(on, path, key)
		checkLabelValue(on, path, value)
	}
}

func (f *fleet) checkTolerations(on settingsReport) {
	for i, toleration := range f.Tolerations {
		path := settingsPath.Child("tolerations").Index(i)
		checkTaintMatch(on, path, toleration)
		checkTaintEffect(on, path, toleration)
	}
}

func checkTaintMatch(on settingsReport, path *field.Path, t corev1.Toleration) {
	if t.Key != "" {
		checkLabelKey(on, path.Child("key"), t.Key)
	}
	switch t.Operator {
	case "", corev1.TolerationOpEqual:
		checkLabelValue(on, path.Child("value"), t.Value)
		if t.Key == "" {
			on.errorf(path, "has no key; set one, or set operator to Exists to tolerate every taint")
		}
	case corev1.TolerationOpExists:
		if t.Value != "" {
			on.errorf(path.Child("value"), "the operator Exists takes no value; remove one of them")
		}
	default:
		on.errorf(path.Child("operator"), "unknown operator %q; use Equal or Exists", t.Operator)
	}
}

func checkTaintEffect(on settingsReport, path *field.Path, t corev1.Toleration) {
	switch t.Effect {
	case corev1.TaintEffectNoExecute:
	case "", corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule:
		if t.TolerationSeconds != nil {
			on.errorf(path.Child("tolerationSeconds"), "applies only to the effect NoExecute; set that, or remove this")
		}
	default:
		on.errorf(path.Child("effect"), "unknown effect %q; use NoSchedule, PreferNoSchedule or NoExecute", t.Effect)
	}
}

func checkLabelKey(on settingsReport, path *field.Path, key string) {
	if len(validation.IsQualifiedName(key)) > 0 {
		on.errorf(path, "%q is not a label key; write one such as pool or example.com/pool", key)
	}
}

func checkLabelValue(on settingsReport, path *field.Path, value string) {
	if len(validation.IsValidLabelValue(value)) > 0 {
		on.errorf(path, `%q is not a label value; use at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end`, value)
	}
}
