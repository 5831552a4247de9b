// Package review is all of `diff` and `list`: how two renders differ, object by
// object and in what a reviewer must not miss. Users' text stays text in every
// format: it cannot forge a line, a link or a command.
package review

import (
	"cmp"
	"maps"
	"slices"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
)

// Side is one render, made in [krm.Describe] mode.
type Side struct {
	Objects  []*krm.Object
	Families []krm.Family
	Settings Settings
	// Fault is empty if the side rendered. Only the old side may have one.
	Fault Fault
}

// Fault says why a side has no objects.
type Fault string

// The faults, in words that follow "the old side".
const (
	Absent Fault = "does not exist"
	Broken Fault = "does not render"
)

// Result is how two sides differ.
type Result struct {
	// Alerts come with the gravest topic first.
	Alerts []Alert
	Groups []Group
}

// Differs reports whether there is any difference.
func (r Result) Differs() bool { return len(r.Alerts) > 0 || len(r.Groups) > 0 }

// Changes returns the changes of all groups, by namespace, kind and name.
func (r Result) Changes() []Change {
	var changes []Change
	for _, group := range r.Groups {
		changes = append(changes, group.Changes...)
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return compareIDs(a.Object, b.Object) })
	return changes
}

// Group has the changes to a parent and to all that it yields, or to an object that has no parent.
type Group struct {
	Object  krm.ID
	Action  Action
	Changes []Change
}

// Compare returns how after differs from before. masker is the one that both were rendered with.
func Compare(before, after Side, masker *Masker) (Result, error) {
	c := comparison{before: newView(before), after: newView(after)}
	edits, err := findEdits(masker.maskAll(before.Objects), masker.maskAll(after.Objects))
	if err != nil {
		return Result{}, err
	}
	c.groups = c.group(edits)
	found := slices.Concat(c.checkRun(),
		slices.Concat(parallel.Map(c.parents(), c.checkParent)...),
		slices.Concat(parallel.Map(edits, c.checkPods)...))
	slices.SortStableFunc(found, func(a, b Alert) int { return a.Topic.rank() - b.Topic.rank() })

	result := Result{Alerts: found}
	for _, id := range slices.SortedFunc(maps.Keys(c.groups), compareIDs) {
		result.Groups = append(result.Groups, *c.groups[id])
	}
	return result, nil
}

// comparison is what the checks share.
type comparison struct {
	before, after *view
	groups        map[krm.ID]*Group
}

func (c *comparison) group(edits []edit) map[krm.ID]*Group {
	groups := map[krm.ID]*Group{}
	for _, e := range edits {
		top := c.topOf(e.Object)
		if groups[top] == nil {
			groups[top] = &Group{Object: top, Action: c.actionOn(top, e.Action)}
		}
		if e.Object != top {
			e.Parent = top
		}
		groups[top].Changes = append(groups[top].Changes, e.Change)
	}
	return groups
}

// topOf returns the parent in the input that an object descends from, or else the object itself.
func (c *comparison) topOf(id krm.ID) krm.ID {
	if _, isChild := c.after.parentOf[id]; isChild {
		return c.after.topOf(id)
	}
	return c.before.topOf(id)
}

// actionOn returns what happens to a whole group, given what happens to one of its objects.
func (c *comparison) actionOn(top krm.ID, action Action) Action {
	if c.before.has(top) && c.after.has(top) {
		return Changed
	}
	return action
}

func (c *comparison) parents() []krm.ID { return union(c.before.families, c.after.families) }

func (c *comparison) checkParent(id krm.ID) []Alert {
	before, after := c.before.families[id], c.after.families[id]
	a := alerts{object: id, unseen: c.groups[c.topOf(id)] == nil}
	a.checkSealing(before.Facts.Sealing, after.Facts.Sealing, c.after.objects[id])
	a.checkParameters(before.Facts.Parameters, after.Facts.Parameters)
	a.checkOnion(before.Facts.Onion, after.Facts.Onion)
	a.checkProxy(before.Facts.Proxy, after.Facts.Proxy)
	a.checkGateway(before.Facts.Gateway, after.Facts.Gateway)
	if a.unseen {
		return a.list
	}
	return append(a.list, checkPatches(before, after)...)
}

// union returns the keys of two maps, in order.
func union[V any](a, b map[krm.ID]V) []krm.ID {
	ids := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.SortFunc(ids, compareIDs)
	return slices.Compact(ids)
}

func compareIDs(a, b krm.ID) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name))
}
