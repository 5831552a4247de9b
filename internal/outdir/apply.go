package outdir

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const temporarySuffix = ".precast-tmp"

// temporaryFor returns a name that no tool takes for a manifest.
func temporaryFor(name string) string {
	return path.Join(path.Dir(name), "."+path.Base(name)+temporarySuffix)
}

func isTemporary(name string) bool {
	return strings.HasPrefix(path.Base(name), ".") && strings.HasSuffix(name, temporarySuffix)
}

// apply makes the changes. Every file is written in full before any is put in place,
// so a full disk or a read-only folder changes nothing. If the process is killed,
// each file is old or new, and nothing is deleted before the new files are there.
func (p *plan) apply() error {
	if err := p.removeAll(p.leftovers); err != nil {
		return err
	}
	if err := p.checkRemovable(); err != nil {
		return err
	}
	files := slices.Concat(p.create, p.update)
	if err := p.stage(files); err != nil {
		return err
	}
	for _, f := range files {
		if err := os.Rename(p.onDisk(temporaryFor(f.path)), p.onDisk(f.path)); err != nil {
			return err
		}
	}
	return p.removeAll(p.remove)
}

// checkRemovable finds the read-only folders that stage would not, since nothing is written in them.
func (p *plan) checkRemovable() error {
	const mayWrite = 2 // W_OK
	for _, name := range p.remove {
		if err := syscall.Access(p.onDisk(path.Dir(name)), mayWrite); err != nil {
			return fmt.Errorf("%s must go, but its folder cannot be changed: %w", p.onDisk(name), err)
		}
	}
	return nil
}

// stage writes the temporary files, or leaves nothing behind.
func (p *plan) stage(files []file) error {
	var made []string
	for _, f := range files {
		temporary := p.onDisk(temporaryFor(f.path))
		made = append(made, missingFolders(filepath.Dir(temporary))...)
		err := os.MkdirAll(filepath.Dir(temporary), 0o777)
		if err == nil {
			made = append(made, temporary)
			err = writeNew(temporary, f.text)
		}
		if err != nil {
			discard(made)
			return err
		}
	}
	return nil
}

// discard removes what a failed run made. A folder goes only if it is empty.
func discard(made []string) {
	for _, path := range slices.Backward(made) {
		_ = os.Remove(path) // the run has a better error to report
	}
}

// missingFolders returns dir and those above it that do not exist, topmost first.
func missingFolders(dir string) []string {
	if _, err := os.Lstat(dir); err == nil || dir == filepath.Dir(dir) {
		return nil
	}
	return append(missingFolders(filepath.Dir(dir)), dir)
}

// writeNew does not write through a symlink.
func writeNew(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}

func (p *plan) removeAll(names []string) error {
	for _, name := range names {
		if err := os.Remove(p.onDisk(name)); err != nil {
			return err
		}
		if folder := path.Dir(name); folder != "." {
			_ = os.Remove(p.onDisk(folder)) // fails, as it should, unless the folder is now empty
		}
	}
	return nil
}
