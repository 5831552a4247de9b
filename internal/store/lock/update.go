package lock

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"syscall"

	"github.com/google/renameio/v2"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/store"
)

// Moves says which entries [Lock.Refresh] may move to the newest version. The zero value moves none.
type Moves struct {
	All bool
	// Under are prefixes, as for [store.Request.IsUnder].
	Under []string
}

func (m Moves) covers(key store.Request) bool {
	return m.All || slices.ContainsFunc(m.Under, key.IsUnder)
}

// Touches reports whether the request's entry, or a member of it, may move.
func (m Moves) Touches(request store.Request) bool {
	key := keyOf(request)
	return m.covers(key) || key.Directory && slices.ContainsFunc(m.Under, key.Name.Holds)
}

// Stale returns what to fetch for [Lock.Refresh]: the requests that lack an entry, or whose entry may move.
func (l *Lock) Stale(requests []store.Request, moves Moves) []store.Request {
	return slices.DeleteFunc(slices.Clone(requests), func(request store.Request) bool {
		_, err := l.Entry(request)
		return !Applies(request) || err == nil && !moves.Touches(request)
	})
}

// Refresh adds or moves the entry of a stale request, given its newest version.
func (l *Lock) Refresh(request store.Request, newest store.Result, moves Moves) error {
	key := keyOf(request)
	if secret, forwarded := key.Name.Forwarded(); forwarded {
		return fmt.Errorf("%s has no version in Parameter Store; to lock it, read the %s from Secrets Manager",
			key.Name.Describe(), secret.Describe())
	}
	isAbsent := request.Optional && errors.Is(newest.Err, store.ErrMissing)
	if newest.Err != nil && !isAbsent {
		return newest.Err
	}
	old, pins := l.entries[key], map[string]Pin{}
	for _, p := range newest.Parameters {
		if !key.Name.AllowsVersion(p.Version) {
			return fmt.Errorf("%s has no version to lock; in a parameters file, give it a Version or VersionId", p.Path)
		}
		pins[p.Path] = pinOf(p)
		// A version that has not changed keeps its time, as a parameters file gives none.
		if was := cmp.Or(old.Members[p.Path], old.Pin); was.Version == p.Version && pins[p.Path].Modified.IsZero() {
			pins[p.Path] = was
		}
	}
	if key.Directory {
		l.entries[key] = Entry{Members: moves.apply(old.Members, pins)}
	} else {
		l.entries[key] = Entry{Pin: pins[key.Name.Path()]}
	}
	return nil
}

// apply returns a directory's newest members, but the old ones where they may not move.
func (m Moves) apply(old, newest map[string]Pin) map[string]Pin {
	mayMove := func(path string, _ Pin) bool { return m.covers(store.Request{Name: store.FromPath(path)}) }
	members := maps.Clone(old)
	maps.DeleteFunc(members, mayMove)
	for path, pin := range newest {
		if old != nil && mayMove(path, pin) {
			members[path] = pin
		}
	}
	if len(members) == 0 { // a directory is never empty
		return newest
	}
	return members
}

// Prune drops the entries that none of the requests uses.
func (l *Lock) Prune(requests []store.Request) {
	used := map[store.Request]bool{}
	for _, request := range requests {
		used[keyOf(request)] = true
	}
	maps.DeleteFunc(l.entries, func(key store.Request, _ Entry) bool { return !used[key] })
}

// Changes returns a line for each version that has been added, moved or dropped, sorted by name.
func (l *Lock) Changes() []string {
	before, after := l.read.pins(), l.entries.pins()
	var lines []string
	for _, name := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		from, had := before[name]
		to, has := after[name]
		switch {
		case !had:
			lines = append(lines, fmt.Sprintf("+ %s: %s", name, to))
		case !has:
			lines = append(lines, fmt.Sprintf("- %s: %s", name, from))
		case from.Version != to.Version:
			lines = append(lines, fmt.Sprintf("~ %s: %s -> %s", name, from, to))
		case from.isRemadeAs(to):
			lines = append(lines, fmt.Sprintf("~ %s: %s, of a parameter that was deleted and made again", name, to))
		case !from.Modified.Equal(to.Modified):
			lines = append(lines, fmt.Sprintf("~ %s: %s, now with the time that it was stored", name, to))
		}
	}
	return lines
}

// pins returns every pin, those of members too, by its description.
func (e entries) pins() map[string]Pin {
	pins := map[string]Pin{}
	for key, entry := range e {
		if !key.Directory {
			pins[describe(key)] = entry.Pin
		}
		for path, pin := range entry.Members {
			pins["parameter "+path+" of "+describe(key)] = pin
		}
	}
	return pins
}

func (p Pin) String() string {
	if p.Version == "" {
		return "absent"
	}
	return "version " + p.Version
}

// Write makes the changes in the file, and keeps those that other runs have made since it was read.
// It replaces the file in one step, so that no reader and no crash sees half of it.
func (l *Lock) Write() error {
	target := repo.Real(l.Path) // a symlink stays one
	// The folder is locked, since the file is replaced and may not exist.
	folder, err := repo.LockFolder(filepath.Dir(target), syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer folder.Close()
	current, err := Read(l.Path)
	if err != nil {
		return fmt.Errorf("%s changed meanwhile: %w", l.Path, err)
	}
	for key := range sets.KeySet(l.read).Union(sets.KeySet(l.entries)) {
		entry, kept := l.entries[key]
		switch {
		case l.entries.agree(l.read, key), l.entries.agree(current.entries, key):
		case !current.entries.agree(l.read, key):
			return fmt.Errorf("another run changed the same entry of %s meanwhile; run this one again", l.Path)
		case kept:
			current.entries[key] = entry
		default:
			delete(current.entries, key)
		}
	}
	text, err := current.Marshal()
	if err != nil {
		return err
	}
	return renameio.WriteFile(target, text, 0o644, renameio.WithTempDir(folder.Name()))
}

// agree reports whether both have the same entry for a key, or both have none.
func (e entries) agree(other entries, key store.Request) bool {
	ours, inOurs := e[key]
	theirs, inTheirs := other[key]
	return inOurs == inTheirs && reflect.DeepEqual(ours, theirs)
}
