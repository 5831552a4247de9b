package review

import (
	"fmt"
	"html"
	"strings"

	"github.com/precast-krm/precast/internal/krm"
)

// GitHub refuses a comment of over 65,536 characters. These limits are in bytes, and leave room for a heading.
const (
	maxComment = 64_000
	maxAlerts  = 36_000
	// maxOther is for each of the errors, the effects, the environments and the counts.
	maxOther = 5000
	// maxQuoted, in characters, keeps one long name from crowding out the rest.
	maxQuoted = 600
	// maxObjects is how many one line names.
	maxObjects = 20
)

const seeSummary = "`--format summary` lists them all."

func (o *outline) markdown() string {
	errors, alerts, effects := o.errors.markdown(maxOther), o.alerts.markdown(maxAlerts), o.effects.markdown(maxOther)
	environments, counts := fit("%s", []string{o.environments}, maxOther), fit("**%s**\n", o.counts, maxOther)
	changes := o.folds(maxComment - len(paragraphs(errors, environments, alerts, effects, counts)))
	if o.changesFirst {
		return paragraphs(errors, counts+changes, alerts)
	}
	return paragraphs(errors, environments, alerts, effects, counts+changes)
}

// markdown gives each topic the same share, so that a flood of one cannot push out another.
func (s section) markdown(room int) string {
	if len(s.lines) == 0 {
		return ""
	}
	text := "### " + s.heading + "\n\n"
	topics := groupBy(s.lines, func(l *line) krm.Topic { return l.topic })
	for _, lines := range topics {
		var texts []string
		for _, l := range lines {
			texts = append(texts, l.text(maxObjects))
		}
		text += fit("- %s", texts, room/len(topics))
	}
	return text
}

// fit has the lines that fit, and then counts the rest.
func fit(format string, texts []string, room int) string {
	var lines strings.Builder
	left := 0
	for _, text := range texts {
		if line := eachLine(format, text); lines.Len()+len(line) <= room {
			lines.WriteString(line)
		} else {
			left++
		}
	}
	if left > 0 {
		lines.WriteString(eachLine(format, fmt.Sprintf("%d more like these do not fit. %s", left, seeSummary)))
	}
	return lines.String()
}

// folds has each group that fits. One whose diff is too long is still named.
func (o *outline) folds(room int) string {
	var text strings.Builder
	left := 0
	for _, r := range o.reaches {
		heading := eachLine("\n#### %s\n", r.heading)
		for _, group := range r.groups {
			fold := heading + folded(group, fenced(group))
			if text.Len()+len(fold) > room {
				fold = heading + folded(group, "This diff does not fit. `--format text` has it.\n")
			}
			if text.Len()+len(fold) > room {
				left++
				continue
			}
			text.WriteString(fold)
			heading = ""
		}
	}
	if left > 0 {
		fmt.Fprintf(&text, "\n**%d more do not fit. %s**\n", left, seeSummary)
	}
	return text.String()
}

// folded escapes the name as HTML, since Markdown has no effect inside a summary.
func folded(group []Change, body string) string {
	title := fmt.Sprintf("<code>%s</code> is %s", html.EscapeString(shortened(group[0].Top.String())), group[0].TopAction)
	if len(group) > 1 {
		title += fmt.Sprintf(" (%d objects)", len(group))
	}
	return "<details><summary>" + title + "</summary>\n\n" + body + "\n</details>\n"
}

func fenced(changes []Change) string {
	var body strings.Builder
	for _, change := range changes {
		body.WriteString(change.unified())
	}
	fence := fenceFor(body.String(), 3)
	return fence + "diff\n" + body.String() + fence + "\n"
}

// codeSpan keeps text from becoming a link, a mention, an image or HTML.
func codeSpan(text string) string {
	text = shortened(text)
	fence := fenceFor(text, 1)
	if text == "" || strings.Contains(text, "`") {
		text = " " + text + " "
	}
	return fence + text + fence
}

// fenceFor returns a run of backticks that is longer than any in text.
func fenceFor(text string, least int) string {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

func shortened(text string) string {
	text = krm.Printable(text)
	if short := fmt.Sprintf("%.*s", maxQuoted, text); short != text {
		return short + "... (cut)"
	}
	return text
}
