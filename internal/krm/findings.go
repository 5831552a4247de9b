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
	mutex sync.Mutex
	list  []Finding
	// unreadable holds the decoding errors, which outrank other findings.
	unreadable []Finding
	// blanks lists the fields of each object that decoding left empty.
	blanks map[*Object][]string
}

// On returns a report about one object, or about the whole run if o is nil.
func (f *Findings) On(o *Object) *Report { return &Report{findings: f, object: o} }

// Add adds a finding.
func (f *Findings) Add(finding Finding) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.list = append(f.list, finding)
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

func (f *Findings) addUnreadable(finding Finding, blanks ...string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.blanks == nil {
		f.blanks = map[*Object][]string{}
	}
	f.unreadable = append(f.unreadable, finding)
	f.blanks[finding.Object] = append(f.blanks[finding.Object], blanks...)
}

// Failed reports whether there is an error.
func (f *Findings) Failed() bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return len(f.unreadable) > 0 || slices.ContainsFunc(f.list, func(f Finding) bool { return f.Severity == Error })
}

// PromoteWarnings turns the warnings so far into errors.
func (f *Findings) PromoteWarnings() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for i := range f.list {
		f.list[i].Severity = Error
	}
}

// Sorted returns the findings by file and line, each once. It leaves out those
// that only follow from a field that could not be decoded.
func (f *Findings) Sorted() []Finding {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	sorted := append(slices.DeleteFunc(slices.Clone(f.list), f.isEcho), f.unreadable...)
	for i := range sorted {
		if finding := &sorted[i]; finding.Object != nil {
			finding.File, finding.Line = finding.Object.locate(finding.Field)
		}
	}
	slices.SortStableFunc(sorted, compareFindings)
	return slices.Compact(sorted)
}

// isEcho reports whether a finding is about a blank field, a part of one, or
// the field that directly holds one.
func (f *Findings) isEcho(finding Finding) bool {
	return slices.ContainsFunc(f.blanks[finding.Object], func(blank string) bool {
		if rest, ok := strings.CutPrefix(finding.Field, blank); ok {
			return rest == "" || rest[0] == '.' || rest[0] == '['
		}
		rest, ok := strings.CutPrefix(blank, finding.Field+".")
		return ok && !strings.ContainsAny(rest, ".[")
	})
}
