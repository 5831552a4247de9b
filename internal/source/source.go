// Package source reads objects from where users keep them: files, folders,
// standard input, kustomizations and the function protocol's ResourceList.
package source

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host/argocd"
	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/outdir"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Reader reads the paths of one run.
type Reader struct {
	krm.Reader

	Stdin  io.Reader
	Config *config.Config
	// Output is no input even if it lies in a folder that is. Nor are the files of Config.
	Output string
	// Kinds say which fields must follow the objects that kustomize renames.
	Kinds krm.Kinds

	// builds counts the kustomizations that have been built.
	builds int
}

// Dir returns the folder that a path belongs to.
func Dir(path string) string {
	if info, err := repo.Stat(path); err == nil && info.IsDir() {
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

// Read returns the objects at path, in order. Only a kustomization can say that there are
// none: elsewhere that is a slip or a failed command, and a deploy would prune what is missing.
func (r *Reader) Read(path string) []*krm.Object {
	builds := r.builds
	objects := r.read(path)
	switch {
	case len(objects) > 0 || r.builds > builds || r.Findings.Failed():
	case path == Stdin:
		r.Findings.AddFileError(Name(path),
			errors.New("holds no objects; check the command that wrote it, or name a path, such as . for this folder"))
	default:
		r.Findings.AddFileError(path, errors.New("holds no objects; check the path, or the command that wrote it"))
	}
	return objects
}

func (r *Reader) read(path string) []*krm.Object {
	if path == Stdin {
		text, err := r.Parser.Read(r.Stdin)
		r.Findings.AddFileError(Name(path), err)
		return r.Parse(text, Name(path), krm.RefuseOther)
	}
	path = filepath.Clean(path)
	r.Looked = append(r.Looked, path)
	dir := Dir(path)
	switch {
	case dir == path:
		return r.readFolder(dir)
	case kustomize.IsFile(path):
		return r.build(dir)
	}
	return r.ReadFile(path, krm.RefuseOther)
}

func (r *Reader) build(dir string) []*krm.Object {
	r.builds++
	objects := kustomize.Build(dir, repo.Of(dir, r.Config.Root), r.Config.Kustomize, r.Kinds, &r.Reader)
	for _, o := range objects {
		o.BuiltBy = dir
	}
	return objects
}

// walk lists the input in a folder and those below it.
type walk struct {
	*Reader

	top           string
	realTop, root repo.Root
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
	realDir, root := repo.Real(dir), repo.Of(dir, r.Config.Root)
	w := walk{Reader: r, top: dir, realTop: repo.Root(realDir), root: root, barred: map[string]bool{}}
	for _, path := range append(r.Config.Files(), r.Output) {
		if path != "" {
			w.barred[repo.Real(path)] = true
		}
	}
	w.writesIntoTop = w.barred[realDir]
	w.enter(dir, realDir)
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
	case w.holdsKustomization(dir):
		w.readFiles()
		w.objects = append(w.objects, w.build(dir)...)
	case slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == "Chart.yaml" }):
		w.Findings.AddFileError(dir,
			errors.New("this is a Helm chart; expand it first, as in `helm template . | precast render -`"))
	default:
		w.barred[realDir] = true
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if dir == w.top && w.Config.UnderArgoCD {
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
	w.Findings.AddFileError(path, err)
	if w.isOutput(path, text) || w.Config.UnderArgoCD && hasSkipMarker(text) {
		return nil
	}
	return w.Parse(text, path, krm.SkipOther)
}

// isOutput reports whether a file is an earlier render's, which would bring back what has left the
// source. A rendered folder is input only where it is named itself.
func (w *walk) isOutput(path string, text []byte) bool {
	folder := outdir.FolderOf(path, text)
	return folder != "" && w.realTop.Contains(folder) && (folder != string(w.realTop) || w.writesIntoTop)
}

// holdsKustomization reports whether a folder has one that is the user's.
func (w *walk) holdsKustomization(dir string) bool {
	path := kustomize.FileIn(dir)
	if path == "" || w.root.Check(path) != nil {
		return path != "" // for the build to refuse
	}
	text, _ := new(yamltree.Parser).ReadFile(path)
	return !w.isOutput(path, text)
}

// reportLeftOut refuses a file at the top of the folder that Argo CD alone would deploy, and would now prune.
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
