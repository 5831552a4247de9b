package krm

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Alert is a difference in facts, which a reviewer must not miss.
type Alert struct {
	Topic   Topic
	Object  ID
	Message Phrase
}

// claim is the part of a fact that is compared: the answer to a question about a subject.
type claim struct {
	object     ID
	part       Phrase
	label      *Label
	key, value Phrase
	hidden     string
}

func (f Fact) claim() claim    { return claim{f.Object, f.Part, f.Label, f.Key, f.Value, f.Hidden} }
func (c claim) subject() claim { return claim{object: c.object, part: c.part} }
func (c claim) question() claim {
	return claim{object: c.object, part: c.part, label: c.label, key: c.key}
}

// claimsOf has the subjects too.
func claimsOf(facts []Fact) sets.Set[claim] {
	claims := sets.New[claim]()
	for _, f := range facts {
		claims.Insert(f.claim(), f.claim().subject())
	}
	return claims
}

// notIn returns the claims that have a label and that the other side lacks, each once.
func notIn(other sets.Set[claim], facts []Fact) (missing []claim) {
	seen := sets.New[claim]()
	for _, f := range facts {
		if c := f.claim(); c.label != nil && !other.Has(c) && !seen.Has(c) {
			seen.Insert(c)
			missing = append(missing, c)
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

// Compare returns the alerts for the facts that only one side has, with the gravest topic first.
func Compare(before, after []Fact) []Alert {
	old, current := claimsOf(before), claimsOf(after)
	gone, lost := notIn(current, before), map[claim][]claim{}
	for _, c := range gone {
		lost[c.question()] = append(lost[c.question()], c)
	}
	var drafts []draft
	say := func(c claim, sentence string, old Phrase) {
		if sentence != "" {
			drafts = append(drafts, draft{c.label.Topic, c.object, sentence, c.key, c.value, old})
		}
	}
	for _, f := range after {
		if needed := (claim{object: f.Needs}); f.Needs != (ID{}) && old.Has(needed) && !current.Has(needed) {
			say(f.claim(), f.Label.Stranded, "")
			old.Insert(f.claim()) // whatever else differs in it follows from that
			delete(lost, f.claim().question())
		}
	}
	for _, c := range notIn(old, after) {
		if was := lost[c.question()]; len(was) > 0 {
			lost[c.question()] = was[1:]
			say(c, c.label.Changed, was[0].value)
		} else if old.Has(c.subject()) {
			say(c, c.label.Added, "")
		} else if !c.label.Routine {
			say(c, cmp.Or(c.label.New, c.label.Added), "")
		}
	}
	for _, c := range gone {
		switch {
		case !slices.Contains(lost[c.question()], c):
		case current.Has(c.subject()):
			say(c, c.label.Removed, c.value)
		default:
			say(c, c.label.Gone, c.value)
		}
	}
	return finish(drafts)
}

// finish joins the drafts that differ only in {keys}.
func finish(drafts []draft) (alerts []Alert) {
	withoutKeys := func(d draft) draft {
		if strings.Contains(d.sentence, "{keys}") {
			d.key = ""
		}
		return d
	}
	keyOf := func(d draft) Phrase { return d.key }
	for _, alike := range GroupBy(drafts, withoutKeys) {
		keys := Map(GroupBy(alike, keyOf), func(equal []draft) string { return string(equal[0].key) })
		d := alike[0]
		fill := strings.NewReplacer(
			"{key}", keys[0], "{keys}", Join(keys), "{value}", string(d.value), "{old}", string(d.old))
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

// Map returns f of each item. It never returns nil.
func Map[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}
