package review

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/krm"
)

// Write writes how the sides differ.
func (r Review) Write(w io.Writer, format Format) error {
	var text string
	switch format {
	case JSON:
		return r.writeJSON(w)
	case Summary:
		text = r.outline(krm.Printable).summary()
	case Markdown:
		text = r.outline(codeSpan).markdown()
	default:
		text = r.outline(krm.Printable).unified()
	}
	_, err := io.WriteString(w, text)
	return err
}

func (r Review) writeJSON(w io.Writer) error {
	out := struct {
		Errors       []krm.Finding `json:"errors"`
		Environments []Comparison  `json:"environments,omitempty"`
		Counts       Counts        `json:"counts"`
		Differences
	}{Errors: append([]krm.Finding{}, r.Errors...), Differences: r.join(false)}
	for _, c := range r.Environments {
		out.Counts.add(c.Changes)
		if c.Name != "" {
			out.Environments = append(out.Environments, c)
		}
	}
	return WriteJSON(w, out, "  ")
}

// outline is a review as people read it, with users' text quoted for one format.
type outline struct {
	Review
	Differences

	quote func(string) string
	// reached are the environments that are not untouched.
	reached []string
}

// section has lines by their topics.
type section struct {
	heading string
	topics  [][]string
}

func (r Review) outline(quote func(string) string) outline {
	o := outline{Review: r, Differences: r.join(len(r.Environments) > 1), quote: quote}
	for _, c := range r.Environments {
		if c.Status != Untouched {
			o.reached = append(o.reached, c.Name)
		}
	}
	return o
}

// manyNames is how many environments are too many to name, if the others tell which they are.
const manyNames = 5

// where puts the environments into format. It is empty for what reaches all that anything does.
func (o outline) where(format string, in []string) string {
	others := slices.DeleteFunc(slices.Clone(o.reached), func(name string) bool { return slices.Contains(in, name) })
	switch {
	case len(in) == 0 || len(others) == 0:
		return ""
	case len(in) >= manyNames && len(in) > len(others):
		return fmt.Sprintf(format, "all of them but "+krm.Join(krm.Map(others, o.quote)))
	}
	return fmt.Sprintf(format, krm.Join(krm.Map(in, o.quote)))
}

func nameOf(c Comparison) string { return c.Name }

// statuses says what happens to each environment as a whole.
func (o outline) statuses() string {
	var sentences []string
	for _, status := range []Action{Failed, Added, Removed, Changed, Untouched} {
		alike := slices.DeleteFunc(slices.Clone(o.Environments), func(c Comparison) bool { return c.Status != status })
		names := krm.Join(krm.Map(krm.Map(alike, nameOf), o.quote))
		switch {
		case len(alike) == 0 || alike[0].Name == "":
			continue
		case len(alike) >= manyNames && len(alike) == len(o.Environments):
			names = fmt.Sprintf("all %d environments", len(alike))
		case len(alike) >= manyNames && 2*len(alike) > len(o.Environments):
			names = fmt.Sprintf("the other %d environments", len(alike))
		}
		sentences = append(sentences, capitalized(string(status))+": "+names+".")
	}
	return strings.Join(sentences, " ")
}

// counts has one line for the environments whose counts are equal.
func (o outline) counts() []string {
	if !o.Differs() && len(o.Errors) == 0 {
		return []string{"No difference."}
	}
	differing := slices.DeleteFunc(slices.Clone(o.Environments), func(c Comparison) bool { return !c.differs() })
	byCounts := krm.GroupBy(differing, func(c Comparison) Counts { return c.Counts })
	return krm.Map(byCounts, func(equal []Comparison) string {
		subject, n := "Objects"+o.where(" in %s", krm.Map(equal, nameOf)), equal[0].Counts
		if len(equal) > 1 {
			subject += ", each"
		}
		return fmt.Sprintf("%s: %d added, %d changed, %d removed.", subject, n.Added, n.Changed, n.Removed)
	})
}

// sections name at most limit objects in a line.
func (o outline) sections(limit int) (errors, alerts, effects section) {
	errors = section{"The render would fail", [][]string{krm.Map(o.Errors, func(f krm.Finding) string {
		where := o.where(" (in %s)", f.Environments)
		f.Environments = nil
		return o.quote(f.String()) + where
	})}}
	alerts = section{"Check before you merge", o.lines(o.Alerts, limit)}
	if o.ChangesFirst {
		alerts.heading = "Also different"
	}
	return errors, alerts, section{"Once it is deployed", o.lines(o.Effects, limit)}
}

// lines joins equal alerts, so that a parameter that many Secrets read takes one line.
func (o outline) lines(alerts []Difference, limit int) (topics [][]string) {
	sentence := func(d Difference) string { return d.Message.Text(o.quote) + o.where(" (in %s)", d.Environments) + "." }
	for _, ofTopic := range krm.GroupBy(alerts, func(d Difference) krm.Topic { return d.Topic }) {
		topics = append(topics, krm.Map(krm.GroupBy(ofTopic, sentence), func(equal []Difference) string {
			objects := krm.Join(krm.Map(equal[:min(limit, len(equal))], func(d Difference) string {
				return o.quote(d.Object.String())
			}))
			if equal[0].Object == (krm.ID{}) {
				return capitalized(sentence(equal[0]))
			} else if len(equal) > limit {
				objects += fmt.Sprintf(" and %d more", len(equal)-limit)
			}
			return objects + ": " + sentence(equal[0])
		}))
	}
	return topics
}

// reaches has the changes that reach the same environments, with those that reach the most first.
func (o outline) reaches() [][]Difference {
	reaches := krm.GroupBy(o.Changes, func(d Difference) string { return fmt.Sprintf("%q", d.Environments) })
	slices.SortStableFunc(reaches, func(a, b []Difference) int { return len(b[0].Environments) - len(a[0].Environments) })
	return reaches
}

// families has the changes to each parent and to all that it yields.
func families(changes []Difference) [][]Difference {
	groups := krm.GroupBy(changes, Difference.top)
	slices.SortFunc(groups, func(a, b []Difference) int { return a[0].top().Compare(b[0].top()) })
	return groups
}

func (d Difference) top() krm.ID { return cmp.Or(d.Parent, d.Object) }

var signs = map[Action]string{Added: "+", Changed: "~", Removed: "-"}

func (o outline) summary() string {
	var objects strings.Builder
	objects.WriteString(eachLine("%s", o.counts()...))
	for _, reach := range o.reaches() {
		objects.WriteString(o.where("\nIn %s:\n", reach[0].Environments))
		for _, family := range families(reach) {
			fmt.Fprintf(&objects, "%s %s\n", signs[family[0].topAction], o.quote(family[0].top().String()))
			for _, change := range family {
				if change.Object != change.top() {
					fmt.Fprintf(&objects, "    %s %s\n", signs[change.Action], o.quote(change.Object.String()))
				}
			}
		}
	}
	errors, alerts, effects := o.sections(math.MaxInt)
	return o.inOrder(errors.summary("!"), eachLine("%s", o.statuses()), alerts.summary("!"), effects.summary("*"),
		objects.String())
}

func (s section) summary(bullet string) string {
	if lines := eachLine(bullet+" %s", slices.Concat(s.topics...)...); lines != "" {
		return s.heading + ":\n" + lines
	}
	return ""
}

// inOrder puts a blank line between the parts that are not empty.
func (o outline) inOrder(errors, statuses, alerts, effects, changes string) string {
	parts := []string{errors, statuses, alerts, effects, changes}
	if o.ChangesFirst {
		parts = []string{errors, changes, alerts}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// unified has the rest as comments. It leaves the errors to standard error.
func (o outline) unified() string {
	var hunks strings.Builder
	for _, reach := range o.reaches() {
		hunks.WriteString(o.where("# In %s:\n", reach[0].Environments) + diffOf(reach))
	}
	_, alerts, effects := o.sections(math.MaxInt)
	topics := slices.Concat([][]string{{o.statuses()}}, alerts.topics, effects.topics)
	comments := eachLine("# %s", slices.Concat(topics...)...)
	if o.ChangesFirst {
		return hunks.String() + comments
	}
	return comments + hunks.String()
}

func diffOf(changes []Difference) string {
	return strings.Join(krm.Map(changes, func(d Difference) string { return d.Diff }), "")
}

// eachLine puts each text that is not empty into format.
func eachLine(format string, texts ...string) string {
	var lines strings.Builder
	for _, text := range texts {
		if text != "" {
			fmt.Fprintf(&lines, format+"\n", text)
		}
	}
	return lines.String()
}

func capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
