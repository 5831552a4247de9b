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

	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/krm"
)

// plan is what must change in a folder.
type plan struct {
	Folder

	locked         *os.File
	create, update []file
	// record is empty if the folder has the right one.
	record    []file
	remove    []string
	unchanged int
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
		switch {
		case !ours:
			obstacles = append(obstacles, p.checkFree(f.path))
			p.create = append(p.create, f)
		case !bytes.Equal(text, f.text):
			p.update = append(p.update, f)
		default:
			p.unchanged++
		}
		delete(rendered, f.path)
	}
	p.remove = slices.Sorted(maps.Keys(rendered))
	if len(p.Objects) == 0 && len(p.remove) > 0 && !p.Force {
		return fmt.Errorf("there are no objects, and writing that would empty %s; if you mean to, pass --force", p.Path)
	}
	return errors.Join(obstacles...)
}

// compareRecord takes the record out of rendered. A folder that has none, or no manifests, takes any paths.
func (p *plan) compareRecord(rendered map[string][]byte) error {
	start := append(header(recordName), "from: "...)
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
		case err != nil:
			return err
		case entry.IsDir() && name != "." && entry.Name()[0] == '.':
			return fs.SkipDir
		case entry.IsDir():
		case isTemporary(name):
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

// isManifest reports whether a deploy tool would apply a file, or stumble over it.
func isManifest(file string) bool {
	reader := krm.Reader{Findings: new(krm.Findings)}
	return kustomize.IsFile(file) || len(reader.ReadFile(file, krm.SkipOther)) > 0 || reader.Findings.Failed()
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

// Difference is a file that is not as it should be.
type Difference struct{ Path, Problem string }

func (p *plan) differences() []Difference {
	var all []Difference
	for _, f := range p.create {
		all = append(all, Difference{p.onDisk(f.path), "missing; render without --check"})
	}
	for _, f := range p.update {
		all = append(all, Difference{p.onDisk(f.path), "out of date; render without --check"})
	}
	for _, name := range p.remove {
		all = append(all, Difference{p.onDisk(name), "no longer rendered; render without --check"})
	}
	for _, name := range p.foreign {
		if isManifest(p.onDisk(name)) {
			all = append(all, Difference{p.onDisk(name), "precast did not write this; move it to the source, or delete it"})
		}
	}
	slices.SortFunc(all, func(a, b Difference) int { return strings.Compare(a.Path, b.Path) })
	return all
}
