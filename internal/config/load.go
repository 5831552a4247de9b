package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/kustomize/api/types"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

// The settings that other packages report on.
var (
	CertificateFilePath = specPath.Child("sealing", "certificateFile")
	SeedPath            = specPath.Child("sealing", "seed")
	OutputPath          = specPath.Child("output")
)

var (
	specPath         = field.NewPath("spec")
	namespacePath    = specPath.Child("namespace")
	certificatePath  = specPath.Child("sealing", "certificate")
	patchesPath      = specPath.Child("patches")
	limitsPath       = specPath.Child("limits")
	extendsPath      = specPath.Child("extends")
	environmentsPath = specPath.Child("environments")
)

// Load layers the settings. From weakest to strongest they are: the
// repository's, which may be nil; the flags; those that PRECAST_CONFIG names.
func Load(repository *krm.Object, flags Flags, env Host, findings *krm.Findings) *Config {
	c := &Config{Host: env, AppNamespace: cmp.Or(env.HostNamespace, flags.Namespace), findings: findings}
	if repository != nil {
		root := repo.Of(filepath.Dir(repository.File), c.Root)
		chain := withBases(repository, root, findings)
		c.apply(chain, root)
		if !repository.Sets(environmentsPath) {
			c.Environments = nil
		}
		if c.Limits != nil {
			findings.On(chain.source(limitsPath)).Errorf(limitsPath,
				"only the file that PRECAST_CONFIG names may set limits; move them there")
			c.Limits = nil
		}
	}
	withHost := flags
	withHost.Namespace = cmp.Or(flags.Namespace, env.HostNamespace)
	c.apply(layers{withHost.object()}, repo.Anywhere)
	if env.SharedFile != "" {
		c.applyShared(env.SharedFile, flags, findings)
	}
	c.check()
	return c
}

func (c *Config) check() {
	c.Report(namespacePath).CheckNamespace(namespacePath, c.Namespace)
	writerPath := specPath.Child("statusWriter", "namespace")
	c.Report(writerPath).CheckNamespace(writerPath, c.StatusWriter.Namespace)
	restrictorPath := specPath.Child("kustomize", "loadRestrictor")
	if err := CheckLoadRestrictor(c.Kustomize.LoadRestrictor); err != nil && c.Kustomize.LoadRestrictor != "" {
		c.Errorf(restrictorPath, "unknown value %q; %v", c.Kustomize.LoadRestrictor, err)
	}
	helmPath := specPath.Child("kustomize", "enableHelm")
	if c.Limits != nil && c.Kustomize.EnableHelm && !c.IsShared(helmPath) && c.Source(helmPath).File != "" {
		// Whoever runs a shared renderer decides whether it runs helm. A build that needs it then fails.
		c.Kustomize.EnableHelm = false
	}
}

// CheckLoadRestrictor returns an error unless kustomize knows the value.
func CheckLoadRestrictor(value string) error {
	if value != types.LoadRestrictionsRootOnly.String() && value != types.LoadRestrictionsNone.String() {
		return fmt.Errorf("use %s or %s", types.LoadRestrictionsRootOnly, types.LoadRestrictionsNone)
	}
	return nil
}

func (c *Config) applyShared(path string, flags Flags, findings *krm.Findings) {
	top := ReadFile(path, findings)
	if top == nil {
		if !findings.Failed() {
			const message = "this file is empty, so it would limit nothing; fill it, or unset PRECAST_CONFIG"
			findings.AddFileError(path, errors.New(message))
		}
		return
	}
	c.shared = withBases(top, repo.Anywhere, findings)
	c.sharedVariables = c.apply(c.shared, repo.Anywhere)
	flags.refuseOverridden(c, findings.On(nil))
	if c.shared.set(namespacePath) {
		c.AppNamespace = c.Namespace
	}
	c.checkLimits(findings.On(top))
}

func (c *Config) checkLimits(report *krm.Report) {
	if c.Limits == nil {
		if slices.ContainsFunc(c.shared, func(layer *krm.Object) bool { return layer.Has(limitsPath) }) {
			report.Errorf(limitsPath,
				"this is blank, which would limit nothing; list the parameters that apps may read, or remove it")
		}
		return
	}
	if !c.shared.setCertificate() || c.Sealing.Certificate+c.Sealing.CertificateFile == "" {
		report.Errorf(CertificateFilePath,
			"limits need the certificate in this file, or a repository could seal for a key of its own; set it")
	}
	if !c.shared.set(SeedPath) || c.Sealing.Seed == "" {
		report.Errorf(SeedPath, "limits need the seed in this file, or a repository could choose one that it knows; set it")
	}
}

// apply lays a file and its bases over the settings so far, and returns their own
// variables. Their patches add up, and replace those of weaker sources.
func (c *Config) apply(chain layers, root repo.Root) (own map[string]string) {
	if chain.set(patchesPath) {
		c.Patches, c.PatchSources = nil, nil
	}
	for _, layer := range chain {
		layer = withoutRetired(layer, c.findings)
		report, variables, patches := c.findings.On(layer), c.Variables, c.Patches
		c.Variables, c.Patches = nil, nil
		c.decode(layer, report)
		c.resolvePaths(layer, root, report)
		for i := range c.Patches {
			c.PatchSources = append(c.PatchSources, PatchSource{layer, patchesPath.Index(i)})
		}
		for name, value := range c.Variables {
			report.Check(specPath.Child("variables").Key(name), CheckVariable(name, value))
		}
		own = labels.Merge(own, c.Variables)
		c.Variables, c.Patches = labels.Merge(variables, c.Variables), append(patches, c.Patches...)
	}
	return own
}

// decode touches only the fields that a layer writes.
func (c *Config) decode(layer *krm.Object, report *krm.Report) {
	setsCertificate := layers{layer}.setCertificate()
	if setsCertificate {
		c.Sealing.Certificate, c.Sealing.CertificateFile = "", ""
	}
	layered := settings.Precast{Spec: c.PrecastSpec}
	report.Decode(&layered)
	c.PrecastSpec, c.layers = layered.Spec, append(c.layers, layer)
	if setsCertificate && c.Sealing.Certificate != "" && c.Sealing.CertificateFile != "" {
		report.Errorf(certificatePath, "certificateFile is set too; keep one")
	}
}

// resolvePaths makes the paths that a layer sets relative to the working directory.
func (c *Config) resolvePaths(layer *krm.Object, root repo.Root, report *krm.Report) {
	resolve := func(path *field.Path, value *string) {
		if *value == "" || !layer.Sets(path) {
			return
		}
		*value = repo.Resolve(filepath.Dir(layer.File), *value)
		if err := root.Check(*value); err != nil {
			report.Refuse(path, err)
			*value = ""
		}
	}
	resolve(specPath.Child("ssm", "parametersFile"), &c.SSM.ParametersFile)
	resolve(specPath.Child("ssm", "lockFile"), &c.SSM.LockFile)
	resolve(CertificateFilePath, &c.Sealing.CertificateFile)
	for i := range c.Patches {
		resolve(patchesPath.Index(i).Child("path"), &c.Patches[i].Path)
	}
}

// Flags are the settings that the command line gives. Empty ones are not set.
type Flags settings.PrecastSpec

// object returns the flags as a layer of settings.
func (f Flags) object() *krm.Object {
	o := krm.FromTree(yamltree.FromStruct(&settings.Precast{Spec: settings.PrecastSpec(f)}), "")
	o.ID.Kind = "command line"
	return o
}

// refuseOverridden reports the flags that the run would not obey.
func (f Flags) refuseOverridden(c *Config, report *krm.Report) {
	differs := func(flag, setting string) bool { return flag != "" && flag != setting }
	otherFile := func(flag, setting string) bool { return flag != "" && repo.Real(flag) != repo.Real(setting) }
	overridden := map[string]bool{
		"--namespace":       differs(f.Namespace, c.Namespace),
		"--parameters":      otherFile(f.SSM.ParametersFile, c.SSM.ParametersFile),
		"--certificate":     otherFile(f.Sealing.CertificateFile, c.Sealing.CertificateFile),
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
