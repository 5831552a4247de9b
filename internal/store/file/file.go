// Package file reads parameters from a file that stands in for AWS.
package file

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/precast-krm/precast/internal/store"
)

// File is a parameters file. Profiles and roles mean nothing to it.
type File struct {
	name string
	// records are by plain name. A secret's are also under its whole ARN.
	records map[store.Name][]record
	// paths are those of the parameters, sorted.
	paths []string
}

// record is one version of a parameter. All but Parameter may be empty.
type record struct {
	store.Parameter
	// name is the ARN, if the item has one.
	name store.Name
	// rank is higher for a later version, and 0 if the item does not say.
	rank   int64
	labels []string
	// pinned says that it was asked for by selector, so may not be the latest.
	pinned bool
	line   int
}

// Fetch implements [store.Source].
func (f *File) Fetch(_ context.Context, requests []store.Request) map[store.Request]store.Result {
	results := make(map[store.Request]store.Result, len(requests))
	for _, request := range requests {
		if request.Directory {
			results[request] = f.readDirectory(request)
		} else {
			results[request] = f.read(request)
		}
	}
	return results
}

func (f *File) read(request store.Request) store.Result {
	name := request.Name
	// A secret's whole ARN has six characters after its name.
	records := f.records[name.Unversioned()]
	if records == nil {
		records = f.records[name.Plain()]
	}
	matches := slices.DeleteFunc(slices.Clone(records), func(r record) bool {
		return !r.isIn(request) || !r.isSelectedBy(name)
	})
	if len(matches) > 0 {
		return f.latest(matches)
	}
	if len(records) == 0 {
		return store.Result{Err: store.Errorf(store.ErrMissing, "%s is not in %s; add it, or correct the name",
			name.Describe(), f.name)}
	}
	fields := "Version, Labels"
	if name.IsSecret() {
		fields = "VersionId, VersionStages"
	}
	return store.Result{Err: fmt.Errorf("%s has %s, but only for another version, label or region than %s; "+
		"add an item with that %s or ARN", f.name, name.Path(), name, fields)}
}

func (f *File) readDirectory(request store.Request) store.Result {
	var all store.Result
	first, _ := slices.BinarySearch(f.paths, request.Name.AsParent())
	for _, path := range f.paths[first:] {
		if !request.Name.Holds(path) {
			break
		}
		result := f.read(store.Request{Access: request.Access, Name: store.FromPath(path)})
		if result.Err != nil {
			return result
		}
		all.Parameters = append(all.Parameters, result.Parameters...)
	}
	if all.Parameters == nil {
		all.Err = fmt.Errorf("no parameter in %s lies under %s; add one, or correct the path", f.name, request.Name)
	}
	return all
}

// isIn is true unless the record's ARN and the request name different places.
func (r record) isIn(request store.Request) bool {
	owner, region := r.name.Owner(), r.name.Region()
	return owner == "" || cmp.Or(request.Name.Owner(), owner) == owner && cmp.Or(request.Region, region) == region
}

func (r record) isSelectedBy(name store.Name) bool {
	if name.Selector() == "" {
		return !r.pinned
	}
	return cmp.Or(name.Version(), r.Version) == r.Version &&
		(name.Label() == "" || slices.Contains(r.labels, name.Label()))
}

// latest picks the highest version. Where versions cannot decide between two
// values, it fails rather than guess.
func (f *File) latest(matches []record) store.Result {
	best := slices.MaxFunc(matches, func(a, b record) int { return cmp.Compare(a.rank, b.rank) })
	for _, other := range matches {
		older := other.name.Owner() == best.name.Owner() && 0 < other.rank && other.rank < best.rank
		if !older && !other.Value.Equal(best.Value) {
			return store.Result{Err: fmt.Errorf("%s gives %s two values, on lines %d and %d; "+
				"remove one, or tell them apart by Version or region",
				f.name, best.Path, min(best.line, other.line), max(best.line, other.line))}
		}
	}
	return store.Result{Parameters: []store.Parameter{best.Parameter}}
}
