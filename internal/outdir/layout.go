package outdir

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/yamltree"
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

// pathOf returns NAMESPACE/KIND.GROUP_NAME.yaml, without the parts that are empty. name is safe in a file's name.
func pathOf(id krm.ID, name string) string {
	kind := krm.FileSafe(strings.ToLower(id.GroupKind.String()))
	return path.Join(krm.FileSafe(id.Namespace), kind+"_"+name+".yaml")
}

// placement is an object and the path of its file.
type placement struct {
	object *krm.Object
	path   string
}

// place adds the generateName where several objects have no name, and a number where that
// repeats. No name can give such a path, since [krm.FileSafe] escapes an underscore.
func place(objects []*krm.Object) []placement {
	sharers, seen := map[krm.ID]int{}, map[string]int{}
	for _, o := range objects {
		sharers[o.ID]++
	}
	placements := make([]placement, len(objects))
	for i, o := range objects {
		name := krm.FileSafe(o.ID.Name)
		if prefix := o.GenerateName(); prefix != "" && sharers[o.ID] > 1 {
			name = "_" + krm.FileSafe(prefix)
			first := pathOf(o.ID, name)
			if seen[first]++; seen[first] > 1 {
				name += fmt.Sprintf("_%d", seen[first])
			}
		}
		placements[i] = placement{o, pathOf(o.ID, name)}
	}
	return placements
}

func (f Folder) layOut(objects []*krm.Object) ([]file, error) {
	if len(objects) == 0 {
		return nil, fmt.Errorf("there are no objects, and writing that would empty %s; "+
			"if that is what you want, delete its files yourself", f.Path)
	}
	placements, owners := place(objects), map[string]*krm.Object{}
	for _, p := range placements {
		if other := owners[p.path]; other != nil {
			return nil, fmt.Errorf("%s%s and %s%s would share the file %s; give each a name of its own",
				other.ID, other.SeeLocation(), p.object.ID, p.object.SeeLocation(), p.path)
		}
		owners[p.path] = p.object
	}
	files, err := parallel.TryMap(placements, placement.file)
	if err != nil || !f.Kustomization {
		return files, err
	}
	index, err := kustomization(placements)
	return append(files, index), err
}

func (p placement) file() (file, error) {
	text, err := p.object.YAML()
	// The input may itself be a rendered folder.
	if bytes.HasPrefix(text, []byte(headerStart)) {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	return file{p.path, append(header(p.path), text...)}, err
}

// kustomization need not order its list: kustomize puts Namespaces before what lies in them.
func kustomization(placements []placement) (file, error) {
	const name, head = "kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n"
	var paths []*yamltree.Node
	for _, p := range placements {
		if p.object.ID.Name == "" {
			return file{}, fmt.Errorf("%s%s has no name, and kustomize refuses such an object; "+
				"name it, or leave out --kustomization", p.object.ID, p.object.SeeLocation())
		}
		paths = append(paths, yamltree.NewString(p.path))
	}
	slices.SortFunc(paths, func(a, b *yamltree.Node) int { return strings.Compare(a.Value, b.Value) })
	list, err := yamltree.Marshal(yamltree.With(yamltree.NewMapping(), yamltree.NewList(paths...), "resources"))
	return file{name, slices.Concat(header(name), []byte(head), list)}, err
}
