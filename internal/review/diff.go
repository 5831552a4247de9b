// Package review is all of `diff` and `list`: how two renders differ, object by
// object and in what a reviewer must not miss. Users' text stays text in every
// format: it cannot forge a line, a link or a command.
package review

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// Side is one render. To be compared or listed, it must be made in [krm.Describe] mode.
type Side struct {
	Objects  []*krm.Object
	Families []krm.Family
	// Facts are those that belong to no parent. They and Config are set even if the side is broken.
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
	if before.Config != nil && after.Config != nil {
		c.variables = maps.Clone(after.Config.Variables)
		maps.DeleteFunc(c.variables, func(name, value string) bool { return before.Config.Variables[name] != value })
	}
	c.Status = actionOf(before.Fault != Absent, after.Fault != Absent)
	if !c.differs() {
		c.Status = Untouched
	}
	return c, err
}

func differences(before, after []krm.Fact) []Difference {
	return krm.Map(krm.Compare(before, after), func(alert krm.Alert) Difference {
		return Difference{Topic: alert.Topic, Object: alert.Object, Message: alert.Message}
	})
}

var (
	isInTheClear = &krm.Label{
		Topic: krm.TopicPlaintext, Added: "it is no longer sealed, and reaches the output as it is written", Routine: true,
	}
	hasFault = &krm.Label{
		Topic: krm.TopicBaseline, Gone: "the old side {old}, so everything counts as new",
		New: "the new side {value}, so everything is removed", Changed: "the old side {old}, and the new one {value}",
	}
)

// view is a side, by identities that hold still when a suffix changes.
type view struct {
	// objects has lists, since Helm's and Argo CD's hooks may share a name or a generateName.
	objects  map[krm.ID][]*krm.Object
	parents  map[krm.ID]bool
	parentOf map[krm.ID]krm.ID
	// copies has the name that the user wrote, for each copy that precast gave a suffix.
	copies map[krm.ID]string
	facts  []krm.Fact
}

func newView(side Side, masker *Masker) *view {
	v := &view{
		objects: map[krm.ID][]*krm.Object{}, parents: map[krm.ID]bool{},
		parentOf: map[krm.ID]krm.ID{}, copies: map[krm.ID]string{},
	}
	if side.Fault != "" {
		v.facts = []krm.Fact{{Part: "its fault", Label: hasFault, Value: krm.Phrase(side.Fault)}}
	}
	for _, family := range side.Families {
		parent := family.Parent.ID
		v.parents[v.stable(parent)] = true
		for _, child := range slices.Concat(family.Unpatched, family.Children) {
			id := krm.IDOf(child)
			if holdsValues(parent) && id.Name != parent.Name {
				v.copies[asRead(id)] = parent.Name
			}
			v.parentOf[v.stable(id)] = v.stable(parent)
		}
	}
	for _, o := range side.Objects {
		id := v.stable(o.NamedID())
		if stem, hasHash := strings.CutSuffix(krm.WithoutHash(o.ID.Name), "*"); hasHash && holdsValues(id) {
			masker.meanings.Store(strings.TrimPrefix(o.ID.Name, stem), krm.UnknownSuffix)
		}
		v.objects[id] = append(v.objects[id], o)
		v.facts = append(v.facts, krm.Fact{Object: asRead(id)})
		if id.GroupKind == krm.SecretKind {
			v.facts = append(v.facts, krm.Fact{Object: id, Label: isInTheClear})
		}
	}
	stated := slices.Concat(parallel.Map(side.Families, factsOf)...)
	for _, fact := range slices.Concat(settingFacts(side.Config), side.Facts, stated) {
		fact.Object, fact.Needs = v.stable(fact.Object), v.stable(fact.Needs)
		v.facts = append(v.facts, fact)
	}
	return v
}

// factsOf returns what a kind says of a parent, and what patches do to its children.
func factsOf(family krm.Family) []krm.Fact {
	facts := append(patchFacts(family), krm.Fact{}) // which says that the parent exists
	if family.Facts != nil {
		facts = append(facts, family.Facts(family.Children)...)
	}
	for i := range facts {
		facts[i].Object = cmp.Or(facts[i].Object, family.Parent.ID)
	}
	return facts
}

// stable puts a star in place of a generator's hash, and of a copy's suffix.
func (v *view) stable(id krm.ID) krm.ID {
	if original, isCopy := v.copies[asRead(id)]; isCopy {
		id.Name = krm.WithoutHash(original) + "-*"
	} else if holdsValues(id) {
		id.Name = krm.WithoutHash(id.Name)
	}
	return id
}

// written returns the Secret or ConfigMap that the user means by what a pod reads.
func (v *view) written(id krm.ID) krm.ID {
	id.Name = krm.WithoutHash(cmp.Or(v.copies[id], id.Name))
	return id
}

// asRead returns the Secret that a SealedSecret becomes, or else id.
func asRead(id krm.ID) krm.ID {
	if id.GroupKind == seal.SealedKind {
		id.GroupKind = krm.SecretKind
	}
	return id
}

func holdsValues(id krm.ID) bool {
	return asRead(id).GroupKind == krm.SecretKind || id.GroupKind == krm.ConfigMapKind
}

// has also knows the parents that are left out of the output.
func (v *view) has(id krm.ID) bool { return v.objects[id] != nil || v.parents[id] }

// topOf returns the parent in the input that an object descends from, or else the object itself.
func (v *view) topOf(id krm.ID) krm.ID {
	if parent, isChild := v.parentOf[id]; isChild && parent != id {
		return v.topOf(parent)
	}
	return id
}
