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
	// Timeout bounds each wait for pods.
	Timeout time.Duration

	// Out receives a command's result, and Log its progress.
	Out, Log io.Writer
	// Confirm, unless nil, is asked before the first change.
	Confirm func(question string) error
}

func (m *Migration) logf(format string, args ...any) { fmt.Fprintf(m.Log, format+"\n", args...) }

func (m *Migration) printf(format string, args ...any) { fmt.Fprintf(m.Out, format+"\n", args...) }

// survey lists the cluster, and finds the operators and what they manage.
func (m *Migration) survey(ctx context.Context) (*survey, error) {
	live, err := m.Cluster.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return newSurvey(live, m.Scope)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
