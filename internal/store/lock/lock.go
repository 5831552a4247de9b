// Package lock records which version of each parameter and secret a render reads, so that the output
// depends on the repository alone. A lock holds names and versions, and nothing made from a value.
package lock

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/precast-krm/precast/internal/store"
)

// Lock is the contents of a lock file.
type Lock struct {
	// Path is the file's, as messages show it.
	Path string
	// entries are as they should be, and read as they were in the file.
	entries, read entries
}

type entries map[store.Request]Entry

// Entry is what one request is locked to. The zero Entry says that the parameter did not exist.
type Entry struct {
	Pin
	// Members are the parameters under a directory, by path.
	Members map[string]Pin
}

// Pin is one version of a parameter or secret.
type Pin struct {
	Version string
	// Modified is when the version was stored, or zero. A parameter that is deleted and
	// made again restarts at version 1, and only this tells the two apart.
	Modified time.Time
}

// Identity returns a text that differs for any two stored values of one name.
func (p Pin) Identity() string {
	if p.Modified.IsZero() {
		return p.Version
	}
	return p.Version + " " + p.Modified.Format(timeLayout)
}

// IsAbsent reports whether the parameter did not exist when it was locked.
func (e Entry) IsAbsent() bool { return e.Version == "" && e.Members == nil }

// Applies reports whether a request needs an entry. One with a version of its own does not.
func Applies(request store.Request) bool { return request.Name.Version() == "" }

// keyOf returns the same key for all spellings of a request.
func keyOf(request store.Request) store.Request {
	key := store.Request{Access: request.Where(), Name: request.Name.Canonical(), Directory: request.Directory}
	key.ExternalID = ""
	return key
}

// Entry returns what a request is locked to, or an error that says how to lock it. It, [Lock.Reads]
// and [Lock.Result] are for requests that the lock [Applies] to.
func (l *Lock) Entry(request store.Request) (Entry, error) {
	entry, found := l.entries[keyOf(request)]
	switch {
	case !found:
		return entry, fmt.Errorf("%s is not in %s; run `precast lock`, and commit the file", describe(request), l.Path)
	case entry.IsAbsent() && !request.Optional:
		return entry, fmt.Errorf("%s says that %s does not exist; once it does, run `precast lock`, and commit the file",
			l.Path, describe(request))
	}
	return entry, nil
}

// Reads returns what to fetch in place of a request: its locked version, or that of each member of a directory.
func (l *Lock) Reads(request store.Request) (reads []store.Request) {
	entry, _ := l.Entry(request) // Result reports the error
	if entry.Version != "" {
		read := store.Request{Access: request.Access, Name: request.Name.At(entry.Version)}
		if request.Name.IsSecret() {
			read.LockedStage = cmp.Or(request.Name.Label(), store.CurrentStage)
		}
		return []store.Request{read}
	}
	for _, path := range slices.Sorted(maps.Keys(entry.Members)) {
		name := store.FromPath(path).At(entry.Members[path].Version)
		reads = append(reads, store.Request{Access: request.Access, Name: name})
	}
	return reads
}

// Result returns a request's result, given those of its [Lock.Reads].
func (l *Lock) Result(request store.Request, fetched map[store.Request]store.Result) store.Result {
	entry, err := l.Entry(request)
	switch {
	case err != nil:
		return store.Result{Err: err}
	case entry.IsAbsent():
		return store.Result{Err: store.Errorf(store.ErrMissing, "%s says that %s does not exist", l.Path, describe(request))}
	}
	var all store.Result
	for _, read := range l.Reads(request) {
		result, pin := fetched[read], cmp.Or(entry.Members[read.Name.Path()], entry.Pin)
		if err := l.check(read.Name.Unversioned(), pin, result); err != nil {
			return store.Result{Err: err}
		}
		all.Parameters = append(all.Parameters, result.Parameters...)
	}
	return all
}

// check never returns [store.ErrMissing]: a default must not stand in for a value that the lock promises.
func (l *Lock) check(name store.Name, pin Pin, result store.Result) error {
	cure := fmt.Sprintf("`precast lock --update --only %s`", name.Canonical())
	switch {
	case errors.Is(result.Err, store.ErrMissing), errors.Is(result.Err, store.ErrNoVersion):
		return fmt.Errorf("%s; it is locked in %s, so if it is gone for good, run %s", result.Err.Error(), l.Path, cure)
	case errors.Is(result.Err, store.ErrRotated):
		return fmt.Errorf("%s is rotated by Secrets Manager, so the password that is locked in %s "+
			"has been replaced; move to the newest with %s", name.Describe(), l.Path, cure)
	case result.Err != nil:
		return result.Err
	case pin.isRemadeAs(pinOf(result.Parameters[0])):
		return fmt.Errorf("version %s of %s is not the one that was locked in %s: the parameter was deleted and made "+
			"again, or this is another account or region; if the new value is right, accept it with %s",
			pin.Version, name.Describe(), l.Path, cure)
	}
	return nil
}

func pinOf(p store.Parameter) Pin { return Pin{p.Version, rounded(p.Modified)} }

// rounded keeps a time to the millisecond, as the file does.
func rounded(t time.Time) time.Time { return t.UTC().Round(time.Millisecond) }

// isRemadeAs reports whether other has the same version number, and yet was stored at another time.
func (p Pin) isRemadeAs(other Pin) bool {
	return p.Version == other.Version && !p.Modified.IsZero() && !other.Modified.IsZero() &&
		!p.Modified.Equal(other.Modified)
}

// describe names a request, with all that its entry is keyed by.
func describe(request store.Request) string {
	key := keyOf(request)
	text := key.Name.Describe()
	if key.Directory {
		text = "path " + key.Name.String()
	}
	if key.Region != "" {
		text += " in " + key.Region
	}
	if key.Role != "" {
		text += " as " + key.Role
	}
	if key.Profile != "" {
		text += " with profile " + key.Profile
	}
	return text
}
