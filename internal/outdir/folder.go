// Package outdir keeps a folder equal to a render: one file per object.
package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
)

// Folder is a render, and where it is kept.
type Folder struct {
	Path    string
	Objects []*krm.Object
	// From are the paths that were rendered, which the folder remembers.
	From []string
	// Kustomization adds a kustomization.yaml that lists the other files.
	Kustomization bool
	// Force allows other paths than those that the folder remembers, and a render that empties it.
	Force bool
}

// Summary counts what a run did to a folder's manifests.
type Summary struct {
	Path                        string
	Written, Removed, Unchanged int
}

func (s Summary) String() string {
	return fmt.Sprintf("%s: %d written, %d removed, %d unchanged", s.Path, s.Written, s.Removed, s.Unchanged)
}

// Write makes each folder equal to its objects. It waits for any other run that is using one.
//
// Every file of every folder is written in full before any is put in place, so a refusal, a full
// disk or a read-only folder changes nothing. If the process is killed, each file is old or new.
func Write(folders ...Folder) ([]Summary, error) {
	var staged repo.NewFiles
	var plans []*plan
	var failure error
	for _, f := range folders {
		p, err := f.prepare(&staged)
		if p != nil {
			defer p.locked.Close()
			plans = append(plans, p)
		}
		failure = errors.Join(failure, err)
	}
	if failure != nil {
		return nil, errors.Join(failure, staged.Undo())
	}
	var summaries []Summary
	for _, p := range plans {
		if err := p.commit(); err != nil {
			return nil, err
		}
		summaries = append(summaries, Summary{p.Path, len(p.create) + len(p.update), len(p.remove), p.unchanged})
	}
	return summaries, nil
}

// prepare returns a plan, even beside an error, once it holds the folder's lock.
func (f Folder) prepare(staged *repo.NewFiles) (*plan, error) {
	if err := staged.MakeFolder(f.Path); err != nil {
		return nil, err
	}
	p := &plan{Folder: f}
	if err := p.lock(syscall.LOCK_EX); err != nil {
		return nil, err
	}
	if err := p.compare(); err != nil {
		return p, err
	}
	return p, p.stage(staged)
}

// Check returns the files that [Write] would change, and the manifests that are not precast's. It changes nothing.
func (f Folder) Check() ([]Difference, error) {
	p := &plan{Folder: f}
	err := p.lock(syscall.LOCK_SH)
	if errors.Is(err, fs.ErrNotExist) {
		p.create, err = f.layOut()
		return p.differences(), err
	}
	if err != nil {
		return nil, err
	}
	defer p.locked.Close()
	if err := p.compare(); err != nil {
		return nil, err
	}
	return p.differences(), nil
}

// lock locks the folder itself, so there is no lock file to commit by mistake, and
// a run that is killed holds nothing.
func (p *plan) lock(how int) (err error) {
	p.locked, err = os.OpenFile(p.Path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if errors.Is(err, syscall.ENOTDIR) {
		return fmt.Errorf("%s is a file, and --output takes a folder; for one file, redirect standard output", p.Path)
	}
	if err != nil {
		return err
	}
	if err := syscall.Flock(int(p.locked.Fd()), how); err != nil {
		return errors.Join(fmt.Errorf("%s cannot be locked: %w", p.Path, err), p.locked.Close())
	}
	return nil
}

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
