package outdir

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

// plan is what must change in a folder.
type plan struct {
	Folder

	locked *os.File
	// record is empty if the folder has the right one.
	write, record []file
	remove        []string
	unchanged     int
	differences   []krm.Finding
	// leftovers are the temporary files of a run that was killed, and foreign the user's YAML and JSON.
	leftovers, foreign []string
}

// compare works out how the folder differs from its objects. It changes nothing.
func (p *plan) compare() error {
	wanted, err := p.layOut()
	if err != nil {
		return err
	}
	rendered, err := p.scan()
	if err != nil {
		return err
	}
	obstacles := []error{p.compareRecord(rendered)}
	for _, f := range wanted {
		text, ours := rendered[f.path]
		delete(rendered, f.path)
		switch {
		case !ours:
			obstacles = append(obstacles, p.checkFree(f.path))
			p.differs(f.path, "missing; render without --check")
		case !bytes.Equal(text, f.text):
			p.differs(f.path, "out of date; render without --check")
		default:
			p.unchanged++
			continue
		}
		p.write = append(p.write, f)
	}
	p.remove = slices.Sorted(maps.Keys(rendered))
	for _, name := range p.remove {
		p.differs(name, "no longer rendered; render without --check")
	}
	if len(p.Objects) == 0 && len(p.remove) > 0 && !p.Force {
		return fmt.Errorf("there are no objects, and writing that would empty %s; if you mean to, pass --force", p.Path)
	}
	return errors.Join(obstacles...)
}

// compareRecord takes the record out of rendered. A folder that has none, or no manifests, takes any paths.
func (p *plan) compareRecord(rendered map[string][]byte) error {
	start := append(header(recordName), recordKey...)
	from, _ := json.Marshal(slices.Compact(slices.Sorted(slices.Values(p.From)))) // strings cannot fail
	text, remembers := rendered[recordName]
	delete(rendered, recordName)
	remembered := bytes.TrimSpace(bytes.TrimPrefix(text, start))
	if bytes.Equal(remembered, from) {
		return nil
	}
	p.record = []file{{recordName, slices.Concat(start, from, []byte("\n"))}}
	switch {
	case !remembers:
		return p.checkFree(recordName)
	case len(rendered) > 0 && !p.Force:
		return fmt.Errorf("%s was rendered from %s, and this run reads %s; check the paths, or pass --force to replace "+
			"what it holds", p.Path, remembered, from)
	}
	return nil
}

// scan returns the text of each file that precast wrote. It follows no symlink.
func (p *plan) scan() (map[string][]byte, error) {
	rendered := map[string][]byte{}
	folder := os.DirFS(p.Path)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == "." && errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case entry.IsDir() && name != "." && entry.Name()[0] == '.':
			return fs.SkipDir
		case entry.IsDir():
		case entry.Name()[0] == '.' && strings.HasSuffix(name, temporarySuffix):
			p.leftovers = append(p.leftovers, name)
		case name != recordName && !krm.IsManifestName(name):
		case !entry.Type().IsRegular():
			p.foreign = append(p.foreign, name)
		default:
			text, err := fs.ReadFile(folder, name)
			// Git on Windows may have changed the line ends.
			text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
			if bytes.HasPrefix(text, header(name)) {
				rendered[name] = text
			} else {
				p.foreign = append(p.foreign, name)
			}
			return err
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", p.Path, err)
	}
	return rendered, nil
}

// checkFree returns an error unless a new file can go at name.
func (p *plan) checkFree(name string) error {
	if _, err := os.Lstat(p.onDisk(name)); err == nil {
		return fmt.Errorf("%s is in the way, and precast did not write it; move or delete it", p.onDisk(name))
	}
	if folder := path.Dir(name); folder != "." {
		if info, err := os.Lstat(p.onDisk(folder)); err == nil && !info.IsDir() {
			return fmt.Errorf("%s is in the way, and is not a plain folder; move or delete it", p.onDisk(folder))
		}
	}
	return nil
}

func (p *plan) onDisk(name string) string { return filepath.Join(p.Path, filepath.FromSlash(name)) }

func (p *plan) differs(name, how string) {
	p.differences = append(p.differences, krm.Finding{Severity: krm.Error, File: p.onDisk(name), Message: how})
}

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
const recordName, recordKey = ".precast-from", "from: "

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

// pathOf returns NAMESPACE/KIND.GROUP_NAME.yaml, without the parts that are empty. An object without a name gets its
// generateName, and a number where that repeats. No name gives such a path, since [krm.FileSafe] escapes an underscore.
func pathOf(o *krm.Object, nameless map[string]int) string {
	kind := krm.FileSafe(strings.ToLower(o.ID.GroupKind.String()))
	stem := path.Join(krm.FileSafe(o.ID.Namespace), kind+"_"+krm.FileSafe(o.ID.Name))
	if o.ID.Name == "" {
		stem += "_" + krm.FileSafe(o.GenerateName())
		nameless[stem]++
		if nameless[stem] > 1 {
			stem += fmt.Sprintf("_%d", nameless[stem])
		}
	}
	return stem + ".yaml"
}

// layOut returns the manifests that the folder should hold.
func (f Folder) layOut() (files []file, err error) {
	texts, err := parallel.TryMap(f.Objects, (*krm.Object).YAML)
	if err != nil {
		return nil, err
	}
	owners, nameless := map[string]*krm.Object{}, map[string]int{}
	for i, o := range f.Objects {
		name, text := pathOf(o, nameless), texts[i]
		if other := owners[name]; other != nil {
			return nil, fmt.Errorf("%s%s and %s%s would share the file %s; give each a name of its own",
				other.ID, other.SeeLocation(), o.ID, o.SeeLocation(), name)
		}
		if f.Kustomization && o.ID.Name == "" {
			return nil, fmt.Errorf("%s%s has no name, and kustomize refuses such an object; "+
				"name it, or leave out --kustomization", o.ID, o.SeeLocation())
		}
		if bytes.HasPrefix(text, []byte(headerStart)) { // the input is itself a rendered folder
			_, text, _ = bytes.Cut(text, []byte("\n"))
		}
		owners[name] = o
		files = append(files, file{name, append(header(name), text...)})
	}
	if !f.Kustomization {
		return files, nil
	}
	// The list need not be in order for a deploy: kustomize puts Namespaces before what lies in them.
	resources := yamltree.NewList(krm.Map(slices.Sorted(maps.Keys(owners)), yamltree.NewString)...)
	list, err := yamltree.Marshal(yamltree.With(nil, resources, "resources"))
	const name, head = "kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n"
	return append(files, file{name, slices.Concat(header(name), []byte(head), list)}), err
}
