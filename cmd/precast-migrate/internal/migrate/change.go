package migrate

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/precast-krm/precast/internal/krm"
)

// change is one object's share of a command.
type change struct {
	target krm.ID
	what   string
	write  func(context.Context, *Cluster) error
}

func (c change) String() string { return c.target.String() + ": " + c.what }

func edit(o *object, what string, edit func(*object)) change {
	return change{o.id(), what, func(ctx context.Context, c *Cluster) error {
		return c.update(ctx, o, func(latest *object) error { edit(latest); return nil })
	}}
}

func deletion(o *object, what string, dependents metav1.DeletionPropagation) change {
	return change{o.id(), what, func(ctx context.Context, c *Cluster) error { return c.delete(ctx, o, dependents) }}
}

// approve shows the changes and asks, unless there is nobody to ask or nothing at stake.
func (m *Migration) approve(changes ...[]change) error {
	all := slices.Concat(changes...)
	if m.Confirm == nil || m.Cluster.DryRun || len(all) == 0 {
		return nil
	}
	for _, c := range all {
		m.printf("%s", c)
	}
	return m.Confirm(fmt.Sprintf("Make %s to %s?", count(len(all), "change"), m.Cluster))
}

// apply makes the changes in order, and stops at the first that fails.
func (m *Migration) apply(ctx context.Context, title string, changes []change) error {
	if len(changes) == 0 {
		return nil
	}
	if m.Cluster.DryRun {
		title += " (dry run)"
	}
	m.logf("%s", title)
	for i, c := range changes {
		m.printf("[%d/%d] %s", i+1, len(changes), c)
		if err := c.write(ctx, m.Cluster); err != nil {
			return fmt.Errorf("%s: %w\nwhat was done so far is safe; run the same command again to go on", c.target, err)
		}
	}
	return nil
}

// finish prints a command's last line.
func (m *Migration) finish(message string) error {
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
