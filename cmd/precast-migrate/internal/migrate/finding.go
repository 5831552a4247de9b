package migrate

import (
	"fmt"
	"io"
	"strings"
)

// finding is a blocker or a note.
type finding struct {
	// Reason is a word for programs. Notes have none.
	Reason  string `json:"reason,omitempty"`
	Object  string `json:"object"`
	Message string `json:"message"`
	Cure    string `json:"cure,omitempty"`
}

// findings is what a command has to say about the cluster.
type findings struct {
	Notes    []finding `json:"notes"`
	Blockers []finding `json:"blockers"`
}

func (f *findings) block(reason string, about any, message, cure string) {
	f.Blockers = append(f.Blockers, finding{Reason: reason, Object: fmt.Sprint(about), Message: message, Cure: cure})
}

func (f *findings) note(about any, message, cure string) {
	f.Notes = append(f.Notes, finding{Object: fmt.Sprint(about), Message: message, Cure: cure})
}

// write prints the blockers last, where they stay in sight.
func (f *findings) write(w io.Writer) {
	for _, note := range f.Notes {
		note.write(w, "note")
	}
	for _, blocker := range f.Blockers {
		blocker.write(w, "blocker")
	}
}

func (f finding) write(w io.Writer, severity string) {
	fmt.Fprintf(w, "%s: %s: %s\n", severity, f.Object, f.Message)
	if f.Cure != "" {
		fmt.Fprintf(w, "  %s.\n", f.Cure)
	}
}

// refuse prints the findings, and returns [ErrBlocked] if one is a blocker.
func (m *Migration) refuse(f *findings) error {
	f.write(m.Out)
	if len(f.Blockers) == 0 {
		return nil
	}
	m.printf("Stopped by %s.", count(len(f.Blockers), "blocker"))
	return ErrBlocked
}

func join(words []string) string { return strings.Join(words, ", ") }
