// Package outdir keeps a folder equal to a render: one file per object.
package outdir

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/precast-krm/precast/internal/host/kustomize"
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

// Write makes each folder equal to its objects. It waits for any other run that is using one.
//
// Every file of every folder is written in full before any is put in place, so a refusal, a full
// disk or a read-only folder changes nothing. If the process is killed, each file is old or new.
// It returns a line for each folder, which counts the manifests.
func Write(folders ...Folder) (summaries []string, err error) {
	var staged repo.NewFiles
	var plans []*plan
	for _, f := range folders {
		p := &plan{Folder: f}
		err = errors.Join(err, p.prepare(&staged))
		defer p.locked.Close()
		plans = append(plans, p)
	}
	if err != nil {
		return nil, errors.Join(err, staged.Undo())
	}
	for _, p := range plans {
		if err := p.commit(); err != nil {
			return summaries, err
		}
		summaries = append(summaries,
			fmt.Sprintf("%s: %d written, %d removed, %d unchanged", p.Path, len(p.write), len(p.remove), p.unchanged))
	}
	return summaries, nil
}

// Check has an error for each file that [Write] would change, and each manifest that is not precast's.
func (f Folder) Check() ([]krm.Finding, error) {
	p := &plan{Folder: f}
	err := p.lock(syscall.LOCK_SH)
	defer p.locked.Close()
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = p.compare()
	}
	for _, name := range p.foreign {
		// Only a file that a deploy tool would apply, or stumble over, counts.
		file, reader := p.onDisk(name), krm.Reader{Findings: new(krm.Findings)}
		if kustomize.IsFile(file) || len(reader.ReadFile(file, krm.SkipOther)) > 0 || reader.Findings.Failed() {
			p.differs(name, "precast did not write this; move it to the source, or delete it")
		}
	}
	return krm.JoinShared(p.differences), err
}

// Orphans has an error for each rendered folder near these whose source is gone, as after an environment
// is removed. [Write] leaves it, since a deploy tool would prune all that it holds.
func Orphans(folders []Folder) (findings []krm.Finding) {
	var records []string
	for _, siblings := range krm.GroupBy(folders, func(f Folder) string { return filepath.Dir(f.Path) }) {
		for _, near := range []string{"../*", "../*/*", "../../*"} { // an environment may have clusters
			matches, _ := filepath.Glob(filepath.Join(siblings[0].Path, near, recordName))
			records = append(records, matches...)
		}
	}
	for _, record := range records {
		text, _ := os.ReadFile(record)
		_, list, _ := bytes.Cut(text, []byte(recordKey))
		var from []string
		_ = json.Unmarshal(list, &from) // it stays empty
		dir := filepath.Dir(record)
		exists := func(path string) bool {
			_, err := os.Stat(filepath.Join(Folder{Path: dir}.Base(dir), path))
			return err == nil || path == "-"
		}
		if len(from) > 0 && !slices.ContainsFunc(from, exists) && repo.Of(folders[0].Path, "").Check(dir) == nil {
			message := "this was rendered from " + strings.Join(from, ", ") + ", which is gone; delete the folder"
			findings = append(findings, krm.Finding{Severity: krm.Error, File: dir, Message: message})
		}
	}
	return krm.JoinShared(findings)
}

// Base returns what the paths in From start at, for one in dir: the top of its
// repository, which is the same in every clone, or the folder if it lies in none.
func (f Folder) Base(dir string) string {
	if root := repo.Of(dir, ""); !root.IsAssumed() {
		return string(root)
	}
	return repo.Real(f.Path)
}

// lock waits for any other run that is using the folder.
func (p *plan) lock(how int) (err error) {
	p.locked, err = repo.LockFolder(p.Path, how)
	if errors.Is(err, syscall.ENOTDIR) {
		return fmt.Errorf("%s is a file, and --output takes a folder; for one file, redirect standard output", p.Path)
	}
	return err
}

const temporarySuffix = ".precast-tmp"

// temporaryFor returns a name that no tool takes for a manifest.
func temporaryFor(name string) string {
	return path.Join(path.Dir(name), "."+path.Base(name)+temporarySuffix)
}

// prepare locks the folder, and writes the temporary files.
func (p *plan) prepare(staged *repo.NewFiles) error {
	if err := cmp.Or(staged.MakeFolder(p.Path), p.lock(syscall.LOCK_EX)); err != nil {
		return err
	}
	if err := p.compare(); err != nil {
		return err
	}
	if err := p.removeAll(p.leftovers); err != nil {
		return err
	}
	// Staging finds no read-only folder in which files are only removed.
	const mayWrite = 2 // W_OK
	for _, name := range p.remove {
		if err := syscall.Access(p.onDisk(path.Dir(name)), mayWrite); err != nil {
			return fmt.Errorf("%s must go, but its folder cannot be changed: %w", p.onDisk(name), err)
		}
	}
	for _, f := range slices.Concat(p.write, p.record) {
		if err := staged.Write(p.onDisk(temporaryFor(f.path)), f.text); err != nil {
			return err
		}
	}
	return nil
}

// commit deletes nothing before the new files are there.
func (p *plan) commit() error {
	for _, f := range slices.Concat(p.write, p.record) {
		if err := os.Rename(p.onDisk(temporaryFor(f.path)), p.onDisk(f.path)); err != nil {
			return err
		}
	}
	return p.removeAll(p.remove)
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
