package outdir

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

// file is a file's text, and its path within the folder, with slashes.
type file struct {
	path string
	text []byte
}

// The first line of each file says that precast wrote it, and under which path.
// precast keeps no list of its files, so a copy under another name counts as the user's.
// Rendered folders store this line and the paths: neither may change.
const headerStart, headerEnd = "# Rendered by precast as ", ". Do not edit."

// recordName is the file that says which paths the folder came from. No tool takes it for a manifest.
const recordName = ".precast-from"

func header(path string) []byte { return []byte(headerStart + path + headerEnd + "\n") }

// FolderOf returns the rendered folder that a file with this text belongs to, or "" if it is the user's.
func FolderOf(file string, text []byte) string {
	rest, isRendered := bytes.CutPrefix(text, []byte(headerStart))
	if !isRendered {
		return ""
	}
	name, _, _ := bytes.Cut(rest, []byte(headerEnd))
	folder, isInPlace := strings.CutSuffix(repo.Real(file), "/"+string(name))
	if !isInPlace {
		return ""
	}
	return folder
}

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

// place gives an object without a name its generateName, and a number where that repeats.
// No name can give such a path, since [krm.FileSafe] escapes an underscore.
func place(objects []*krm.Object) []placement {
	placements, seen := make([]placement, len(objects)), map[string]int{}
	for i, o := range objects {
		name := krm.FileSafe(o.ID.Name)
		if name == "" {
			name = "_" + krm.FileSafe(o.GenerateName())
			first := pathOf(o.ID, name)
			seen[first]++
			if seen[first] > 1 {
				name += fmt.Sprintf("_%d", seen[first])
			}
		}
		placements[i] = placement{o, pathOf(o.ID, name)}
	}
	return placements
}

func (f Folder) layOut() ([]file, error) {
	placements, owners := place(f.Objects), map[string]*krm.Object{}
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
