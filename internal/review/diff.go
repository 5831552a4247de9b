// Package review is all of `diff` and `list`: how two renders differ, object by
// object and in what a reviewer must not miss. Users' text stays text in every
// format: it cannot forge a line, a link or a command.
package review

import (
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
)

// Side is one render, made in [krm.Describe] mode.
type Side struct {
	Objects  []*krm.Object
	Families []krm.Family
	// Facts are those that belong to no parent.
	Facts  []krm.Fact
	Config *config.Config
	// Fault is empty if the side rendered.
	Fault Fault
}

// Fault says why a side has no objects.
type Fault string

// The faults, in words that follow "the side".
const (
	Absent Fault = "does not exist"
	Broken Fault = "does not render"
)

// Comparison is how the two sides of one environment differ.
type Comparison struct {
	// Name is the environment's, or empty if the review is of one path.
	Name string `json:"name"`
	// Status is what happens to the environment as a whole.
	Status      Action `json:"status"`
	Counts      Counts `json:"counts"`
	Differences `json:"-"`

	// variables are those that the change leaves alone.
	variables map[string]string
}

// Differences has the alerts with the gravest first, their effects on running pods, and the objects that differ.
type Differences struct {
	Alerts  []Difference `json:"alerts"`
	Effects []Difference `json:"effects"`
	Changes []Difference `json:"changes"`
}

// Difference is a message with its topic, or an object's diff with its action.
type Difference struct {
	Topic  krm.Topic `json:"topic,omitempty"`
	Action Action    `json:"action,omitempty"`
	// Object has a star for the end of a name that is generated.
	Object krm.ID `json:"object,omitzero"`
	// Parent is the one in the input that the object descends from.
	Parent       krm.ID     `json:"parent,omitzero"`
	Message      krm.Phrase `json:"message,omitempty"`
	Diff         string     `json:"diff,omitempty"`
	Environments []string   `json:"environments,omitempty"`

	// topAction is what happens to Parent, or to the object if it has none.
	topAction Action
}

// Counts are of objects.
type Counts struct {
	Added   int `json:"added"`
	Changed int `json:"changed"`
	Removed int `json:"removed"`
}

func (c *Counts) add(changes []Difference) {
	of := map[Action]*int{Added: &c.Added, Changed: &c.Changed, Removed: &c.Removed}
	for _, change := range changes {
		*of[change.Action]++
	}
}

func (c Comparison) differs() bool { return len(c.Alerts)+len(c.Changes) > 0 }

// Compare returns how after differs from before. masker is the one that both were rendered with.
func Compare(before, after Side, masker *Masker) (c Comparison, err error) {
	old, current := newView(before, masker), newView(after, masker)
	c.Changes, err = findChanges(old, current, masker)
	c.Counts.add(c.Changes)
	pods := newPodReader(current, c.Changes, masker)
	oldRunning, running := pods.read(old), pods.read(current)
	if masker.TwoEnvironments {
		c.Alerts = differences(ofEnvironment(old.facts, before.Config), ofEnvironment(current.facts, after.Config))
	} else {
		c.Alerts, c.Effects = differences(old.facts, current.facts), differences(oldRunning, running)
	}
	c.Status, c.variables = actionOf(before.Fault != Absent, after.Fault != Absent), sharedVariables(before, after)
	if !c.differs() {
		c.Status = Untouched
	}
	return c, err
}

func differences(before, after []krm.Fact) []Difference {
	return mapped(krm.Compare(before, after), func(alert krm.Alert) Difference {
		return Difference{Topic: alert.Topic, Object: alert.Object, Message: alert.Message}
	})
}
