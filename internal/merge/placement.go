package merge

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/precast-krm/precast/internal/krm"
)

// childrenFile names the file that holds a parent's children. Rendered
// packages store this name, and pruning relies on it.
func childrenFile(parent krm.ID) string {
	return krm.FileSafe(strings.ToLower(parent.Kind)) + "_" + krm.FileSafe(parent.Name) + ".precast.yaml"
}

// isLeftBehind reports whether a child's parent, which is not in the input, has
// been removed from the package.
func (m *Merger) isLeftBehind(child *krm.Object, parent krm.ID) bool {
	if path.Base(child.Path()) != childrenFile(parent) {
		return false
	}
	if child.Annotations[krm.SelectionAnnotation] == "" {
		return true
	}
	m.Findings.Add(krm.Finding{Severity: krm.Warning, File: child.File, Message: fmt.Sprintf(
		"%s is gone, or the function's selectors hide it, so its children stay; delete this file if it is gone", parent)})
	return false
}

// placeBesideParents tells the host which file each child goes in, if the host
// says which file its parent is in.
func placeBesideParents(families []krm.Family) {
	type file struct{ pkg, path string }
	// Parents of one name in several namespaces share a file.
	lengths := map[file]int{}
	for _, family := range families {
		parent := family.Parent
		if parent.Path() == "" {
			continue
		}
		beside := file{parent.Annotations[krm.PackagePathAnnotation], path.Join(path.Dir(parent.Path()), childrenFile(parent.ID))}
		for _, child := range family.Children {
			annotations, index := child.GetAnnotations(), strconv.Itoa(lengths[beside])
			lengths[beside]++
			annotations[krm.PathAnnotation], annotations[krm.LegacyPathAnnotation] = beside.path, beside.path
			annotations[krm.IndexAnnotation], annotations[krm.LegacyIndexAnnotation] = index, index
			if beside.pkg != "" {
				annotations[krm.PackagePathAnnotation] = beside.pkg
			}
		}
	}
}
