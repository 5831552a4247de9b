package egress

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
)

var settingsPath = field.NewPath("spec", "egress")

// gatewaySettings are the settings that all gateways share, with their defaults.
type gatewaySettings struct {
	v1alpha1.Egress

	writerEnabled bool
}

// settingsReport returns a report on the file that a setting came from.
type settingsReport func(*field.Path) *krm.Report

// readSettings reports the settings that are wrong. It returns them even so,
// for the gateways to be checked in the same run.
func readSettings(cfg *config.Config, findings *krm.Findings) *gatewaySettings {
	s := &gatewaySettings{Egress: cfg.Egress, writerEnabled: cfg.WriterEnabled()}
	s.Namespace = cmp.Or(s.Namespace, api.DefaultGatewayNamespace)
	s.Image = cmp.Or(s.Image, defaultImage)

	on := func(path *field.Path) *krm.Report { return findings.On(cfg.Source(path)) }
	namespacePath := settingsPath.Child("namespace")
	on(namespacePath).CheckNamespace(namespacePath, s.Namespace)
	s.checkImage(on)
	s.checkScheduling(on)
	return s
}

func (on settingsReport) errorf(path *field.Path, format string, args ...any) {
	on(path).Errorf(path, format, args...)
}
