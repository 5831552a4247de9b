package egress

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/settings/v1alpha1"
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
