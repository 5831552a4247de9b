// Package config gathers one run's settings from the repository, the flags,
// the host and the file that PRECAST_CONFIG names.
package config

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Config is all that a function may know besides its input. Each function
// applies its own defaults, and checks its own settings.
type Config struct {
	// PrecastSpec has paths that can be opened as they are.
	settings.PrecastSpec

	Host

	// AppNamespace is the namespace that Limits confine the run to. A repository
	// cannot choose it. It is empty if nobody else did.
	AppNamespace string

	// PatchSources says where each of Patches is written.
	PatchSources []PatchSource

	// layers are all that settings came from, and shared those of PRECAST_CONFIG.
	layers, shared  layers
	sharedVariables map[string]string
	findings        *krm.Findings
}

// PatchSource is the object that lists a patch, and the patch's place there.
type PatchSource struct {
	Layer *krm.Object
	Path  *field.Path
}

// Host is what the program that runs precast, and not the repository, says about a run.
type Host struct {
	// HostNamespace is the namespace that the host deploys to, if it says.
	HostNamespace string
	// Root is the repository's root, if the host says where that is.
	Root repo.Root
	// SharedFile is the file that PRECAST_CONFIG names.
	SharedFile string
	// RequireSeed says that unstable ciphertext would do harm, as it does to --check and to Argo CD.
	RequireSeed bool
	// UnderArgoCD says that the run's AWS identity serves every app of an Argo CD.
	UnderArgoCD bool
	// ToFolder says that the output is for a folder, which is made to be committed.
	ToFolder bool
	// AsRender has a run that only describes fail wherever a render would, as far as it can tell without values.
	AsRender bool
	// Lacks reports whether the cluster is known not to serve a kind.
	Lacks func(schema.GroupVersionKind) bool
	// StrayPath is a path of the run that lies outside the repository's environments, or "".
	StrayPath string
	// Progress is a terminal for a line of progress, or nil.
	Progress io.Writer
}

// WriterEnabled reports whether precast-status runs in the cluster.
func (c *Config) WriterEnabled() bool {
	return c.StatusWriter.Enabled == nil || *c.StatusWriter.Enabled
}

// WriterNamespace returns the namespace that precast-status runs in.
func (c *Config) WriterNamespace() string {
	return cmp.Or(c.StatusWriter.Namespace, api.DefaultStatusWriterNamespace)
}

// Source returns the object that a setting such as spec.egress.image came from,
// to report on, or nil if it is not set.
func (c *Config) Source(path *field.Path) *krm.Object { return c.layers.source(path) }

// Report returns a report on the file that set a setting. It adds to the findings that [Load] was given.
func (c *Config) Report(path *field.Path) *krm.Report { return c.findings.On(c.Source(path)) }

// Errorf adds an error about a setting, at the line that set it.
func (c *Config) Errorf(path *field.Path, format string, args ...any) {
	c.Report(path).Errorf(path, format, args...)
}

// IsShared reports whether a setting came from the file that PRECAST_CONFIG names.
func (c *Config) IsShared(path *field.Path) bool { return c.shared.set(path) }

// Files returns the files that hold the settings, and those that they name.
func (c *Config) Files() []string {
	files := slices.Concat([]string{c.SSM.ParametersFile, c.SSM.LockFile, c.Sealing.CertificateFile},
		krm.Map(c.layers, func(layer *krm.Object) string { return layer.File }),
		krm.Map(c.Patches, func(patch settings.Patch) string { return patch.Path }))
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}

var variableName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*$`)

// VariablesFor returns the variables that a setting may use. One from the shared
// file gets only that file's own, or a repository could steer it.
func (c *Config) VariablesFor(setting *field.Path) map[string]string {
	if c.IsShared(setting) {
		return c.sharedVariables
	}
	return c.Variables
}

// CheckVariable returns what is wrong with a variable. What its value may hold
// depends on where it is used, and is checked there.
func CheckVariable(name, value string) error {
	switch {
	case name == "namespace":
		return errors.New("{namespace} is built in, and is each Secret's own; choose another name")
	case !variableName.MatchString(name):
		return errors.New("this cannot name a variable; use letters, digits, _ and -, beginning with a letter")
	case value == "":
		return errors.New("the value is empty, so a name would lose that part; give it one")
	}
	return nil
}

// Setting is one that is in force, and where it was set.
type Setting struct {
	Name  string `json:"setting"`
	Value any    `json:"value"`
	// File is empty for the command line.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Settings returns all that are not empty or false. A list is one setting, but each patch is its own.
func (c *Config) Settings() (all []Setting) {
	add := func(layer *krm.Object, path *field.Path, value *yamltree.Node) {
		line, _ := yamltree.Finder{}.Find(layer.Tree(), path.String())
		all = append(all, Setting{strings.TrimPrefix(path.String(), "spec."), yamltree.ToJSON(value), layer.File, line})
	}
	var addSection func(*field.Path, *yamltree.Node)
	addSection = func(parent *field.Path, section *yamltree.Node) {
		for key, value := range yamltree.Pairs(section) {
			path := yamltree.ChildPath(parent, key.Value)
			if yamltree.IsMapping(value) && len(value.Content) > 0 {
				addSection(path, value)
			} else if c.Source(path) != nil && path.String() != patchesPath.String() {
				add(c.Source(path), path, value)
			}
		}
	}
	addSection(specPath, yamltree.FromStruct(&c.PrecastSpec))
	for i, source := range c.PatchSources {
		add(source.Layer, source.Path, yamltree.FromStruct(&c.Patches[i]))
	}
	return all
}
