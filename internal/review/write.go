package review

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/krm"
)

// ChangeFormats are the formats of [Review.Write].
var ChangeFormats = []Format{Text, Summary, Markdown, JSON}

// Write writes how the sides differ.
func (r Review) Write(w io.Writer, format Format) error {
	var text string
	switch format {
	case JSON:
		return writeJSON(w, r.asJSON(), "  ")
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

// outline is a review as people read it, with users' text quoted for one format.
type outline struct {
	errors, alerts, effects section
	// environments says which differ, and counts by how many objects.
	environments string
	counts       []string
	reaches      []reach
	changesFirst bool

	quote func(string) string
	// differing are the environments that have an alert or a change.
	differing []string
}

type section struct {
	heading string
	lines   []*line
}

// line is one message, with all the objects that it is true of.
type line struct {
	topic          krm.Topic
	objects        []string
	message, where string
}

// reach has the changes that reach the same environments, by their top object. Its heading may be empty.
type reach struct {
	heading string
	groups  [][]Change
}

func (r Review) outline(quote func(string) string) *outline {
	o := &outline{quote: quote, changesFirst: r.ChangesFirst}
	for _, c := range r.Environments {
		if c.differs() {
			o.differing = append(o.differing, c.Name)
		}
	}
	o.errors.heading = "The render would fail"
	for _, finding := range r.Errors {
		o.errors.lines = append(o.errors.lines, &line{topic: "error", message: quote(finding.String())})
	}
	all := r.join(byVariables)
	o.alerts = section{"Check before you merge", o.linesOf(all.alerts)}
	if r.ChangesFirst {
		o.alerts.heading = "Also different"
	}
	o.effects = section{"Once it is deployed", o.linesOf(all.effects)}
	o.environments, o.counts, o.reaches = o.statusOf(r.Environments), o.countsOf(r), o.reachesOf(all.changes)
	return o
}

func (o *outline) names(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = o.quote(name)
	}
	return strings.Join(quoted, ", ")
}

// manyNames is how many environments are too many to name, if the others tell which they are.
const manyNames = 5

// where is empty for what reaches every environment that differs.
func (o *outline) where(in []string) string {
	others := slices.DeleteFunc(slices.Clone(o.differing), func(name string) bool { return slices.Contains(in, name) })
	switch {
	case len(others) == 0:
		return ""
	case len(in) >= manyNames && len(in) > len(others):
		return "in all of them but " + o.names(others)
	}
	return "in " + o.names(in)
}

func (o *outline) statusOf(environments []Comparison) string {
	byStatus := map[Action][]string{}
	for _, c := range environments {
		byStatus[c.Status] = append(byStatus[c.Status], c.Name)
	}
	var sentences []string
	for _, status := range []Action{Failed, Added, Removed, Changed, Untouched} {
		names := byStatus[status]
		switch {
		case len(names) == 0 || names[0] == "":
		case len(names) >= manyNames && len(names) == len(environments):
			sentences = append(sentences, capitalized(fmt.Sprintf("%s: all %d environments.", status, len(names))))
		case len(names) >= manyNames && 2*len(names) > len(environments):
			sentences = append(sentences, capitalized(fmt.Sprintf("%s: the other %d environments.", status, len(names))))
		default:
			sentences = append(sentences, capitalized(string(status))+": "+o.names(names)+".")
		}
	}
	return strings.Join(sentences, " ")
}

type counts struct {
	Added   int `json:"added"`
	Changed int `json:"changed"`
	Removed int `json:"removed"`
}

func count(changes []Change) counts {
	of := map[Action]int{}
	for _, change := range changes {
		of[change.Action]++
	}
	return counts{of[Added], of[Changed], of[Removed]}
}

// countsOf has one line for the environments whose counts are equal.
func (o *outline) countsOf(r Review) (lines []string) {
	differing := slices.DeleteFunc(slices.Clone(r.Environments), func(c Comparison) bool { return !c.differs() })
	for _, equal := range groupBy(differing, func(c Comparison) counts { return count(c.Changes) }) {
		var names []string
		for _, c := range equal {
			names = append(names, c.Name)
		}
		subject, n := strings.TrimSpace("Objects "+o.where(names)), count(equal[0].Changes)
		if len(names) > 1 {
			subject += ", each"
		}
		lines = append(lines, fmt.Sprintf("%s: %d added, %d changed, %d removed.", subject, n.Added, n.Changed, n.Removed))
	}
	if len(lines)+len(r.Errors) == 0 {
		return []string{"No difference."}
	}
	return lines
}

// linesOf joins equal alerts, so that a parameter that many Secrets read takes one line.
func (o *outline) linesOf(alerts []shared[krm.Alert]) (lines []*line) {
	for _, equal := range groupBy(alerts, func(a shared[krm.Alert]) string { return fmt.Sprintf("%s %q", string(a.item.Message), a.in) }) {
		first := equal[0]
		l := &line{topic: first.item.Topic, message: first.item.Message.Text(o.quote), where: o.where(first.in)}
		for _, alert := range equal {
			if alert.item.Object != (krm.ID{}) {
				l.objects = append(l.objects, o.quote(alert.item.Object.String()))
			}
		}
		lines = append(lines, l)
	}
	return lines
}

// text names at most limit objects.
func (l *line) text(limit int) string {
	message := l.message
	if l.where != "" {
		message += " (" + l.where + ")"
	}
	switch {
	case l.topic == "error":
		return message
	case len(l.objects) == 0:
		return capitalized(message) + "."
	case len(l.objects) > limit:
		return fmt.Sprintf("%s and %d more: %s.", strings.Join(l.objects[:limit], ", "), len(l.objects)-limit, message)
	}
	return strings.Join(l.objects, ", ") + ": " + message + "."
}

// reachesOf starts with what reaches the most environments.
func (o *outline) reachesOf(changes []shared[Change]) (reaches []reach) {
	slices.SortStableFunc(changes, func(a, b shared[Change]) int { return a.item.Top.Compare(b.item.Top) })
	slices.SortStableFunc(changes, func(a, b shared[Change]) int { return len(b.in) - len(a.in) })
	for _, equal := range groupBy(changes, func(c shared[Change]) string { return fmt.Sprintf("%q", c.in) }) {
		var items []Change
		for _, change := range equal {
			items = append(items, change.item)
		}
		heading := capitalized(o.where(equal[0].in))
		reaches = append(reaches, reach{heading, groupBy(items, func(c Change) krm.ID { return c.Top })})
	}
	return reaches
}

// groupBy keeps the order of the items.
func groupBy[T any, K comparable](items []T, keyOf func(T) K) (groups [][]T) {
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

func capitalized(text string) string {
	return strings.ToUpper(text[:min(1, len(text))]) + text[min(1, len(text)):]
}

// paragraphs joins those that are not empty. Each ends in a line break.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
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

func (s section) texts() (texts []string) {
	for _, l := range s.lines {
		texts = append(texts, l.text(len(l.objects)))
	}
	return texts
}

func (s section) summary(bullet string) string {
	if len(s.lines) == 0 {
		return ""
	}
	return s.heading + ":\n" + eachLine(bullet+" %s", s.texts()...)
}

var signs = map[Action]string{Added: "+", Changed: "~", Removed: "-"}

func (o *outline) summary() string {
	var objects strings.Builder
	objects.WriteString(eachLine("%s", o.counts...))
	for _, r := range o.reaches {
		objects.WriteString(eachLine("\n%s:", r.heading))
		for _, group := range r.groups {
			fmt.Fprintf(&objects, "%s %s\n", signs[group[0].TopAction], o.quote(group[0].Top.String()))
			for _, change := range group {
				if change.Object != change.Top {
					fmt.Fprintf(&objects, "    %s %s\n", signs[change.Action], o.quote(change.Object.String()))
				}
			}
		}
	}
	if o.changesFirst {
		return paragraphs(o.errors.summary("!"), objects.String(), o.alerts.summary("!"))
	}
	return paragraphs(o.errors.summary("!"), eachLine("%s", o.environments), o.alerts.summary("!"), o.effects.summary("*"),
		objects.String())
}

// unified has the rest as comments. It leaves the errors to standard error.
func (o *outline) unified() string {
	var hunks strings.Builder
	for _, r := range o.reaches {
		hunks.WriteString(eachLine("# %s:", r.heading))
		changes := slices.Concat(r.groups...)
		slices.SortStableFunc(changes, func(a, b Change) int { return a.Object.Compare(b.Object) })
		for _, change := range changes {
			hunks.WriteString(change.unified())
		}
	}
	comments := eachLine("# %s", slices.Concat([]string{o.environments}, o.alerts.texts(), o.effects.texts())...)
	if o.changesFirst {
		return hunks.String() + comments
	}
	return comments + hunks.String()
}

func (c Change) unified() string {
	before, after := krm.Printable(c.Object.String()), krm.Printable(c.Object.String())
	switch c.Action {
	case Added:
		before = "/dev/null"
	case Removed:
		after = "/dev/null"
	}
	return "--- " + before + "\n+++ " + after + "\n" + c.Hunks
}
