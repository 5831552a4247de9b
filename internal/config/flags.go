package config

import (
	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Flags are the settings that the command line can give. Empty ones are not set.
type Flags struct {
	Namespace   string
	Parameters  string
	Certificate string
	Strict      bool
	Variables   map[string]string
}

// object returns the flags as a layer of settings.
func (f Flags) object() *krm.Object {
	layer := &settings.Precast{Spec: settings.PrecastSpec{
		Namespace: f.Namespace,
		Strict:    f.Strict,
		Variables: f.Variables,
		SSM:       settings.SSM{ParametersFile: f.Parameters},
		Sealing:   settings.Sealing{CertificateFile: f.Certificate},
	}}
	o := krm.FromTree(yamltree.FromStruct(layer), "")
	o.ID.Kind = "command line"
	return o
}

func (f Flags) warnOfOverridden(c *Config, findings *krm.Findings) {
	warn := func(flag string) {
		findings.On(nil).Warnf(nil,
			"%s has no effect, as the file that PRECAST_CONFIG names has that setting; leave the flag out", flag)
	}
	if f.Parameters != "" && c.shared.set(parametersFilePath) {
		warn("--parameters")
	}
	if f.Certificate != "" && c.shared.setCertificate() {
		warn("--certificate")
	}
	for name, value := range f.Variables {
		if c.Variables[name] != value {
			warn("--var " + name)
		}
	}
}
