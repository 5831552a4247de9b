// Package kustomize builds kustomizations, and serves kustomize as a transformer.
package kustomize

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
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
	keepHistory()
	var f *buildFS
	var texts []builtText
	var err error
	// A build that turns out to have a schema of its own starts again, alone.
	for f == nil || f.needsOwnSchema {
		f = &buildFS{
			FileSystem: filesys.MakeFsOnDisk(), globals: globals{ownSchema: f != nil},
			reader: reader, options: options, root: root, dir: dir, top: repo.Real(dir),
			kustomizations: map[string]string{}, resources: map[string]int{}, patches: map[string]int{},
		}
		f.hold(func() { texts, err = f.run(kinds) })
	}
	top := FileIn(dir)
	for _, line := range safeLogLines.FindAllString(f.logged.String(), -1) {
		reader.Findings.Add(krm.Finding{Severity: krm.Note, File: top, Message: "kustomize: " + line})
	}
	if err != nil && !f.reported {
		file := cmp.Or(f.fileAtFault(err), top)
		reader.Findings.Add(krm.Finding{Severity: krm.Error, File: file, Message: "kustomize: " + buildMessage(err)})
	}
	return slices.Concat(parallel.Map(texts, func(built builtText) []*krm.Object {
		objects := reader.Parse(built.text, cmp.Or(built.origin.File, top), krm.RefuseOther)
		for _, o := range objects {
			o.Written = built.origin.Written
		}
		return objects
	})...)
}

type builtText struct {
	text   []byte
	origin krm.Origin
}

// run returns the results of the build, without what precast added.
func (f *buildFS) run(kinds krm.Kinds) (texts []builtText, err error) {
	defer func() {
		if failure := recover(); failure != nil { // as kustomize does on a schema that it cannot parse
			texts, err = nil, fmt.Errorf("%v", failure)
		}
	}()
	built, err := krusty.MakeKustomizer(f.options.krusty()).Run(f, f.top)
	if err != nil || f.reported {
		return nil, err
	}
	resources := built.Resources()
	if err := followReferences(resources, kinds); err != nil {
		return nil, err
	}
	return parallel.TryMap(resources, func(res *resource.Resource) (builtText, error) {
		if takeAnnotation(res, keptLocalConfig) != "" {
			if !kinds.Has(kindOf(res.CurId())) {
				return builtText{}, nil
			}
			mark := yamltree.NewString("true")
			res.SetYNode(yamltree.With(res.YNode(), mark, "metadata", "annotations", host.LocalConfigAnnotation))
		}
		for _, key := range historyAnnotations {
			takeAnnotation(res, key)
		}
		origin := f.unstamp(res)
		text, err := res.AsYAML()
		return builtText{text, origin}, err
	})
}
