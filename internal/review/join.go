package review

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
)

// Review is what one run of `diff` has found.
type Review struct {
	Environments []Comparison
	// Errors are those that a render of the new side would fail on.
	Errors []krm.Finding
	// ChangesFirst suits two environments, between which there is nothing to merge.
	ChangesFirst bool
}

// Differs reports whether there is any difference.
func (r Review) Differs() bool { return slices.ContainsFunc(r.Environments, Comparison.differs) }

// shared is an alert or a change, with the environments that it reaches.
type shared[T any] struct {
	item T
	in   []string
}

// joined has each alert and change once.
type joined struct {
	alerts, effects []shared[krm.Alert]
	changes         []shared[Change]
}

// join takes a function that returns, for an environment, what rewrites a text into a form that others may share.
func (r Review) join(generalizer func(Comparison) func(string) string) joined {
	var alerts, effects []candidate[krm.Alert]
	var changes []candidate[Change]
	for _, c := range r.Environments {
		general := generalizer(c)
		alerts = append(alerts, alertCandidates(c.Name, c.Alerts, general)...)
		effects = append(effects, alertCandidates(c.Name, c.Effects, general)...)
		for _, change := range c.Changes {
			other := change
			other.Object, other.Top = generalID(change.Object, general), generalID(change.Top, general)
			other.Hunks = general(change.Hunks)
			changes = append(changes, candidate[Change]{c.Name, change, other, change.key(), other.key()})
		}
	}
	j := joined{joinEqual(alerts), joinEqual(effects), joinEqual(changes)}
	slices.SortStableFunc(j.alerts, func(a, b shared[krm.Alert]) int { return a.item.Topic.Compare(b.item.Topic) })
	slices.SortStableFunc(j.effects, func(a, b shared[krm.Alert]) int { return cmp.Compare(a.item.Topic, b.item.Topic) })
	slices.SortStableFunc(j.changes, func(a, b shared[Change]) int { return a.item.Object.Compare(b.item.Object) })
	return j
}

// key leaves out the lines around a change, since overlays make those differ.
func (c Change) key() string {
	lines := slices.DeleteFunc(strings.Split(c.Hunks, "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "-")
	})
	return fmt.Sprintf("%#v %s %q", c.Object, c.Action, lines)
}

// candidate is an item of one environment, as it is and in its general form.
type candidate[T any] struct {
	environment     string
	item, general   T
	key, generalKey string
}

func alertCandidates(environment string, alerts []krm.Alert, general func(string) string) (all []candidate[krm.Alert]) {
	for _, alert := range alerts {
		message := alert.Message.Text(func(text string) string { return string(krm.Quote(general(text))) })
		other := krm.Alert{Topic: alert.Topic, Object: generalID(alert.Object, general), Message: krm.Phrase(message)}
		all = append(all, candidate[krm.Alert]{environment, alert, other, fmt.Sprintf("%#v", alert), fmt.Sprintf("%#v", other)})
	}
	return all
}

// joinEqual takes the general form only where more environments share that.
func joinEqual[T any](candidates []candidate[T]) (all []shared[T]) {
	exact, general := map[string]int{}, map[string]int{}
	for _, c := range candidates {
		exact[c.key]++
		general[c.generalKey]++
	}
	places := map[string]int{}
	for _, c := range candidates {
		if general[c.generalKey] > exact[c.key] {
			c.key, c.item = c.generalKey, c.general
		}
		if _, known := places[c.key]; !known {
			places[c.key], all = len(all), append(all, shared[T]{item: c.item})
		}
		entry := &all[places[c.key]]
		entry.in = slices.Compact(append(entry.in, c.environment))
	}
	return all
}

func generalID(id krm.ID, general func(string) string) krm.ID {
	id.Namespace, id.Name = general(id.Namespace), general(id.Name)
	return id
}

// exactly is for programs, which need names that exist.
func exactly(Comparison) func(string) string { return func(text string) string { return text } }

// byVariables writes {env} for a variable's value, or for the folder's own name,
// so that /dev/db and /prod/db are one change to the reader, as they were to the author.
func byVariables(c Comparison) func(string) string {
	ours, _, _ := strings.Cut(api.OwnerAnnotation, "/") // which is no mention of an environment named dev
	names := map[string]string{path.Base(c.Name): "{env}"}
	for _, name := range slices.Sorted(maps.Keys(c.variables)) {
		names[c.variables[name]] = "{" + name + "}"
	}
	names[ours] = ours
	values := slices.SortedFunc(maps.Keys(names), func(a, b string) int { return len(b) - len(a) })
	for i, value := range values {
		values[i] = regexp.QuoteMeta(strings.ToValidUTF8(value, "?"))
	}
	pattern := regexp.MustCompile(`\b(` + strings.Join(values, "|") + `)\b`)
	return func(text string) string {
		return pattern.ReplaceAllStringFunc(text, func(value string) string { return cmp.Or(names[value], value) })
	}
}
