// Package review is all of `diff` and `list`: how two renders differ, object by
// object and in what a reviewer must not miss. Users' text stays text in every
// format: it cannot forge a line, a link or a command.
package review

import (
	"slices"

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
type Fault krm.Phrase

// The faults, in words that follow "the old side".
const (
	Absent Fault = "does not exist"
	Broken Fault = "does not render"
)

// Comparison is how the two sides of one environment differ.
type Comparison struct {
	// Name is the environment's, or empty if the review is of one path.
	Name string
	// Status is what happens to the environment as a whole.
	Status Action
	// Alerts come with the gravest topic first. Effects say what happens to running pods.
	Alerts, Effects []krm.Alert
	// Changes come by namespace, kind and name.
	Changes []Change

	// variables are those that the change leaves alone.
	variables map[string]string
}

func (c Comparison) differs() bool { return len(c.Alerts)+len(c.Changes) > 0 }

// Compare returns how after differs from before. masker is the one that both were rendered with.
func Compare(before, after Side, masker *Masker) (Comparison, error) {
	old, current := newView(before, masker), newView(after, masker)
	changes, err := findChanges(old, current, masker)
	if err != nil {
		return Comparison{}, err
	}
	c := Comparison{Changes: changes, variables: sharedVariables(before.Config, after.Config)}
	pods := newPodReader(current, changes, masker)
	oldPods, currentPods := pods.read(old), pods.read(current)
	oldFacts, currentFacts := append(old.facts, oldPods.facts...), append(current.facts, currentPods.facts...)
	if masker.TwoEnvironments {
		c.Alerts = krm.Compare(ofEnvironment(oldFacts, before.Config), ofEnvironment(currentFacts, after.Config))
	} else {
		c.Alerts, c.Effects = krm.Compare(oldFacts, currentFacts), krm.Compare(oldPods.running, currentPods.running)
	}
	c.setStatus(before.Fault, after.Fault)
	return c, nil
}

func (c *Comparison) setStatus(before, after Fault) {
	alert := krm.Alert{Topic: krm.TopicBaseline}
	if before != "" {
		alert.Message = krm.Phrase("the old side " + before + ", so everything counts as new")
	}
	switch {
	case after == Absent:
		c.Status, alert.Message = Removed, "the new side does not exist, so everything is removed"
	case before == Absent:
		c.Status = Added
	case before == Broken || c.differs():
		c.Status = Changed
	default:
		c.Status = Untouched
	}
	if alert.Message != "" {
		c.Alerts = slices.Insert(c.Alerts, 0, alert)
	}
}
