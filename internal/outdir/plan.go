package outdir

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// plan is what must change in a folder.
type plan struct {
	dir            string
	create, update []file
	remove         []string
	// leftovers are the temporary files of a run that was killed.
	leftovers []string
}

// compare works out how dir differs from the wanted files. It changes nothing.
func compare(dir string, wanted []file) (*plan, error) {
	p := &plan{dir: dir}
	rendered, err := p.scan()
	if err != nil {
		return nil, err
	}
	var obstacles []error
	for _, f := range wanted {
		if text, ours := rendered[f.path]; !ours {
			obstacles = append(obstacles, p.checkFree(f.path))
			p.create = append(p.create, f)
		} else if !bytes.Equal(text, f.text) {
			p.update = append(p.update, f)
		}
		delete(rendered, f.path)
	}
	p.remove = slices.Sorted(maps.Keys(rendered))
	return p, errors.Join(obstacles...)
}

// scan returns the text of each file that precast wrote. It follows no symlink.
func (p *plan) scan() (map[string][]byte, error) {
	rendered := map[string][]byte{}
	folder := os.DirFS(p.dir)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (strings.Contains(name, "/") || name[0] == '.'):
			return fs.SkipDir
		case !entry.Type().IsRegular():
		case isTemporary(name):
			p.leftovers = append(p.leftovers, name)
		case path.Ext(name) == ".yaml":
			text, err := fs.ReadFile(folder, name)
			// Git on Windows may have changed the line ends.
			if text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")); bytes.HasPrefix(text, header(name)) {
				rendered[name] = text
			}
			return err
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", p.dir, err)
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

func (p *plan) onDisk(name string) string { return filepath.Join(p.dir, filepath.FromSlash(name)) }

// Difference is a file that is not as it should be.
type Difference struct{ Path, Problem string }

func (p *plan) differences() []Difference {
	var all []Difference
	for _, f := range p.create {
		all = append(all, Difference{p.onDisk(f.path), "missing"})
	}
	for _, f := range p.update {
		all = append(all, Difference{p.onDisk(f.path), "out of date"})
	}
	for _, name := range p.remove {
		all = append(all, Difference{p.onDisk(name), "no longer rendered"})
	}
	slices.SortFunc(all, func(a, b Difference) int { return strings.Compare(a.Path, b.Path) })
	return all
}
