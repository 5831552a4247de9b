// Package outdir keeps a folder equal to a render: one file per object.
package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/precast-krm/precast/internal/krm"
)

// Folder is where a render is kept.
type Folder struct {
	Path string
	// Kustomization adds a kustomization.yaml that lists the other files.
	Kustomization bool
}

// Write makes the folder equal to objects. It waits for any other run that is using the folder.
func (f Folder) Write(objects []*krm.Object) (err error) {
	wanted, err := f.layOut(objects)
	if err != nil {
		return err
	}
	made := missingFolders(filepath.Clean(f.Path))
	defer func() {
		if err != nil {
			discard(made)
		}
	}()
	if len(made) > 0 {
		if err := os.MkdirAll(f.Path, 0o777); err != nil {
			return err
		}
	}
	locked, err := f.lock(syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer locked.Close()
	p, err := compare(f.Path, wanted)
	if err != nil {
		return err
	}
	return p.apply()
}

// Check returns the files that [Folder.Write] would change, in order. It changes nothing.
func (f Folder) Check(objects []*krm.Object) ([]Difference, error) {
	wanted, err := f.layOut(objects)
	if err != nil {
		return nil, err
	}
	locked, err := f.lock(syscall.LOCK_SH)
	if errors.Is(err, fs.ErrNotExist) {
		return (&plan{dir: f.Path, create: wanted}).differences(), nil
	} else if err != nil {
		return nil, err
	}
	defer locked.Close()
	p, err := compare(f.Path, wanted)
	if err != nil {
		return nil, err
	}
	return p.differences(), nil
}

// lock locks the folder itself, so there is no lock file to commit by mistake, and
// a run that is killed holds nothing. Closing the result releases the lock.
func (f Folder) lock(how int) (*os.File, error) {
	folder, err := os.OpenFile(f.Path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, fmt.Errorf("%s is a file, and --output takes a folder; for one file, redirect standard output", f.Path)
	} else if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), how); err != nil {
		return nil, errors.Join(fmt.Errorf("%s cannot be locked: %w", f.Path, err), folder.Close())
	}
	return folder, nil
}
