// Package repo finds the repository that a path lies in, keeps paths that come
// from it inside it, reads its files as they are now or were in a commit, and adds new ones.
package repo

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Root is the absolute path of a repository's top folder, without symlinks.
type Root string

// Anywhere is the root that holds every path.
const Anywhere Root = "/"

// Of returns the root for a folder: known, if a host named one and it holds the
// folder, or else the nearest folder at or above it that has .git. Failing both,
// it is the working directory or, outside that, dir itself.
func Of(dir string, known Root) Root {
	dir, cwd := Real(dir), Real(".")
	if known != "" && known.Contains(dir) {
		return known
	}
	for _, marker := range Anywhere.Places(dir, ".git") {
		if root := Root(filepath.Dir(marker)); !root.IsAssumed() {
			return root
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

// Nearest returns the first of [Root.Places] at which there is a file, or "".
func (r Root) Nearest(dir, name string) string {
	for _, path := range r.Places(dir, name) {
		if _, err := Lstat(path); err == nil {
			return Display(path)
		}
	}
	return ""
}

// Real returns path as an absolute one, without symlinks as far as it exists.
func Real(path string) string {
	fill(path)
	resolved, err := filepath.EvalSymlinks(path)
	switch {
	case filepath.IsAbs(resolved):
		return resolved
	case err == nil:
		return filepath.Join(workingDirectory(), resolved)
	case filepath.Dir(path) != path:
		return filepath.Join(Real(filepath.Dir(path)), filepath.Base(path))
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
func ReadDir(dir string) (entries []fs.DirEntry, err error) {
	inSnapshot := fill(dir)
	if len(inSnapshot) == 0 {
		return os.ReadDir(dir)
	}
	for _, name := range slices.Sorted(maps.Keys(inSnapshot)) {
		entries = append(entries, inSnapshot[name])
	}
	return entries, nil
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

// WriteNew writes a file that must not exist yet, and returns once it is on disk. If the path is taken, even by a
// link, the error is [fs.ErrExist]. After any other error no file is left. It makes no temporary copy of data.
func WriteNew(path string, data []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Sync(), file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// NewFiles makes files and folders, and can take them all back. Unlike [WriteNew] it does not wait
// for the disk, as its files are many and can be made again. The zero value is ready to use.
type NewFiles struct{ made []string }

// Write makes a file, and the folders above it. If the path is taken, the error is [fs.ErrExist].
func (n *NewFiles) Write(path string, text []byte) error {
	if err := n.MakeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	n.made = append(n.made, path)
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}

// MakeFolder makes dir and those above it, unless they exist.
func (n *NewFiles) MakeFolder(dir string) error {
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := n.MakeFolder(filepath.Dir(filepath.Clean(dir))); err != nil {
		return err
	}
	err := os.Mkdir(dir, 0o777)
	if errors.Is(err, fs.ErrExist) {
		return nil // another run was first
	}
	if err == nil {
		n.made = append(n.made, dir)
	}
	return err
}

// Undo removes all that was made.
func (n *NewFiles) Undo() (err error) {
	for _, path := range slices.Backward(n.made) {
		err = errors.Join(err, os.Remove(path))
	}
	n.made = nil
	return err
}

// LockFolder holds a lock of [syscall.Flock] until the result is closed. It locks the folder itself,
// so there is no lock file to commit by mistake, and a run that is killed holds nothing.
func LockFolder(dir string, how int) (*os.File, error) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), how); err != nil {
		return nil, errors.Join(fmt.Errorf("%s cannot be locked: %w", dir, err), folder.Close())
	}
	return folder, nil
}
