package lock

import (
	"errors"
	"fmt"
	"maps"
	"slices"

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

// Clone returns a lock that changes to l do not reach.
func (l *Lock) Clone() *Lock { return &Lock{Path: l.Path, entries: maps.Clone(l.entries)} }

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
	entry, err := entryOf(key, newest)
	mayBeAbsent := request.Optional && errors.Is(err, store.ErrMissing)
	if err != nil && !mayBeAbsent {
		return err
	}
	l.entries[key] = moves.apply(key, l.entries[key], entry)
	return nil
}

func entryOf(key store.Request, result store.Result) (Entry, error) {
	if secret, forwarded := key.Name.Forwarded(); forwarded {
		return Entry{}, fmt.Errorf("%s has no version in Parameter Store; to lock it, read the %s from Secrets Manager",
			key.Name.Describe(), secret.Describe())
	}
	if result.Err != nil {
		return Entry{}, result.Err
	}
	pins := map[string]Pin{}
	for _, p := range result.Parameters {
		if !isVersionOf(key.Name, p.Version) {
			return Entry{}, fmt.Errorf("%s has no version to lock; in a parameters file, give it a Version or VersionId",
				p.Path)
		}
		pins[p.Path] = pinOf(p)
	}
	if key.Directory {
		return Entry{Members: pins}, nil
	}
	return Entry{Pin: pins[key.Name.Path()]}, nil
}

// apply returns the newest entry, but with the old pins of the members that may not move.
func (m Moves) apply(key store.Request, old, newest Entry) Entry {
	if old.Members == nil {
		return Entry{old.movedTo(newest.Pin), newest.Members}
	}
	mayMove := func(path string, _ Pin) bool { return m.covers(store.Request{Name: key.Name.Below(path)}) }
	members := maps.Clone(old.Members)
	maps.DeleteFunc(members, mayMove)
	for path, pin := range newest.Members {
		if mayMove(path, pin) {
			members[path] = old.Members[path].movedTo(pin)
		}
	}
	if len(members) == 0 { // a directory is never empty
		return newest
	}
	return Entry{Members: members}
}

// movedTo keeps the time of a version that has not changed, as a parameters file gives none.
func (p Pin) movedTo(newest Pin) Pin {
	if newest.Version == p.Version && newest.Modified.IsZero() {
		return p
	}
	return newest
}

// Prune drops the entries that none of the requests uses.
func (l *Lock) Prune(requests []store.Request) {
	used := map[store.Request]bool{}
	for _, request := range requests {
		if Applies(request) {
			used[keyOf(request)] = true
		}
	}
	maps.DeleteFunc(l.entries, func(key store.Request, _ Entry) bool { return !used[key] })
}

// ChangesSince returns a line for each version that was added, moved or dropped, sorted by name.
func (l *Lock) ChangesSince(old *Lock) []string {
	before, after := old.pins(), l.pins()
	all := maps.Clone(before)
	maps.Copy(all, after)
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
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
func (l *Lock) pins() map[string]Pin {
	pins := map[string]Pin{}
	for key, entry := range l.entries {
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
