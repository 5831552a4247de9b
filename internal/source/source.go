// Package source reads objects from where users keep them: files, folders,
// standard input, kustomizations and the function protocol's ResourceList.
package source

import (
	"errors"
	"io"
	"path/filepath"

	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Reader reads the paths of one run.
type Reader struct {
	krm.Reader

	Stdin io.Reader
	// Skip lists files and folders that are no input even if they lie in a
	// folder that is, such as the output.
	Skip []string
	// Root is the repository's root, if a host says where that is.
	Root repo.Root
	// UnderArgoCD says that the output is synced, and what it leaves out is pruned.
	UnderArgoCD bool
	Kustomize   kustomize.Options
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
		if err != nil {
			r.Findings.AddFileError(Name(path), err)
			return nil
		}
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
	objects := kustomize.Build(dir, repo.Of(dir, r.Root), r.Kustomize, r.Kinds, &r.Reader)
	for _, o := range objects {
		o.BuiltBy = dir
	}
	return objects
}
