package krm

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/precast-krm/precast/internal/yamltree"
)

// Findings collects the findings of one run. The zero value is ready to use,
// from any number of goroutines.
type Findings struct {
	mutex  sync.Mutex
	list   []Finding
	failed bool
	// decodeErrors outrank the other findings about the fields that they left blank.
	decodeErrors []Finding
	blanks       map[objectField]bool
	holdsBlank   map[objectField]bool
}

type objectField struct {
	object *Object
	path   string
}

// On returns a report about one object, or about the whole run if o is nil.
func (f *Findings) On(o *Object) *Report { return &Report{findings: f, object: o} }

// Add adds a finding.
func (f *Findings) Add(finding Finding) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.list, f.failed = append(f.list, finding.inParent()), f.failed || finding.Severity == Error
}

// AddFileError adds an error in reading or parsing a file.
func (f *Findings) AddFileError(file string, err error) {
	finding := Finding{Severity: Error, File: file, Message: err.Error()}
	if fault, ok := errors.AsType[*yamltree.Error](err); ok {
		finding.Line, finding.Message = fault.Line, fault.Message
	} else if failure, ok := errors.AsType[*fs.PathError](err); ok {
		finding.Message = "cannot be read: " + failure.Err.Error()
	}
	f.Add(finding)
}

func (f *Findings) addDecodeError(finding Finding, blanks ...string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.blanks == nil {
		f.blanks, f.holdsBlank = map[objectField]bool{}, map[objectField]bool{}
	}
	f.decodeErrors, f.failed = append(f.decodeErrors, finding.inParent()), true
	for _, path := range blanks {
		f.blanks[objectField{finding.Object, path}] = true
		if end := strings.LastIndexAny(path, ".["); end >= 0 && path[end] == '.' {
			f.holdsBlank[objectField{finding.Object, path[:end]}] = true
		}
	}
}

// Failed reports whether there is an error.
func (f *Findings) Failed() bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.failed
}

// PromoteWarnings turns the warnings so far into errors.
func (f *Findings) PromoteWarnings() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for i := range f.list {
		if f.list[i].Severity == Warning {
			f.list[i].Severity, f.failed = Error, true
		}
	}
}

// Sorted returns the findings by file and line, each once. It leaves out those
// that only follow from a field that could not be decoded.
func (f *Findings) Sorted() []Finding {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	sorted := append(slices.DeleteFunc(slices.Clone(f.list), f.followsFromDecodeError), f.decodeErrors...)
	finder := yamltree.Finder{}
	for i, finding := range sorted {
		if o := finding.Object; o != nil {
			sorted[i].File, sorted[i].Line = o.File, o.line(finding.Field, finder)
		}
	}
	return JoinShared(sorted)
}

// followsFromDecodeError reports whether a finding is about a blank field, a part
// of one, or the field that directly holds one.
func (f *Findings) followsFromDecodeError(finding Finding) bool {
	for i, c := range finding.Field + "." {
		if (c == '.' || c == '[') && f.blanks[objectField{finding.Object, finding.Field[:i]}] {
			return true
		}
	}
	return f.holdsBlank[objectField{finding.Object, finding.Field}]
}
