package egress

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
)

var settingsPath = field.NewPath("spec", "egress")

// fleet is what all gateways share: the settings, with their defaults.
type fleet struct {
	settings.Egress

	writerEnabled bool
	imageHasSleep bool
}

// settingsReport returns a report on the file that a setting came from.
type settingsReport func(*field.Path) *krm.Report

// newFleet reports the settings that are wrong. The fleet is usable even so, to
// find what is wrong with the gateways.
func newFleet(cfg *config.Config, findings *krm.Findings) *fleet {
	f := &fleet{Egress: cfg.Egress, writerEnabled: cfg.WriterEnabled()}
	f.Namespace = cmp.Or(f.Namespace, api.DefaultGatewayNamespace)
	f.Image = cmp.Or(f.Image, defaultImage)
	f.imageHasSleep = hasSleep(f.Image)

	on := func(path *field.Path) *krm.Report { return findings.On(cfg.Source(path)) }
	namespacePath := settingsPath.Child("namespace")
	on(namespacePath).CheckNamespace(namespacePath, f.Namespace)
	f.checkImage(on)
	f.checkNodeSelector(on)
	f.checkTolerations(on)
	f.checkSpread(on)
	return f
}

func (on settingsReport) errorf(path *field.Path, format string, args ...any) {
	on(path).Errorf(path, format, args...)
}
