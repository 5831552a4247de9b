package krm

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Severity has the values that a function's results use.
type Severity string

// An error fails the run, and under --strict so does a warning. A note never does.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "info"
)

// String returns the word that people read.
func (s Severity) String() string {
	if s == Note {
		return "note"
	}
	return string(s)
}

// Finding is one fault, or one piece of advice. All but Severity and Message may be empty.
type Finding struct {
	Severity Severity
	Message  string
	File     string
	Line     int
	Object   *Object
	Field    string
	// Environments are those that have it, in a run over several.
	Environments []string
}

// String returns the finding as one line for standard error:
//
//	site.yaml:14: error: OnionService web/site: spec.version: tor supports only version 3
func (f Finding) String() string {
	var parts []string
	for _, part := range []string{Position(f.File, f.Line), f.Severity.String(), f.where(), f.subject(), f.Field} {
		if part != "" {
			parts = append(parts, Printable(part))
		}
	}
	// A message may end in an example of several lines.
	lines := strings.Split(f.Message, "\n")
	for i, line := range lines {
		lines[i] = Printable(line)
	}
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

func (f Finding) where() string {
	if len(f.Environments) == 0 {
		return ""
	}
	return "in " + strings.Join(f.Environments, ", ")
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
