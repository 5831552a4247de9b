package krm

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/precast-krm/precast/internal/yamltree"
)

// Severity says what a finding does to its run.
type Severity string

// An error fails the run, and under --strict so does a warning. A note never does.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Finding is one fault, or one piece of advice. All but Severity and Message may be empty.
type Finding struct {
	Severity Severity `json:"severity"`
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line,omitempty"`
	Object   *Object  `json:"object,omitempty"`
	Field    string   `json:"field,omitempty"`
	Message  string   `json:"message"`
	// Environments are those that have it, in a run over several.
	Environments []string `json:"environments,omitempty"`

	// blanks are the fields that have no value because of this error. It outranks other findings about those.
	blanks []string
}

// String returns the finding as one line for standard error:
//
//	site.yaml:14: error: OnionService web/site: spec.version: tor supports only version 3
func (f Finding) String() string {
	var where string
	if len(f.Environments) > 0 {
		where = "in " + Join(f.Environments)
	}
	parts := Map([]string{Position(f.File, f.Line), string(f.Severity), where, f.subject(), f.Field}, Printable)
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	// A message may end in an example of several lines.
	lines := Map(strings.Split(f.Message, "\n"), Printable)
	return strings.Join(append(parts, strings.Join(lines, "\n")), ": ")
}

// Printable escapes line breaks, a terminal's codes, and what reorders or hides text.
func Printable(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return text
	}
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}

func (f Finding) subject() string {
	if f.Object == nil {
		return ""
	}
	return f.Object.ID.String()
}

// JoinShared sorts findings by file and line, and makes one of those that differ only in their environments.
func JoinShared(findings []Finding) (joined []Finding) {
	slices.SortStableFunc(findings, compareFindings)
	for _, finding := range findings {
		last := len(joined) - 1
		if last < 0 || compareFindings(joined[last], finding) != 0 {
			joined = append(joined, finding)
		} else {
			joined[last].Environments = slices.Compact(slices.Concat(joined[last].Environments, finding.Environments))
		}
	}
	return joined
}

func compareFindings(a, b Finding) int {
	if order := cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.subject(), b.subject()), cmp.Compare(a.Field, b.Field),
		cmp.Compare(a.Message, b.Message), cmp.Compare(a.Severity, b.Severity))
}

// Position returns FILE:LINE, or as much of that as is known.
func Position(file string, line int) string {
	if file == "" || line == 0 {
		return file
	}
	return file + ":" + strconv.Itoa(line)
}

// Findings collects the findings of one run. The zero value is ready to use,
// from any number of goroutines.
type Findings struct {
	mutex  sync.Mutex
	list   []Finding
	failed bool
}

// On returns a report about one object, or about the whole run if o is nil.
func (f *Findings) On(o *Object) *Report { return &Report{findings: f, object: o} }

// Add adds a finding. One about a derived child goes to its parent.
func (f *Findings) Add(finding Finding) {
	if o := finding.Object; o != nil && o.Parent != nil {
		finding.Object, finding.Field, finding.blanks = o.Parent, o.FieldInParent(o.ID, finding.Field), nil
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.list, f.failed = append(f.list, finding), f.failed || finding.Severity == Error
}

// AddFileError adds what went wrong in reading or parsing a file, unless err is nil.
func (f *Findings) AddFileError(file string, err error) {
	for _, fault := range yamltree.Faults(err) {
		f.Add(Finding{Severity: Error, File: file, Line: fault.Line, Message: fault.Message})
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
	sorted := withoutConsequences(slices.Clone(f.list))
	finder := yamltree.Finder{}
	for i, finding := range sorted {
		if o := finding.Object; o != nil {
			sorted[i].File, sorted[i].Line = o.File, o.line(finding.Field, finder)
		}
	}
	return JoinShared(sorted)
}

// withoutConsequences drops each finding about a blank field, a part of one, or the field that directly holds one.
func withoutConsequences(findings []Finding) []Finding {
	type place struct {
		object *Object
		path   string
	}
	isBlank, holdsBlank := map[place]bool{}, map[place]bool{}
	for _, f := range findings {
		for _, path := range f.blanks {
			isBlank[place{f.Object, path}] = true
			if end := strings.LastIndexAny(path, ".["); end >= 0 && path[end] == '.' {
				holdsBlank[place{f.Object, path[:end]}] = true
			}
		}
	}
	return slices.DeleteFunc(findings, func(f Finding) bool {
		follows := holdsBlank[place{f.Object, f.Field}]
		for i, c := range f.Field + "." {
			follows = follows || (c == '.' || c == '[') && isBlank[place{f.Object, f.Field[:i]}]
		}
		return follows && f.blanks == nil
	})
}
