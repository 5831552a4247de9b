// Package kpt serves kpt as the host of a function: it traces items to the files
// of their package, and says which file each child goes in.
package kpt

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
)

// Package keeps each parent's children in a file beside it. With only Findings, it serves a host
// that says which file an item is in, but not where those files are.
type Package struct {
	Findings *krm.Findings

	dir string
	// shown holds the items, if selectors picked them.
	shown krm.ByName
	// written holds the objects of each file that has been read.
	written map[string]krm.ByName
}

// NewPackage fills in the origins of items and config, which may be nil. kpt runs a
// function in the caller's folder, and only `fn render` says where the package is.
func NewPackage(items []*krm.Object, config *krm.Object, findings *krm.Findings) *Package {
	p := &Package{Findings: findings, written: map[string]krm.ByName{}}
	if len(items) > 0 && items[0].Annotations[selectionAnnotation] != "" {
		p.shown = krm.NewByName(items)
	}
	all := items
	if config != nil {
		all = append([]*krm.Object{config}, items...)
	}
	for _, o := range all {
		if dir := o.Annotations[packagePathAnnotation]; dir != "" && (p.dir == "" || len(dir) < len(p.dir)) {
			p.dir = dir
		}
	}
	p.dir = cmp.Or(p.dir, ".")
	for _, o := range all {
		// Findings name a file by its path in the package, as kpt stores them in the Kptfile.
		o.File = p.fileOf(o)
		o.Written = p.find(o)
	}
	if config != nil {
		config.File = p.settingsFile(config, items)
	}
	return p
}

// find returns the object that o's file holds under o's name, or nil.
func (p *Package) find(o *krm.Object) *krm.Object {
	file := p.fileOf(o)
	if _, done := p.written[file]; !done && file != "" {
		reader := krm.Reader{Findings: new(krm.Findings)} // what is wrong there is for kpt to report
		text, _ := reader.Parser.ReadFile(filepath.Join(p.dir, file))
		krm.RefuseBlankClients(text, file, p.Findings)
		p.written[file] = krm.NewByName(reader.Parse(text, file, krm.SkipOther))
	}
	return p.written[file].Only(o.ID)
}

// settingsFile returns the file that paths in a function's config are relative
// to, in a form that can be opened, or "" for the working directory.
func (p *Package) settingsFile(config *krm.Object, items []*krm.Object) string {
	file := p.fileOf(config)
	for _, o := range items {
		// `fn eval` does not say where its --fn-config is, but sends it as an item too.
		if file == "" && o.ID == config.ID && o.Written != nil {
			file = o.File
		}
	}
	if file == "" && p.dir == "." {
		return ""
	}
	return repo.Display(filepath.Join(p.dir, cmp.Or(file, "Kptfile")))
}

// refuseHidden finds children whose earlier versions the function's selectors hide: kpt
// would keep both. In a container there is no file to tell by.
func (p *Package) refuseHidden(children []krm.Child) {
	for _, child := range krm.Map(children, krm.FromChild) {
		earlier := p.find(child)
		if earlier != nil && earlier.ID == child.ID && p.shown[child.ID] == nil {
			p.Findings.AddFileError(earlier.File, errors.New("the function's selectors hide children in this file, "+
				"so each would be there twice; remove the selectors, or select by a label of the parent"))
		}
	}
}

// fileOf returns an object's path in the package, which may lie in a subpackage, or "".
func (p *Package) fileOf(o *krm.Object) string {
	subpackage, err := filepath.Rel(p.dir, o.Annotations[packagePathAnnotation])
	if err != nil || Path(o) == "" {
		return Path(o)
	}
	return filepath.Join(subpackage, Path(o))
}

const (
	pathAnnotation        = "internal.config.kubernetes.io/path"
	indexAnnotation       = "internal.config.kubernetes.io/index"
	packagePathAnnotation = "internal.config.kubernetes.io/package-path"
	legacyPathAnnotation  = "config.kubernetes.io/path"
	legacyIndexAnnotation = "config.kubernetes.io/index"
	// selectionAnnotation is on the items of a function that kpt runs with selectors.
	selectionAnnotation = "internal.config.k8s.io/kpt-resource-id"
)

// Path returns the file that the host keeps an object in, or "".
func Path(o *krm.Object) string {
	return cmp.Or(o.Annotations[pathAnnotation], o.Annotations[legacyPathAnnotation])
}

// Index returns an object's place in that file.
func Index(o *krm.Object) int {
	index, _ := strconv.Atoi(o.Annotations[indexAnnotation])
	return index
}

// childrenFile names the file of a parent's children. Rendered packages store this name, and pruning relies on it.
func childrenFile(parent krm.ID) string {
	return krm.FileSafe(strings.ToLower(parent.Kind)) + "_" + krm.FileSafe(parent.Name) + ".precast.yaml"
}

// Abandoned reports whether a child's parent, which is not in the input, has been
// removed from the package.
func (p *Package) Abandoned(child *krm.Object, parent krm.ID) bool {
	inOwnFile := path.Base(Path(child)) == childrenFile(parent)
	if !inOwnFile || child.Annotations[selectionAnnotation] == "" {
		return inOwnFile
	}
	p.Findings.Add(krm.Finding{Severity: krm.Warning, File: child.File, Message: fmt.Sprintf(
		"%s is gone, or the function's selectors hide it, so its children stay; delete this file if it is gone", parent)})
	return false
}

// Place tells the host which file each child goes in, if it says which file the parent is in.
func (p *Package) Place(families []krm.Family) {
	type file struct{ pkg, path string }
	// Parents of one name in several namespaces share a file.
	lengths := map[file]int{}
	for _, family := range families {
		parent := family.Parent
		if Path(parent) == "" {
			continue
		}
		beside := file{parent.Annotations[packagePathAnnotation], path.Join(path.Dir(Path(parent)), childrenFile(parent.ID))}
		for _, child := range family.Children {
			annotations, index := child.GetAnnotations(), strconv.Itoa(lengths[beside])
			lengths[beside]++
			annotations[pathAnnotation], annotations[legacyPathAnnotation] = beside.path, beside.path
			annotations[indexAnnotation], annotations[legacyIndexAnnotation] = index, index
			if beside.pkg != "" {
				annotations[packagePathAnnotation] = beside.pkg
			}
		}
		if p.shown != nil {
			p.refuseHidden(family.Children)
		}
	}
}
