// Package migrate moves a running cluster from tor-controller, egress-operator
// and aws-ssm to precast, and back.
//
// Every command starts by listing the cluster, and works out from that alone
// what is left to do. None keeps a record of its progress, so each can be killed
// and run again. No key or value reaches Out or Log.
package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/precast-krm/precast/internal/krm"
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

// change is one object's share of a command.
type change struct {
	target krm.ID
	what   string
	write  func(context.Context, *Cluster) error
}

func edit(o *object, what string, edit func(*object)) change {
	return change{o.id(), what, func(ctx context.Context, c *Cluster) error {
		return c.update(ctx, o, func(latest *object) error {
			edit(latest)
			return nil
		})
	}}
}

func deletion(o *object, what string) change {
	return change{o.id(), what, func(ctx context.Context, c *Cluster) error { return c.delete(ctx, o) }}
}

// begin stops at a blocker, asks, and then scales the Deployments down and waits until they have no pods.
func (m *Migration) begin(ctx context.Context, found *findings, deployments []*object, changes []change) error {
	var stops []change
	for _, d := range deployments {
		if replicasOf(d) > 0 {
			stops = append(stops, edit(d, "scale to 0", scaleDown))
		}
	}
	if err := m.refuse(found); err != nil {
		return err
	}
	if all := slices.Concat(stops, changes); m.Confirm != nil && !m.Cluster.DryRun && len(all) > 0 {
		for _, c := range all {
			m.printf("%s: %s", c.target, c.what)
		}
		if err := m.Confirm(fmt.Sprintf("Make %s to %s?", count(len(all), "change"), m.Cluster)); err != nil {
			return err
		}
	}
	if err := m.apply(ctx, stops); err != nil {
		return err
	}
	return m.awaitStopped(ctx, deployments)
}

// apply makes the changes in order, and stops at the first that fails.
func (m *Migration) apply(ctx context.Context, changes []change) error {
	for i, c := range changes {
		m.printf("[%d/%d] %s: %s", i+1, len(changes), c.target, c.what)
		err := c.write(ctx, m.Cluster)
		// In a dry run, what an earlier change would have made is missing.
		if err != nil && (!m.Cluster.DryRun || !apierrors.IsNotFound(err)) {
			return fmt.Errorf("%s: %w\nwhat was done so far is safe; run the same command again to go on", c.target, err)
		}
	}
	return nil
}

// finish prints a command's findings, which may be nil, and its last line unless one is a blocker.
func (m *Migration) finish(found *findings, message string) error {
	if err := m.refuse(cmp.Or(found, new(findings))); err != nil {
		return err
	}
	if m.Cluster.DryRun {
		message = "The server accepted every change, and stored none."
	}
	m.printf("%s", message)
	return nil
}

func leavesUnchanged(edit func(*object), o *object) bool {
	edited := o.clone()
	edit(edited)
	return reflect.DeepEqual(edited, o)
}

var errLate = errors.New("gave up waiting")

// await calls pending until that returns "" or an error. It shows each new answer as progress.
func (m *Migration) await(ctx context.Context, pending func() (string, error)) error {
	if m.Cluster.DryRun {
		return nil
	}
	deadline, shown := time.Now().Add(m.Timeout), ""
	// The pause grows, since one call may list a whole cluster.
	pause := wait.Backoff{Duration: 200 * time.Millisecond, Factor: 1.5, Steps: math.MaxInt, Cap: 10 * time.Second}
	return pause.DelayFunc().Until(ctx, true, true, func(context.Context) (bool, error) {
		what, err := pending()
		switch {
		case err != nil || what == "":
			return true, err
		case !time.Now().Before(deadline):
			return true, fmt.Errorf("%w for %s; see why, and run the same command again", errLate, what)
		case what != shown:
			m.logf("Waiting for %s.", what)
			shown = what
		}
		return false, nil
	})
}

// awaitStopped returns once the Deployments have no pods, and fails as soon as something starts one.
func (m *Migration) awaitStopped(ctx context.Context, deployments []*object) error {
	return m.await(ctx, func() (string, error) {
		for _, d := range deployments {
			latest, err := m.Cluster.get(ctx, d)
			if err != nil {
				return "", err
			}
			if replicasOf(latest) > 0 {
				return "", fmt.Errorf("%s: %s; suspend that tool, and run the same command again", d, startedAgain(latest))
			}
			pods, err := m.Cluster.list(ctx, podKind, d.GetNamespace(), metav1.ListOptions{
				LabelSelector: metav1.FormatLabelSelector(new(decode[metav1.LabelSelector](d, "spec", "selector"))),
				FieldSelector: "status.phase!=Failed,status.phase!=Succeeded",
			})
			isOwn := func(pod *object) bool { // Many operators share one selector.
				owner := metav1.GetControllerOfNoCopy(pod)
				return owner != nil && owner.Name == d.GetName()+"-"+pod.label("pod-template-hash")
			}
			if err != nil || slices.ContainsFunc(pods, isOwn) {
				return fmt.Sprintf("the pods of %s to end", d), err
			}
		}
		return "", nil
	})
}
