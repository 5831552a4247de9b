package specgen

import (
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
)

// EgressSettings generates valid gateway settings. It leaves the namespace out.
func EgressSettings() *rapid.Generator[settings.Egress] {
	images := []string{
		"", "envoyproxy/envoy:distroless-v1.37.0", "registry.example:5000/mirror/envoy:v1.38-latest",
		"proxy",
	}
	return rapid.Custom(func(t *rapid.T) settings.Egress {
		return settings.Egress{
			Image:        rapid.SampledFrom(images).Draw(t, "image"),
			Tolerations:  rapid.SliceOfN(toleration(), 0, 3).Draw(t, "tolerations"),
			NodeSelector: rapid.MapOfN(labelKey(), labelValue(), 0, 2).Draw(t, "nodeSelector"),
			TopologySpread: settings.TopologySpread{
				Zone:     rapid.Ptr(spread("example.com/rack"), true).Draw(t, "zone"),
				Hostname: rapid.Ptr(spread("host"), true).Draw(t, "hostname"),
			},
			ServiceTopology:      rapid.Bool().Draw(t, "serviceTopology"),
			PodDisruptionBudgets: rapid.Bool().Draw(t, "podDisruptionBudgets"),
		}
	})
}

func toleration() *rapid.Generator[corev1.Toleration] {
	operators := []corev1.TolerationOperator{"", corev1.TolerationOpEqual, corev1.TolerationOpExists}
	effects := []corev1.TaintEffect{
		"", corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule,
		corev1.TaintEffectNoExecute,
	}
	return rapid.Custom(func(t *rapid.T) corev1.Toleration {
		result := corev1.Toleration{
			Operator: rapid.SampledFrom(operators).Draw(t, "operator"),
			Effect:   rapid.SampledFrom(effects).Draw(t, "effect"),
		}
		if result.Operator == corev1.TolerationOpExists {
			result.Key = orZero(labelKey()).Draw(t, "key")
		} else {
			result.Key, result.Value = labelKey().Draw(t, "key"), labelValue().Draw(t, "value")
		}
		if result.Effect == corev1.TaintEffectNoExecute {
			result.TolerationSeconds = rapid.Ptr(rapid.Int64Range(-1, 3600), true).Draw(t, "seconds")
		}
		return result
	})
}

func spread(customKey string) *rapid.Generator[settings.Spread] {
	actions := []corev1.UnsatisfiableConstraintAction{"", corev1.ScheduleAnyway, corev1.DoNotSchedule}
	return rapid.Custom(func(t *rapid.T) settings.Spread {
		return settings.Spread{
			MaxSkew:           rapid.Ptr(rapid.Int32Min(1), true).Draw(t, "maxSkew"),
			TopologyKey:       orZero(rapid.Just(customKey)).Draw(t, "topologyKey"),
			WhenUnsatisfiable: rapid.SampledFrom(actions).Draw(t, "whenUnsatisfiable"),
		}
	})
}

func labelKey() *rapid.Generator[string] {
	return rapid.StringMatching(`(example\.com/)?[A-Za-z0-9]([\w.-]{0,8}[A-Za-z0-9])?`)
}

func labelValue() *rapid.Generator[string] {
	return rapid.OneOf(rapid.StringMatching(`([A-Za-z0-9]([\w.-]{0,8}[A-Za-z0-9])?)?`),
		rapid.SampledFrom([]string{"true", "no", "1.0"}))
}
