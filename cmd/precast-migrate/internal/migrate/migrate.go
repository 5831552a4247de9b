// Package migrate moves a running cluster from tor-controller, egress-operator
// and aws-ssm to precast, and back.
//
// Every command starts by listing the cluster, and works out from that alone
// what is left to do. None keeps a record of its progress, so each can be killed
// and run again. No key or value reaches Out or Log.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/precast-krm/precast/internal/render"
)

// ErrBlocked ends a command that has printed what stands in its way.
var ErrBlocked = errors.New("blocked")

// Migration is what the commands share.
type Migration struct {
	Cluster *Cluster
	Scope   Scope
	// Render says where the manifests and their settings are.
	Render render.Options
	// BackupDir is the folder that Backup writes, and that the later steps read.
	BackupDir string
	// Timeout bounds each wait for pods.
	Timeout time.Duration

	// Out receives a command's result, and Log its progress.
	Out, Log io.Writer
	// Confirm, unless nil, is asked before the first change.
	Confirm func(question string) error
}

func (m *Migration) logf(format string, args ...any) { fmt.Fprintf(m.Log, format+"\n", args...) }

func (m *Migration) printf(format string, args ...any) { fmt.Fprintf(m.Out, format+"\n", args...) }

// survey lists the cluster, and finds the operators and what they manage. It also looks up the given objects.
func (m *Migration) survey(ctx context.Context, also ...*object) (*survey, error) {
	live, unserved, err := m.Cluster.snapshot(ctx, also)
	if err != nil {
		return nil, err
	}
	s := newSurvey(live, m.Scope)
	s.unserved = unserved
	return s, m.findOperators(ctx, s)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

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
	for i, found := range slices.Concat(f.Notes, f.Blockers) {
		severity := "note"
		if i >= len(f.Notes) {
			severity = "blocker"
		}
		fmt.Fprintf(w, "%s: %s: %s\n", severity, found.Object, found.Message)
		if found.Cure != "" {
			fmt.Fprintf(w, "  %s.\n", found.Cure)
		}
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

// missingFrom returns those of wanted that have lacks.
func missingFrom(have, wanted []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(word string) bool { return slices.Contains(have, word) })
}
