package source

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/host/argocd"
	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/outdir"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

var errChart = errors.New("this is a Helm chart; expand it first, as in `helm template . | precast render -`")

// walk lists the input in a folder and those below it.
type walk struct {
	*Reader

	top  string
	root repo.Root
	// barred holds the real paths not to enter: those to skip, and the folders
	// that led here, as a symlink may lead back to one.
	barred map[string]bool
	// writesIntoTop says that top is the output too.
	writesIntoTop bool
	// files are still to be read, after objects.
	files   []string
	objects []*krm.Object
}

func (r *Reader) readFolder(dir string) []*krm.Object {
	w := walk{Reader: r, top: dir, root: repo.Of(dir, r.Root), barred: map[string]bool{}}
	for _, path := range slices.DeleteFunc(slices.Clone(r.Skip), func(path string) bool { return path == "" }) {
		w.barred[repo.Real(path)] = true
	}
	w.writesIntoTop = w.barred[repo.Real(dir)]
	w.enter(dir, repo.Real(dir))
	w.readFiles()
	return w.objects
}

func (w *walk) readFiles() {
	read := parallel.Map(w.files, w.readFile)
	w.objects, w.files = append(w.objects, slices.Concat(read...)...), nil
}

func (w *walk) enter(dir, realDir string) {
	entries, err := repo.ReadDir(dir)
	w.Looked = append(w.Looked, dir)
	switch {
	case err != nil:
		w.Findings.AddFileError(dir, err)
	case w.holdsKustomization(dir, entries):
		w.readFiles()
		w.objects = append(w.objects, w.build(dir)...)
	case slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == "Chart.yaml" }):
		w.Findings.AddFileError(dir, errChart)
	default:
		w.barred[realDir] = true
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if dir == w.top && w.UnderArgoCD {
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
	case !krm.IsManifestName(path) && !mode.IsDir():
	case err != nil:
		w.Findings.AddFileError(path, err)
	case w.barred[realPath]:
	case mode.IsDir():
		w.enter(path, realPath)
	case mode.IsRegular():
		w.files, w.Looked = append(w.files, path), append(w.Looked, path)
	}
}

// readFile reads one of a folder's manifests.
func (w *walk) readFile(path string) []*krm.Object {
	text, err := w.Parser.ReadFile(path)
	if err != nil {
		w.Findings.AddFileError(path, err)
		return nil
	}
	if w.isOutput(path, text) || w.UnderArgoCD && hasSkipMarker(text) {
		return nil
	}
	return w.Parse(text, path, krm.SkipOther)
}

// isOutput reports whether a file is an earlier render's, which would bring back what has left the
// source. A rendered folder is input only where it is named itself.
func (w *walk) isOutput(path string, text []byte) bool {
	folder := outdir.FolderOf(path, text)
	if folder == "" {
		return false
	}
	top := repo.Real(w.top)
	return repo.Root(top).Contains(folder) && (folder != top || w.writesIntoTop)
}

// holdsKustomization reports whether a folder has one that is the user's.
func (w *walk) holdsKustomization(dir string, entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		if !kustomize.IsFile(entry.Name()) {
			return false
		}
		path := filepath.Join(dir, entry.Name())
		if w.root.Check(path) != nil {
			return true // for the build to refuse
		}
		text, _ := new(yamltree.Parser).ReadFile(path)
		return !w.isOutput(path, text)
	})
}

// Argo CD prunes what a render leaves out, and it reads a plain folder by other rules than precast.
// This file keeps the two from differing in silence.

// reportLeftOut refuses a file at the top of the folder that Argo CD would deploy, and precast does not.
func (w *walk) reportLeftOut(path string) {
	isJsonnet := filepath.Ext(path) == ".jsonnet"
	isHidden := strings.HasPrefix(filepath.Base(path), ".") && krm.IsManifestName(path)
	if !isJsonnet && !isHidden || w.barred[repo.Real(path)] || w.root.Check(path) != nil {
		return
	}
	// The file is no input, so its own faults are not reported.
	aside := krm.Reader{Findings: new(krm.Findings)}
	text, err := aside.Parser.ReadFile(path)
	switch {
	case err != nil || hasSkipMarker(text):
	case isJsonnet:
		w.Findings.AddFileError(path, errors.New("precast does not evaluate Jsonnet, so this file's objects would be "+
			"missing; render it apart, or if it is not to be deployed, add the comment // "+argocd.SkipMarker))
	case len(aside.Parse(text, path, krm.SkipOther)) > 0:
		w.Findings.AddFileError(path, errors.New("precast leaves out names that start with a dot, but Argo CD alone "+
			"would deploy this file; rename it, or if it is not to be deployed, add the comment # "+argocd.SkipMarker))
	}
}

func hasSkipMarker(text []byte) bool {
	return bytes.Contains(yamltree.WithoutMark(text), []byte(argocd.SkipMarker))
}
