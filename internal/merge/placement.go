package merge

import (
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

func liesInFileOf(child *krm.Object, parent krm.ID) bool {
	return path.Base(child.Path()) == childrenFile(parent)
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
