package kpt

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/precast-krm/precast/internal/krm"
)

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

// Files keeps each parent's children in a file beside it.
type Files struct{ Findings *krm.Findings }

// childrenFile names that file. Rendered packages store this name, and pruning relies on it.
func childrenFile(parent krm.ID) string {
	return krm.FileSafe(strings.ToLower(parent.Kind)) + "_" + krm.FileSafe(parent.Name) + ".precast.yaml"
}

// Abandoned reports whether a child's parent, which is not in the input, has been
// removed from the package.
func (f Files) Abandoned(child *krm.Object, parent krm.ID) bool {
	inOwnFile := path.Base(Path(child)) == childrenFile(parent)
	if !inOwnFile || child.Annotations[selectionAnnotation] == "" {
		return inOwnFile
	}
	f.Findings.Add(krm.Finding{Severity: krm.Warning, File: child.File, Message: fmt.Sprintf(
		"%s is gone, or the function's selectors hide it, so its children stay; delete this file if it is gone", parent)})
	return false
}

// Place tells the host which file each child goes in, if it says which file the parent is in.
func (Files) Place(families []krm.Family) {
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
	}
}
