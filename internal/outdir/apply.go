package outdir

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/precast-krm/precast/internal/repo"
)

const temporarySuffix = ".precast-tmp"

// temporaryFor returns a name that no tool takes for a manifest.
func temporaryFor(name string) string {
	return path.Join(path.Dir(name), "."+path.Base(name)+temporarySuffix)
}

func isTemporary(name string) bool {
	return strings.HasPrefix(path.Base(name), ".") && strings.HasSuffix(name, temporarySuffix)
}

// files returns all that must be written.
func (p *plan) files() []file { return slices.Concat(p.create, p.update, p.record) }

// stage writes the temporary files.
func (p *plan) stage(staged *repo.NewFiles) error {
	if err := p.removeAll(p.leftovers); err != nil {
		return err
	}
	if err := p.checkRemovable(); err != nil {
		return err
	}
	for _, f := range p.files() {
		if err := staged.Write(p.onDisk(temporaryFor(f.path)), f.text); err != nil {
			return err
		}
	}
	return nil
}

// commit deletes nothing before the new files are there.
func (p *plan) commit() error {
	for _, f := range p.files() {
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
