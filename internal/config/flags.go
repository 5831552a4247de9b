package config

import (
	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Flags are the settings that the command line can give. Empty ones are not set.
type Flags struct {
	Namespace   string
	Parameters  string
	Certificate string
	Strict      bool
	Variables   map[string]string
	Kustomize   settings.Kustomize
}

// object returns the flags as a layer of settings.
func (f Flags) object() *krm.Object {
	layer := &settings.Precast{Spec: settings.PrecastSpec{
		Namespace: f.Namespace,
		Strict:    f.Strict,
		Variables: f.Variables,
		Kustomize: f.Kustomize,
		SSM:       settings.SSM{ParametersFile: f.Parameters},
		Sealing:   settings.Sealing{CertificateFile: f.Certificate},
	}}
	o := krm.FromTree(yamltree.FromStruct(layer), "")
	o.ID.Kind = "command line"
	return o
}

// refuseOverridden reports the flags that the run would not obey.
func (f Flags) refuseOverridden(c *Config, report *krm.Report) {
	differs := func(flag, setting string) bool { return flag != "" && flag != setting }
	otherFile := func(flag, setting string) bool { return flag != "" && repo.Real(flag) != repo.Real(setting) }
	overridden := map[string]bool{
		"--namespace":       differs(f.Namespace, c.Namespace),
		"--parameters":      otherFile(f.Parameters, c.SSM.ParametersFile),
		"--certificate":     otherFile(f.Certificate, c.Sealing.CertificateFile),
		"--strict":          f.Strict && !c.Strict,
		"--enable-helm":     f.Kustomize.EnableHelm && !c.Kustomize.EnableHelm,
		"--load-restrictor": differs(f.Kustomize.LoadRestrictor, c.Kustomize.LoadRestrictor),
	}
	for name, value := range f.Variables {
		overridden["--var "+name] = differs(value, c.Variables[name])
	}
	for flag, isOverridden := range overridden {
		if isOverridden {
			report.Errorf(nil, "%s would have no effect, as the file that PRECAST_CONFIG names has that setting; "+
				"leave the flag out", flag)
		}
	}
}
