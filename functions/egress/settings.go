package egress

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/functions/internal/kubecheck"
	"github.com/precast-krm/precast/internal/config"
)

var settingsPath = field.NewPath("spec", "egress")

// gatewaySettings are the settings that all gateways share, with their defaults.
type gatewaySettings struct {
	v1alpha1.Egress

	writerEnabled bool
}

// readSettings reports the settings that are wrong. It returns them even so,
// for the gateways to be checked in the same run.
func readSettings(cfg *config.Config) *gatewaySettings {
	s := &gatewaySettings{Egress: cfg.Egress, writerEnabled: cfg.WriterEnabled()}
	s.Namespace = cmp.Or(s.Namespace, api.DefaultGatewayNamespace)
	s.Image = cmp.Or(s.Image, defaultImage)

	namespacePath := settingsPath.Child("namespace")
	cfg.Report(namespacePath).CheckNamespace(namespacePath, s.Namespace)
	s.checkImage(cfg)
	s.checkScheduling(cfg)
	return s
}

func (s *gatewaySettings) spreadConstraints(pods *metav1.LabelSelector) []corev1.TopologySpreadConstraint {
	var constraints []corev1.TopologySpreadConstraint
	if zone := s.TopologySpread.Zone; zone != nil {
		constraints = append(constraints, spreadOver(zone, corev1.LabelTopologyZone, pods))
	}
	if hostname := s.TopologySpread.Hostname; hostname != nil {
		constraints = append(constraints, spreadOver(hostname, corev1.LabelHostname, pods))
	}
	return constraints
}

func spreadOver(spread *v1alpha1.Spread, key string, pods *metav1.LabelSelector) corev1.TopologySpreadConstraint {
	return corev1.TopologySpreadConstraint{
		MaxSkew:           ptr.Deref(spread.MaxSkew, 1),
		TopologyKey:       cmp.Or(spread.TopologyKey, key),
		WhenUnsatisfiable: cmp.Or(spread.WhenUnsatisfiable, corev1.ScheduleAnyway),
		LabelSelector:     pods,
	}
}

func (s *gatewaySettings) checkScheduling(cfg *config.Config) {
	for key, value := range s.NodeSelector {
		path := settingsPath.Child("nodeSelector").Key(key)
		kubecheck.LabelKey(cfg.Report(path), path, key)
		kubecheck.LabelValue(cfg.Report(path), path, value)
	}
	s.checkSpread(cfg)
}

func (s *gatewaySettings) checkSpread(cfg *config.Config) {
	path := settingsPath.Child("topologySpread")
	checkConstraint(cfg, path.Child("zone"), s.TopologySpread.Zone)
	checkConstraint(cfg, path.Child("hostname"), s.TopologySpread.Hostname)
	c := s.spreadConstraints(nil)
	if len(c) == 2 && c[0].TopologyKey == c[1].TopologyKey && c[0].WhenUnsatisfiable == c[1].WhenUnsatisfiable {
		cfg.Errorf(path.Child("hostname"), "has the same topologyKey and whenUnsatisfiable as zone; change or remove one")
	}
}

func checkConstraint(cfg *config.Config, path *field.Path, spread *v1alpha1.Spread) {
	if spread == nil {
		return
	}
	if skew := spread.MaxSkew; skew != nil && *skew < 1 {
		cfg.Errorf(path.Child("maxSkew"), "is %d; use 1 or more", *skew)
	}
	if at := path.Child("topologyKey"); spread.TopologyKey != "" {
		kubecheck.LabelKey(cfg.Report(at), at, spread.TopologyKey)
	}
	action := spread.WhenUnsatisfiable
	if action != "" && action != corev1.ScheduleAnyway && action != corev1.DoNotSchedule {
		cfg.Errorf(path.Child("whenUnsatisfiable"), "unknown action %q; use ScheduleAnyway or DoNotSchedule", action)
	}
}
