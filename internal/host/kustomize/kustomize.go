// Package kustomize builds kustomizations, and serves kustomize as a transformer.
package kustomize

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
)

// Options are the flags of `kustomize build` that precast has too.
type Options struct {
	EnableHelm bool
	// LoadAnywhere lets a kustomization read files outside its own folder.
	LoadAnywhere bool
}

func (o Options) krusty() *krusty.Options {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	if o.LoadAnywhere {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	options.PluginConfig.HelmConfig = types.HelmConfig{Enabled: o.EnableHelm, Command: "helm"}
	return options
}

// IsFile reports whether path has the name of a kustomization.
func IsFile(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// FileIn returns the path of a folder's kustomization, or "".
func FileIn(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, err := repo.Lstat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// Build returns what `kustomize build` would print for dir, and the parents that
// it would leave out as local config.
func Build(dir string, root repo.Root, options Options, kinds krm.Kinds, reader *krm.Reader) []*krm.Object {
	files := newBuildFS(dir, root, kinds, reader)
	files.helm = options.EnableHelm
	built, err := krusty.MakeKustomizer(options.krusty()).Run(files, files.top)
	var objects []*krm.Object
	if err == nil && !files.reported {
		objects, err = files.unpack(built.Resources())
	}
	if err != nil && !files.reported {
		reader.Findings.Add(krm.Finding{Severity: krm.Error, File: FileIn(dir), Message: "kustomize: " + buildMessage(err)})
	}
	return objects
}

// unpack returns the results of a build with their origins, and without what precast added.
func (f *buildFS) unpack(resources []*resource.Resource) (objects []*krm.Object, err error) {
	sources := map[*krm.Object]*krm.Object{}
	for _, res := range resources {
		source := f.unstamp(res)
		origin, originErr := res.GetOrigin()
		if source != nil && origin != nil && origin.Repo != "" {
			source.File = origin.Path // not the clone's, which is gone
		}
		if !f.keepOrigins {
			err = res.SetOrigin(nil)
		}
		restoreErr := restoreLocalConfig(res)
		text, textErr := res.AsYAML()
		if err = errors.Join(err, originErr, restoreErr, textErr); err != nil {
			return nil, err
		}
		for _, o := range f.reader.Parse(text, cmp.Or(fileOf(origin, f.dir), FileIn(f.dir)), krm.RefuseOther) {
			o.Patches = f.writtenPatches
			objects, sources[o] = append(objects, o), source
		}
	}
	krm.Trace(objects, f.stamped, func(o *krm.Object) *krm.Object { return sources[o] })
	return objects, nil
}

// fileOf returns the file that an origin names, or "" if it names none on this machine.
func fileOf(origin *resource.Origin, dir string) string {
	if origin == nil || origin.Repo != "" {
		return ""
	}
	return filepath.Join(dir, cmp.Or(origin.Path, origin.ConfiguredIn))
}
