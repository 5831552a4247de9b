package params

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
)

// File is a parameters file. Profiles and roles mean nothing to it.
type File struct {
	name   string
	byPath map[string][]record
	paths  []string // sorted
}

// record is one version of a parameter. All but Parameter may be empty.
type record struct {
	Parameter
	owner   string
	version int64
	// selectors are the version and the labels that name it.
	selectors []string
	// pinned says that it was asked for by selector, so may not be the latest.
	pinned bool
	line   int
}

// Fetch implements [Source].
func (f *File) Fetch(_ context.Context, requests []Request) map[Request]Result {
	results := make(map[Request]Result, len(requests))
	for _, request := range requests {
		if _, done := results[request]; done {
			continue
		}
		if request.Directory {
			results[request] = f.readDirectory(request)
		} else {
			results[request] = f.read(request)
		}
	}
	return results
}

func (f *File) read(request Request) Result {
	matches := f.matching(request)
	switch {
	case len(matches) > 0:
		return f.latest(matches)
	case len(f.byPath[request.Name.Path()]) > 0:
		return Result{Err: fmt.Errorf("%s has %s, but only for another version, label or region than %s; add an item with that Version, Labels or ARN",
			f.name, request.Name.Path(), request.Name)}
	}
	return Result{Err: fmt.Errorf("parameter %s is not in %s; add it, or correct the name", request.Name, f.name)}
}

func (f *File) readDirectory(request Request) Result {
	found := map[string]Parameter{}
	first, _ := slices.BinarySearch(f.paths, request.Name.asParent())
	for _, path := range f.paths[first:] {
		if !request.Name.Holds(path) {
			break
		}
		result := f.read(Request{Access: request.Access, Name: Name{path: path}})
		if result.Err != nil {
			return result
		}
		found[path] = result.Parameters[0]
	}
	if len(found) == 0 {
		return Result{Err: fmt.Errorf("no parameter in %s lies under %s; add one, or correct the path", f.name, request.Name)}
	}
	return directory(found)
}

func (f *File) matching(request Request) []record {
	return slices.DeleteFunc(slices.Clone(f.byPath[request.Name.Path()]), func(r record) bool {
		return !r.isIn(request) || !r.isSelectedBy(request.Name.selector)
	})
}

// isIn is true unless the record's ARN and the request name different places.
func (r record) isIn(request Request) bool {
	return r.owner == "" ||
		cmp.Or(request.Name.owner, r.owner) == r.owner && cmp.Or(request.Region, regionOf(r.owner)) == regionOf(r.owner)
}

func (r record) isSelectedBy(selector string) bool {
	if selector == "" {
		return !r.pinned
	}
	return slices.Contains(r.selectors, selector)
}

// latest picks the highest version. Where versions cannot decide between two
// values, it fails rather than guess.
func (f *File) latest(matches []record) Result {
	best := slices.MaxFunc(matches, func(a, b record) int { return cmp.Compare(a.version, b.version) })
	for _, other := range matches {
		older := other.owner == best.owner && 0 < other.version && other.version < best.version
		if !older && !other.Value.Equal(best.Value) {
			return Result{Err: fmt.Errorf("%s gives %s two values, on lines %d and %d; remove one, or tell them apart by Version or region",
				f.name, best.Path, min(best.line, other.line), max(best.line, other.line))}
		}
	}
	return Result{Parameters: []Parameter{best.Parameter}}
}

func directory(found map[string]Parameter) Result {
	return Result{Parameters: slices.SortedFunc(maps.Values(found), func(a, b Parameter) int { return cmp.Compare(a.Path, b.Path) })}
}
