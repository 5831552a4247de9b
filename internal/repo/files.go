package repo

import (
	"io/fs"
	"os"
	"path/filepath"
)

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
