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

func (o outline) markdown() string {
	errors, alerts, effects := o.sections(maxObjects)
	withChanges := func(changes string) string {
		return o.inOrder(errors.markdown(maxOther), fit("%s", []string{o.statuses()}, maxOther), alerts.markdown(maxAlerts),
			effects.markdown(maxOther), fit("**%s**\n", o.counts(), maxOther)+changes)
	}
	return withChanges(o.folds(maxComment - len(withChanges(""))))
}

// markdown gives each topic the same share, so that a flood of one cannot push out another.
func (s section) markdown(room int) string {
	topics := krm.Map(s.topics, func(lines []string) string { return fit("- %s", lines, room/len(s.topics)) })
	if lines := strings.Join(topics, ""); lines != "" {
		return "### " + s.heading + "\n\n" + lines
	}
	return ""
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

// folds has each family that fits. One whose diff is too long is still named.
func (o outline) folds(room int) string {
	var text strings.Builder
	left := 0
	for _, reach := range o.reaches() {
		heading := o.where("\n#### In %s\n\n", reach[0].Environments)
		for _, family := range families(reach) {
			diff := diffOf(family)
			fence := fenceFor(diff, 3)
			fold := heading + folded(family, fence+"diff\n"+diff+fence)
			if text.Len()+len(fold) > room {
				fold = heading + folded(family, "This diff does not fit. `--format text` has it.")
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
func folded(family []Difference, body string) string {
	name := html.EscapeString(shortened(family[0].top().String()))
	title := fmt.Sprintf("<code>%s</code> is %s", name, family[0].topAction)
	if len(family) > 1 {
		title += fmt.Sprintf(" (%d objects)", len(family))
	}
	return "<details><summary>" + title + "</summary>\n\n" + body + "\n\n</details>\n"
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
