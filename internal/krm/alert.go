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
	news := alertList{keys: map[draft][]string{}}
	for _, f := range after {
		if needed := (subject{object: f.Needs}); f.Needs != (ID{}) && old.has(needed) && !current.has(needed) {
			news.add(f, f.Label.Stranded, "")
			old.answers[f.answer()] = true // whatever else differs in it follows from that
			delete(lost, f.question())
		}
	}
	for _, f := range old.lacks(after) {
		if was := lost[f.question()]; len(was) > 0 {
			lost[f.question()] = was[1:]
			news.add(f, f.Label.Changed, was[0].Value)
		} else if old.has(f.subject()) {
			news.add(f, f.Label.Added, "")
		} else if !f.Label.Routine {
			news.add(f, cmp.Or(f.Label.New, f.Label.Added), "")
		}
	}
	for _, f := range before {
		switch {
		case !slices.ContainsFunc(lost[f.question()], func(other Fact) bool { return other.answer() == f.answer() }):
		case current.has(f.subject()):
			news.add(f, f.Label.Removed, f.Value)
		default:
			news.add(f, f.Label.Gone, f.Value)
		}
	}
	return news.sorted()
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

// alertList joins the alerts that differ only in {keys}.
type alertList struct {
	drafts []draft
	keys   map[draft][]string
}

type draft struct {
	topic           Topic
	object          ID
	sentence        string
	key, value, old Phrase
}

func (l *alertList) add(f Fact, sentence string, old Phrase) {
	if sentence == "" {
		return
	}
	d := draft{f.Label.Topic, f.Object, sentence, f.Key, f.Value, old}
	if strings.Contains(sentence, "{keys}") {
		d.key = ""
	}
	if l.keys[d] == nil {
		l.drafts = append(l.drafts, d)
	}
	l.keys[d] = append(l.keys[d], string(f.Key))
}

func (l *alertList) sorted() (alerts []Alert) {
	for _, d := range l.drafts {
		keys := strings.Join(slices.Compact(l.keys[d]), ", ")
		fill := strings.NewReplacer(
			"{key}", string(d.key), "{keys}", keys, "{value}", string(d.value), "{old}", string(d.old))
		alerts = append(alerts, Alert{d.topic, d.object, Phrase(fill.Replace(d.sentence))})
	}
	slices.SortStableFunc(alerts, func(a, b Alert) int {
		return cmp.Or(a.Topic.Compare(b.Topic), a.Object.Compare(b.Object))
	})
	return alerts
}
