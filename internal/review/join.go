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

// join has each difference once, with the environments that it reaches. With byVariables it also
// joins those that differ only in their variables. That suits people, but programs need real names.
func (r Review) join(byVariables bool) (all Differences) {
	join := func(list func(Comparison) []Difference) []Difference {
		var exact, general []Difference
		for _, c := range r.Environments {
			generalize := c.generalizer()
			for _, d := range list(c) {
				if c.Name != "" {
					d.Environments = []string{c.Name}
				}
				exact = append(exact, d)
				if byVariables {
					d = d.rewritten(generalize)
				}
				general = append(general, d)
			}
		}
		return joinEqual(exact, general)
	}
	all.Alerts = join(func(c Comparison) []Difference { return c.Alerts })
	all.Effects = join(func(c Comparison) []Difference { return c.Effects })
	all.Changes = join(func(c Comparison) []Difference { return c.Changes })
	slices.SortStableFunc(all.Alerts, func(a, b Difference) int { return a.Topic.Compare(b.Topic) })
	slices.SortStableFunc(all.Effects, func(a, b Difference) int { return cmp.Compare(a.Topic, b.Topic) })
	slices.SortStableFunc(all.Changes, func(a, b Difference) int { return a.Object.Compare(b.Object) })
	return all
}

// joinEqual takes the general form of a difference only where more environments share that.
func joinEqual(exact, general []Difference) []Difference {
	exactCount, generalCount := map[string]int{}, map[string]int{}
	for i := range exact {
		exactCount[exact[i].key()]++
		generalCount[general[i].key()]++
	}
	for i := range exact {
		if generalCount[general[i].key()] > exactCount[exact[i].key()] {
			exact[i] = general[i]
		}
	}
	joined := []Difference{} // not nil, so that a script can always loop over the JSON
	for _, equal := range krm.GroupBy(exact, Difference.key) {
		first := equal[0]
		for _, d := range equal[1:] {
			first.Environments = slices.Compact(append(first.Environments, d.Environments...))
		}
		joined = append(joined, first)
	}
	return joined
}

// key leaves out the lines around a change, since overlays make those differ.
func (d Difference) key() string {
	changed := slices.DeleteFunc(strings.Split(d.Diff, "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "-")
	})
	return fmt.Sprintf("%#v %q %s", d.Object, string(d.Message), strings.Join(changed, "\n"))
}

func (d Difference) rewritten(rewrite func(string) string) Difference {
	for _, text := range []*string{&d.Object.Namespace, &d.Object.Name, &d.Parent.Namespace, &d.Parent.Name, &d.Diff} {
		*text = rewrite(*text)
	}
	d.Message = krm.Phrase(d.Message.Text(func(text string) string { return string(krm.Quote(rewrite(text))) }))
	return d
}

// generalizer writes {env} for a variable's value, or for the folder's own name,
// so that /dev/db and /prod/db are one change to the reader, as they were to the author.
func (c Comparison) generalizer() func(string) string {
	names := map[string]string{path.Base(c.Name): "{env}"}
	for _, name := range slices.Sorted(maps.Keys(c.variables)) {
		names[c.variables[name]] = "{" + name + "}"
	}
	ours := path.Dir(api.OwnerAnnotation)
	names[ours] = ours // which is no mention of an environment named dev
	values := slices.SortedFunc(maps.Keys(names), func(a, b string) int { return len(b) - len(a) })
	values = krm.Map(values, func(value string) string { return regexp.QuoteMeta(strings.ToValidUTF8(value, "?")) })
	pattern := regexp.MustCompile(`\b(` + strings.Join(values, "|") + `)\b`)
	return func(text string) string {
		return pattern.ReplaceAllStringFunc(text, func(value string) string { return cmp.Or(names[value], value) })
	}
}
