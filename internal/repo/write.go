package repo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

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
