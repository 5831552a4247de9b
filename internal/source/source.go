// Package source reads objects from where users keep them: files, folders,
// standard input and kustomizations.
package source

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Reader reads the paths of one run.
type Reader struct {
	Stdin io.Reader
	// Skip lists files and folders that are no input even if they lie in a
	// folder that is, such as the output.
	Skip      []string
	Kustomize KustomizeOptions
	// Functions say which fields must follow the objects that kustomize renames.
	Functions []krm.Function
	Findings  *krm.Findings

	parser yamltree.Parser
}

// Dir returns the folder that a path belongs to.
func Dir(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return path
	}
	return filepath.Dir(path)
}

// Name returns a path as findings show it.
func Name(path string) string {
	if path == Stdin {
		return "(standard input)"
	}
	return path
}

// Read returns the objects at path, in order.
func (r *Reader) Read(path string) []*krm.Object {
	if path == Stdin {
		text, err := r.parser.Read(r.Stdin)
		if err != nil {
			r.Findings.AddFileError(Name(path), err)
			return nil
		}
		return r.parse(text, Name(path), refuseOther)
	}
	path = filepath.Clean(path)
	switch dir := Dir(path); {
	case dir == path:
		return r.readFolder(dir, repo.Of(dir), nil)
	case isKustomization(path):
		return r.build(dir)
	}
	return r.readFile(path, refuseOther)
}

func (r *Reader) readFile(path string, other otherYAML) []*krm.Object {
	text, err := r.parser.ReadFile(path)
	if err != nil {
		r.Findings.AddFileError(path, err)
		return nil
	}
	return r.parse(text, path, other)
}

// readFolder reads a folder and those below it, by name. above holds the real
// paths of the folders that led here, as a symlink may lead back to one.
func (r *Reader) readFolder(dir string, root repo.Root, above []string) []*krm.Object {
	if kustomizationIn(dir) != "" {
		return r.build(dir)
	}
	if IsChart(dir) && exists(filepath.Join(dir, "templates")) {
		r.Findings.AddFileError(dir, errChart)
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		r.Findings.AddFileError(dir, err)
		return nil
	}
	above = append(above, repo.Real(dir))
	var objects []*krm.Object
	var files []string
	readFiles := func() {
		read := parallel.Map(files, func(file string) []*krm.Object { return r.readFile(file, skipOther) })
		objects, files = append(objects, slices.Concat(read...)...), nil
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch mode, ok := r.admit(path, root); {
		case ok && mode.IsRegular():
			files = append(files, path)
		case ok && mode.IsDir() && !slices.Contains(above, repo.Real(path)):
			readFiles()
			objects = append(objects, r.readFolder(path, root, above)...)
		}
	}
	readFiles()
	return objects
}

// admit reports whether an entry of a folder is input, and what it is.
func (r *Reader) admit(path string, root repo.Root) (fs.FileMode, bool) {
	if strings.HasPrefix(filepath.Base(path), ".") {
		return 0, false
	}
	info, err := os.Stat(path)
	if (err != nil || !info.IsDir()) && !hasManifestExtension(path) {
		return 0, false
	}
	if err == nil {
		err = root.Check(path)
	}
	if err != nil {
		r.Findings.AddFileError(path, err)
		return 0, false
	}
	return info.Mode(), !slices.ContainsFunc(r.Skip, func(skipped string) bool {
		other, err := os.Stat(skipped)
		return err == nil && os.SameFile(info, other)
	})
}

func hasManifestExtension(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}
