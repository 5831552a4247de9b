package config

import (
	"cmp"
	"errors"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/validation/field"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
)

var (
	specPath            = field.NewPath("spec")
	namespacePath       = specPath.Child("namespace")
	writerNamespacePath = specPath.Child("statusWriter", "namespace")
	parametersFilePath  = specPath.Child("ssm", "parametersFile")
	certificatePath     = specPath.Child("sealing", "certificate")
	certificateFilePath = specPath.Child("sealing", "certificateFile")
	patchesPath         = specPath.Child("patches")
	limitsPath          = specPath.Child("limits")
)

// Load layers the settings. From weakest to strongest they are: the
// repository's, which may be nil; the flags; those that PRECAST_CONFIG names.
func Load(repository *krm.Object, flags Flags, env Environment, findings *krm.Findings) *Config {
	c := &Config{Environment: env, AppNamespace: cmp.Or(env.HostNamespace, flags.Namespace)}
	if repository != nil {
		c.applyRepository(repository, findings)
	}
	flags.Namespace = cmp.Or(flags.Namespace, env.HostNamespace)
	c.apply(flags.object(), findings, nil)
	if env.SharedFile != "" {
		c.applyShared(env.SharedFile, flags, findings)
	}
	findings.On(c.Source(namespacePath)).CheckNamespace(namespacePath, c.Namespace)
	findings.On(c.Source(writerNamespacePath)).CheckNamespace(writerNamespacePath, c.StatusWriter.Namespace)
	return c
}

func (c *Config) applyRepository(layer *krm.Object, findings *krm.Findings) {
	c.apply(layer, findings, repo.Of(filepath.Dir(layer.File), c.Root).Check)
	if c.Limits != nil {
		findings.On(layer).Errorf(limitsPath, "only the file that PRECAST_CONFIG names may set limits; move them there")
		c.Limits = nil
	}
}

func (c *Config) applyShared(path string, flags Flags, findings *krm.Findings) {
	layer := ReadFile(path, findings)
	if layer == nil {
		if !findings.Failed() {
			findings.AddFileError(path, errors.New("this file is empty, so it would limit nothing; fill it, "+
				"or unset PRECAST_CONFIG"))
		}
		return
	}
	c.apply(layer, findings, nil)
	flags.warnOfOverridden(layer, findings)
	if layer.Sets(namespacePath) {
		c.AppNamespace = c.Namespace
	}
	report := findings.On(layer)
	if c.Limits == nil {
		if layer.Has(limitsPath) {
			report.Errorf(limitsPath, "this is blank, which would limit nothing; list the parameters that apps may read, "+
				"or remove it")
		}
		return
	}
	if !setsCertificate(layer) || c.Sealing.Certificate+c.Sealing.CertificateFile == "" {
		report.Errorf(certificateFilePath, "limits need the certificate in this file, "+
			"or a repository could seal for a key of its own; set it")
	}
	if seedPath := specPath.Child("sealing", "seed"); !layer.Sets(seedPath) || c.Sealing.Seed == "" {
		report.Errorf(seedPath, "limits need the seed in this file, or a repository could choose one that it knows; set it")
	}
}

// apply lays one object's settings over the others. Decoding does that, as it
// touches only the fields that are written. confine, unless nil, checks paths.
func (c *Config) apply(layer *krm.Object, findings *krm.Findings, confine func(string) error) {
	report := findings.On(layer)
	if setsCertificate(layer) {
		c.Sealing.Certificate, c.Sealing.CertificateFile = "", ""
	}
	layered := settings.Precast{Spec: c.PrecastSpec}
	report.Decode(&layered)
	c.PrecastSpec, c.layers = layered.Spec, append(c.layers, layer)
	if setsCertificate(layer) && c.Sealing.Certificate != "" && c.Sealing.CertificateFile != "" {
		report.Errorf(certificatePath, "certificateFile is set too; keep one")
	}

	resolve := func(path *field.Path, value *string) {
		if *value == "" || !layer.Sets(path) {
			return
		}
		*value = repo.Resolve(filepath.Dir(layer.File), *value)
		if confine == nil {
			return
		}
		if err := confine(*value); err != nil {
			report.Refuse(path, err)
			*value = ""
		}
	}
	resolve(parametersFilePath, &c.SSM.ParametersFile)
	resolve(certificateFilePath, &c.Sealing.CertificateFile)
	for i := range c.Patches {
		resolve(patchesPath.Index(i).Child("path"), &c.Patches[i].Path)
	}
}

func setsCertificate(layer *krm.Object) bool {
	return layer.Sets(certificatePath) || layer.Sets(certificateFilePath)
}
