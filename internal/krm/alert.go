package krm

import (
	"cmp"
	"slices"
	"strings"
)

// Alert is a difference in facts, which a reviewer must not miss.
type Alert struct {
	Topic   Topic
	Object  ID
	Message Phrase
}

// Compare returns the alerts for the facts that only one side has, with the gravest topic first.
func Compare(before, after []Fact) []Alert {
	old, current := newFactSet(before), newFactSet(after)
	lost := map[question][]Fact{}
	for _, f := range current.lacks(before) {
		lost[f.question()] = append(lost[f.question()], f)
	}
	var drafts []draft
	say := func(f Fact, sentence string, old Phrase) {
		if sentence != "" {
			drafts = append(drafts, draft{f.Label.Topic, f.Object, sentence, f.Key, f.Value, old})
		}
	}
	for _, f := range after {
		if needed := (subject{object: f.Needs}); f.Needs != (ID{}) && old.has(needed) && !current.has(needed) {
			say(f, f.Label.Stranded, "")
			old.answers[f.answer()] = true // whatever else differs in it follows from that
			delete(lost, f.question())
		}
	}
	for _, f := range old.lacks(after) {
		if was := lost[f.question()]; len(was) > 0 {
			lost[f.question()] = was[1:]
			say(f, f.Label.Changed, was[0].Value)
		} else if old.has(f.subject()) {
			say(f, f.Label.Added, "")
		} else if !f.Label.Routine {
			say(f, cmp.Or(f.Label.New, f.Label.Added), "")
		}
	}
	for _, f := range before {
		switch {
		case !slices.ContainsFunc(lost[f.question()], func(other Fact) bool { return other.answer() == f.answer() }):
		case current.has(f.subject()):
			say(f, f.Label.Removed, f.Value)
		default:
			say(f, f.Label.Gone, f.Value)
		}
	}
	return finish(drafts)
}

// A fact is the answer to a question about a subject.
type (
	subject struct {
		object ID
		part   Phrase
	}
	question struct {
		subject
		label *Label
		key   Phrase
	}
	answer struct {
		question
		value  Phrase
		hidden string
	}
)

func (f Fact) subject() subject   { return subject{f.Object, f.Part} }
func (f Fact) question() question { return question{f.subject(), f.Label, f.Key} }
func (f Fact) answer() answer     { return answer{f.question(), f.Value, f.Hidden} }

type factSet struct {
	subjects map[subject]bool
	answers  map[answer]bool
}

func newFactSet(facts []Fact) factSet {
	set := factSet{map[subject]bool{}, map[answer]bool{}}
	for _, f := range facts {
		set.subjects[f.subject()] = true
		set.answers[f.answer()] = true
	}
	return set
}

func (s factSet) has(subject subject) bool { return s.subjects[subject] }

// lacks returns those of facts that have a label and are not in the set, each once.
func (s factSet) lacks(facts []Fact) (missing []Fact) {
	seen := map[answer]bool{}
	for _, f := range facts {
		if f.Label != nil && !s.answers[f.answer()] && !seen[f.answer()] {
			seen[f.answer()] = true
			missing = append(missing, f)
		}
	}
	return missing
}

// draft is an alert whose sentence is yet to be filled in.
type draft struct {
	topic           Topic
	object          ID
	sentence        string
	key, value, old Phrase
}

// finish joins the drafts that differ only in {keys}.
func finish(drafts []draft) (alerts []Alert) {
	withoutKeys := func(d draft) draft {
		if strings.Contains(d.sentence, "{keys}") {
			d.key = ""
		}
		return d
	}
	for _, alike := range GroupBy(drafts, withoutKeys) {
		var keys []string
		for _, equal := range GroupBy(alike, func(d draft) Phrase { return d.key }) {
			keys = append(keys, string(equal[0].key))
		}
		d := alike[0]
		fill := strings.NewReplacer("{key}", keys[0], "{keys}", Join(keys), "{value}", string(d.value), "{old}", string(d.old))
		alerts = append(alerts, Alert{d.topic, d.object, Phrase(fill.Replace(d.sentence))})
	}
	slices.SortStableFunc(alerts, func(a, b Alert) int {
		return cmp.Or(a.Topic.Compare(b.Topic), a.Object.Compare(b.Object))
	})
	return alerts
}

// GroupBy returns the items that have equal keys together, in the order in which each key first occurs.
func GroupBy[T any, K comparable](items []T, keyOf func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		if _, known := places[key]; !known {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], item)
	}
	return groups
}
