package krm

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/precast-krm/precast/internal/yamltree"
)

// Severity has the values that a function's results use.
type Severity string

// Any error fails the run.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one thing that is wrong. All but Severity and Message may be empty.
type Finding struct {
	Severity Severity
	Message  string
	File     string
	Line     int
	Object   *Object
	Field    string
}

// String returns the finding as one line for standard error:
//
//	site.yaml:14: error: OnionService web/site: spec.version: tor supports only version 3
func (f Finding) String() string {
	var parts []string
	for _, part := range []string{position(f.File, f.Line), string(f.Severity), f.subject(), f.Field} {
		if part != "" {
			parts = append(parts, printable(part))
		}
	}
	// A message may end in an example of several lines.
	lines := strings.Split(f.Message, "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(append(parts, strings.Join(lines, "\n")), ": ")
}

// printable escapes what in users' text would steer a terminal or forge a line.
func printable(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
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

func compareFindings(a, b Finding) int {
	if order := cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.subject(), b.subject()), cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message))
}

func position(file string, line int) string {
	if file == "" || line == 0 {
		return file
	}
	return file + ":" + strconv.Itoa(line)
}

// locate returns where the user wrote a field, as far as that is known.
func (o *Object) locate(path string) (file string, line int) {
	if o.Original != nil {
		if original := o.Original(); original != nil {
			return original.locate(path)
		}
		return o.File, 0
	}
	line, _ = yamltree.Find(o.Tree(), path)
	return o.File, line
}

// SeeLocation returns " (see FILE:LINE)", for a message that points to a second
// object, or "" if its file is not known.
func (o *Object) SeeLocation() string {
	if at := position(o.locate("")); at != "" {
		return " (see " + at + ")"
	}
	return ""
}
