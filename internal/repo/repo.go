// Package repo finds the repository that a path lies in, keeps paths that come
// from it inside it, and reads its files, as they are now or were in a commit.
package repo

import (
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// Root is the absolute path of a repository's top folder, without symlinks.
type Root string

// Of returns the root for a folder: known, if a host named one and it holds the
// folder, or else the nearest folder at or above it that has .git. Failing both,
// it is the working directory or, outside that, dir itself.
func Of(dir string, known Root) Root {
	dir, cwd := Real(dir), Real(".")
	if known != "" && known.Contains(dir) {
		return known
	}
	for up := dir; ; up = filepath.Dir(up) {
		if !Root(up).IsAssumed() {
			return Root(up)
		}
		if up == filepath.Dir(up) {
			break
		}
	}
	if Root(cwd).Contains(dir) {
		return Root(cwd)
	}
	return Root(dir)
}

// IsAssumed reports whether the folder lacks the .git that marks the top of a repository.
func (r Root) IsAssumed() bool {
	_, err := os.Lstat(filepath.Join(string(r), ".git"))
	return err != nil
}

// Contains reports whether an absolute path is at or under the root, going by
// its text alone.
func (r Root) Contains(path string) bool {
	relative, err := filepath.Rel(string(r), path)
	return err == nil && filepath.IsLocal(relative)
}

// Check returns an error if path, or a symlink on it, leads out of the root.
func (r Root) Check(path string) error {
	if r.Contains(Real(path)) {
		return nil
	}
	return fmt.Errorf("%s leads out of the repository; copy the file into it", Display(path))
}

// Places returns the paths of that name in dir and in each folder above it, up to the root.
func (r Root) Places(dir, name string) (paths []string) {
	for dir = Real(dir); r.Contains(dir); dir = filepath.Dir(dir) {
		paths = append(paths, filepath.Join(dir, name))
		if dir == string(r) {
			break
		}
	}
	return paths
}

// Upwards yields each of [Root.Places] at which there is a file.
func (r Root) Upwards(dir, name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, path := range r.Places(dir, name) {
			_, err := Lstat(path)
			if err == nil && !yield(Display(path)) {
				return
			}
		}
	}
}

// Nearest returns the first that [Root.Upwards] yields, or "".
func (r Root) Nearest(dir, name string) string {
	for path := range r.Upwards(dir, name) {
		return path
	}
	return ""
}

// Real returns path as an absolute one, without symlinks as far as it exists.
func Real(path string) string {
	fill(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(resolved) {
		return resolved
	} else if err == nil {
		return filepath.Join(workingDirectory(), resolved)
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Real(parent), filepath.Base(path))
	}
	return path
}

// Resolve returns the path that name stands for in a file that lies in dir.
func Resolve(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// Display returns path as messages show it: relative to the working directory,
// unless the two have nothing in common.
func Display(path string) string {
	if !filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	relative, err := filepath.Rel(workingDirectory(), path)
	if err != nil || strings.HasSuffix(relative, path) {
		return path
	}
	return relative
}

func workingDirectory() string {
	cwd, _ := os.Getwd()
	if resolved, err := filepath.EvalSymlinks(cwd); err == nil {
		return resolved
	}
	return cwd
}

// A render reads through these functions, never through those of os. They do the
// same, and they also see the files that a [Snapshot] has yet to write.

// Open is [os.Open].
func Open(path string) (*os.File, error) {
	fill(path)
	return os.Open(path)
}

// Stat is [os.Stat].
func Stat(path string) (fs.FileInfo, error) {
	fill(path)
	return os.Stat(path)
}

// Lstat is [os.Lstat].
func Lstat(path string) (fs.FileInfo, error) {
	fill(path)
	return os.Lstat(path)
}

// ReadDir is [os.ReadDir].
func ReadDir(dir string) ([]fs.DirEntry, error) {
	if entries := fill(dir); len(entries) > 0 {
		return entries.sorted(), nil
	}
	return os.ReadDir(dir)
}

// DirFS is [os.DirFS].
type DirFS string

// Open implements [fs.FS].
func (d DirFS) Open(name string) (fs.File, error) {
	fill(filepath.Join(string(d), name))
	return os.DirFS(string(d)).Open(name)
}

// ReadDir implements [fs.ReadDirFS].
func (d DirFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if !fs.ValidPath(name) {
		return nil, fs.ErrInvalid
	}
	return ReadDir(filepath.Join(string(d), name))
}

// Under returns path and every path below it, through symlinks too. Another program can then read them.
func Under(path string) []string {
	paths, entered := []string{path}, map[string]bool{}
	for i := 0; i < len(paths); i++ {
		target := Real(paths[i])
		if entered[target] {
			continue
		}
		entered[target] = true
		entries, _ := ReadDir(target) // a file has none
		for _, entry := range entries {
			paths = append(paths, filepath.Join(paths[i], entry.Name()))
		}
	}
	return paths
}
