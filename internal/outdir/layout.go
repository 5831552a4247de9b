// Package outdir keeps a folder equal to a render: one file per object.
package outdir

import (
	"bytes"
	"fmt"
	"path"
	"strings"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
)

// file is a file's text, and its path within the folder, with slashes.
type file struct {
	path string
	text []byte
}

// The first line of each file says that precast wrote it, and under which path.
// precast keeps no other record, so a copy under another name counts as the user's.
// Rendered folders store this line and the paths: neither may change.
const headerStart = "# Rendered by precast as "

func header(path string) []byte { return []byte(headerStart + path + ". Do not edit.\n") }

// pathOf returns NAMESPACE/KIND.GROUP_NAME.yaml, without the parts that are empty.
func pathOf(id krm.ID) string {
	kind := krm.FileSafe(strings.ToLower(id.GroupKind.String()))
	return path.Join(krm.FileSafe(id.Namespace), kind+"_"+krm.FileSafe(id.Name)+".yaml")
}

func layOut(objects []*krm.Object) ([]file, error) {
	owners := map[string]*krm.Object{}
	for _, o := range objects {
		path := pathOf(o.ID)
		if other := owners[path]; other != nil {
			return nil, fmt.Errorf("%s%s and %s%s would share the file %s; give each a name of its own",
				other.ID, other.SeeLocation(), o.ID, o.SeeLocation(), path)
		}
		owners[path] = o
	}
	return parallel.TryMap(objects, func(o *krm.Object) (file, error) {
		text, err := o.YAML()
		// The input may itself be a rendered folder.
		if bytes.HasPrefix(text, []byte(headerStart)) {
			_, text, _ = bytes.Cut(text, []byte("\n"))
		}
		path := pathOf(o.ID)
		return file{path, append(header(path), text...)}, err
	})
}
