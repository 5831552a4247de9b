package lock

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/precast-krm/precast/internal/repo"
)

// WriteChangesSince makes l's changes in the file, and keeps those that other runs have made since it held old.
// It replaces the file in one step, so that no reader and no crash sees half of it.
func (l *Lock) WriteChangesSince(old *Lock) error {
	target := repo.Real(l.Path) // a symlink stays one
	// The folder is locked, since the file is replaced and may not exist.
	folder, err := os.OpenFile(filepath.Dir(target), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("the folder of %s cannot be locked: %w", l.Path, err)
	}
	current, faults := Read(l.Path)
	if faults != nil {
		return fmt.Errorf("%s changed meanwhile: %w", l.Path, errors.Join(faults...))
	}
	if !current.merge(old, l) {
		return fmt.Errorf("another run changed the same entry of %s meanwhile; run this one again", l.Path)
	}
	text, err := current.Marshal()
	if err != nil {
		return err
	}
	return renameio.WriteFile(target, text, 0o644, renameio.WithTempDir(folder.Name()))
}

// merge makes the changes that lead from old to changed, and reports whether none clashed with one of l's own.
func (l *Lock) merge(old, changed *Lock) bool {
	keys := maps.Clone(old.entries)
	maps.Copy(keys, changed.entries)
	for key := range keys {
		agree := func(a, b *Lock) bool {
			first, inFirst := a.entries[key]
			second, inSecond := b.entries[key]
			return inFirst == inSecond && reflect.DeepEqual(first, second)
		}
		entry, kept := changed.entries[key]
		switch {
		case agree(changed, old), agree(changed, l):
		case !agree(l, old):
			return false
		case kept:
			l.entries[key] = entry
		default:
			delete(l.entries, key)
		}
	}
	return true
}
