package source

import (
	"cmp"
	"path/filepath"
	"sync"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
)

// Package is the kpt package that a function was run on.
type Package struct {
	items     []*krm.Object
	originals *originals
}

// NewPackage finds the package that items and config, which may be nil, came
// from. kpt runs a function in the caller's folder, and only `fn render` says
// where the package is. For `fn eval`, the caller's folder is the best guess.
func NewPackage(items []*krm.Object, config *krm.Object) *Package {
	var top string
	if config != nil {
		top = config.Annotations[krm.PackagePathAnnotation]
	}
	for _, o := range items {
		if dir := o.Annotations[krm.PackagePathAnnotation]; dir != "" && (top == "" || len(dir) < len(top)) {
			top = dir
		}
	}
	return &Package{items: items, originals: newOriginals(cmp.Or(top, "."))}
}

// Trace links an object with its file. Findings name that by its path in the
// package, as kpt stores them in the Kptfile.
func (p *Package) Trace(o *krm.Object) {
	file := p.fileOf(o)
	if file == "" {
		return
	}
	o.File = file
	o.Original = sync.OnceValue(func() *krm.Object {
		original := p.originals.find(o, filepath.Join(p.originals.dir, file))
		if original == nil {
			return nil
		}
		return krm.FromTree(original.Tree(), file)
	})
}

// SettingsFile returns the file that paths in a function's config are relative
// to, in a form that can be opened, or "" for the working directory.
func (p *Package) SettingsFile(config *krm.Object) string {
	file := p.fileOf(config)
	for _, o := range p.items {
		// `fn eval` does not say where its --fn-config is, but sends it as an item too.
		if file == "" && o.ID == config.ID && p.originals.find(o, o.Path()) != nil {
			file = p.fileOf(o)
		}
	}
	if file == "" && p.originals.dir == "." {
		return ""
	}
	return repo.Display(filepath.Join(p.originals.dir, cmp.Or(file, "Kptfile")))
}

// ReportHiddenChildren finds children whose earlier versions the function's
// selectors hide: kpt would keep both. In a container there is no file to tell by.
func (p *Package) ReportHiddenChildren(output []*krm.Object, findings *krm.Findings) {
	if len(p.items) == 0 || p.items[0].Annotations[krm.SelectionAnnotation] == "" {
		return
	}
	shown := map[krm.ID]bool{}
	for _, o := range p.items {
		shown[o.ID] = true
	}
	for _, o := range output {
		if shown[o.ID] || o.Path() == "" {
			continue
		}
		file := p.fileOf(o)
		if earlier := p.originals.find(o, filepath.Join(p.originals.dir, file)); earlier != nil && earlier.ID == o.ID {
			findings.Add(krm.Finding{Severity: krm.Error, File: file, Message: "the function's selectors hide children in this file, " +
				"so each would be there twice; remove the selectors, or select by a label of the parent"})
		}
	}
}

// fileOf returns an object's path in the package, which may lie in a subpackage, or "".
func (p *Package) fileOf(o *krm.Object) string {
	subpackage, err := filepath.Rel(p.originals.dir, o.Annotations[krm.PackagePathAnnotation])
	if err != nil || o.Path() == "" {
		return o.Path()
	}
	return filepath.Join(subpackage, o.Path())
}
