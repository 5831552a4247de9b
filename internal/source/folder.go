package source

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/repo"
)

// walk lists the input in a folder and those below it.
type walk struct {
	*Reader

	top  string
	root repo.Root
	// barred holds the real paths not to enter: those to skip, and the folders
	// that led here, as a symlink may lead back to one.
	barred map[string]bool
	// files are still to be read, after objects.
	files   []string
	objects []*krm.Object
}

func (r *Reader) readFolder(dir string) []*krm.Object {
	w := walk{Reader: r, top: dir, root: repo.Of(dir, r.Root), barred: map[string]bool{}}
	for _, path := range slices.DeleteFunc(slices.Clone(r.Skip), func(path string) bool { return path == "" }) {
		w.barred[repo.Real(path)] = true
	}
	w.enter(dir, repo.Real(dir))
	w.readFiles()
	return w.objects
}

func (w *walk) readFiles() {
	read := parallel.Map(w.files, w.readFolderFile)
	w.objects, w.files = append(w.objects, slices.Concat(read...)...), nil
}

func (w *walk) enter(dir, realDir string) {
	entries, err := repo.ReadDir(dir)
	w.Looked = append(w.Looked, dir)
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	switch {
	case err != nil:
		w.Findings.AddFileError(dir, err)
	case slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return kustomize.IsFile(entry.Name()) }):
		w.readFiles()
		w.objects = append(w.objects, w.build(dir)...)
	case has("Chart.yaml") && has("templates"):
		w.Findings.AddFileError(dir, errChart)
	default:
		w.barred[realDir] = true
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if dir == w.top {
				w.reportLeftOut(path)
			}
			if !strings.HasPrefix(entry.Name(), ".") {
				w.visit(path, filepath.Join(realDir, entry.Name()), entry.Type())
			}
		}
		delete(w.barred, realDir)
	}
}

func (w *walk) visit(path, realPath string, mode fs.FileMode) {
	var err error
	if mode&fs.ModeSymlink != 0 {
		w.Looked = append(w.Looked, path)
		var info fs.FileInfo
		if info, err = repo.Stat(path); err == nil {
			mode, realPath, err = info.Mode(), repo.Real(path), w.root.Check(path)
		}
	}
	switch {
	case !isManifest(path) && !mode.IsDir():
	case err != nil:
		w.Findings.AddFileError(path, err)
	case w.barred[realPath]:
	case mode.IsDir():
		w.enter(path, realPath)
	case mode.IsRegular():
		w.files, w.Looked = append(w.files, path), append(w.Looked, path)
	}
}

func isManifest(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}
