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

	"github.com/precast-krm/precast/internal/krm"
)

// Plan is what must change in a folder.
type Plan struct {
	dir            string
	create, update []file
	remove         []string
	// leftovers are the temporary files of a run that was killed.
	leftovers []string
}

// Compare works out how dir differs from objects. It changes nothing.
func Compare(dir string, objects []*krm.Object) (*Plan, error) {
	if len(objects) == 0 {
		return nil, fmt.Errorf("there are no objects, and writing that would empty %s; "+
			"if that is what you want, delete its files yourself", dir)
	}
	wanted, err := layOut(objects)
	if err != nil {
		return nil, err
	}
	plan := &Plan{dir: dir}
	rendered, err := plan.scan()
	if err != nil {
		return nil, err
	}
	var obstacles []error
	for _, f := range wanted {
		if text, ours := rendered[f.path]; !ours {
			obstacles = append(obstacles, plan.checkFree(f.path))
			plan.create = append(plan.create, f)
		} else if !bytes.Equal(text, f.text) {
			plan.update = append(plan.update, f)
		}
		delete(rendered, f.path)
	}
	plan.remove = slices.Sorted(maps.Keys(rendered))
	return plan, errors.Join(obstacles...)
}

// scan returns the text of each file that precast wrote. It follows no symlink.
func (p *Plan) scan() (map[string][]byte, error) {
	rendered := map[string][]byte{}
	if info, err := os.Stat(p.dir); errors.Is(err, fs.ErrNotExist) {
		return rendered, nil
	} else if err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, and --output takes a folder; for one file, redirect standard output",
			p.dir)
	}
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
func (p *Plan) checkFree(name string) error {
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

func (p *Plan) onDisk(name string) string { return filepath.Join(p.dir, filepath.FromSlash(name)) }

// Differences returns a line for each file that is not as it should be.
func (p *Plan) Differences() []string {
	var lines []string
	for _, f := range p.create {
		lines = append(lines, p.onDisk(f.path)+": missing")
	}
	for _, f := range p.update {
		lines = append(lines, p.onDisk(f.path)+": out of date")
	}
	for _, name := range p.remove {
		lines = append(lines, p.onDisk(name)+": no longer rendered")
	}
	slices.Sort(lines)
	return lines
}
