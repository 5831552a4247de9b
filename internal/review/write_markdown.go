package review

import (
	"fmt"
	"html"
	"strings"
)

// GitHub refuses a comment of over 65,536 characters. These limits are in bytes, and leave room for a heading.
const (
	maxComment = 64_000
	maxAlerts  = 48_000
	// maxQuoted, in characters, keeps one long name from crowding out the rest.
	maxQuoted = 300
)

func writeMarkdown(text *strings.Builder, result Result) {
	if !result.Differs() {
		fmt.Fprintln(text, noDifference)
		return
	}
	if len(result.Alerts) > 0 {
		fmt.Fprintf(text, "### %s\n\n%s\n", alertsHeading, fitAlerts(alertLines(result.Alerts, codeSpan)))
	}
	fmt.Fprintf(text, "**%s**\n\n", countsOf(result))
	writeGroups(text, result.Groups)
}

// fitAlerts gives each topic the same share, so that a flood of one cannot push out another.
func fitAlerts(lines []*alertLine) string {
	limit := maxAlerts / len("- a line")
	text := listAlerts(lines, limit)
	for len(text) > maxAlerts && limit > 1 {
		limit /= 2
		text = listAlerts(lines, limit)
	}
	return text
}

// listAlerts has at most limit lines of each topic, and limit objects in each line.
func listAlerts(lines []*alertLine, limit int) string {
	var text strings.Builder
	seen := 0
	for i, line := range lines {
		if seen++; seen <= limit {
			fmt.Fprintf(&text, "- %s\n", line.text(limit))
		}
		if i+1 < len(lines) && lines[i+1].topic == line.topic {
			continue
		}
		if seen > limit {
			fmt.Fprintf(&text, "- **%d more on the topic `%s` do not fit. `--format summary` lists them all.**\n",
				seen-limit, line.topic)
		}
		seen = 0
	}
	return text.String()
}

// writeGroups first keeps room to name each group, and spends what is left on their diffs.
func writeGroups(text *strings.Builder, groups []Group) {
	const lastLine = "\n**%d more do not fit. `--format summary` lists them all.**\n"
	const noDiff = "This diff does not fit. `--format text` has it.\n"
	room, named := maxComment-text.Len()-len(lastLine+"1000000"), 0
	for ; named < len(groups) && len(folded(groups[named], noDiff)) <= room; named++ {
		room -= len(folded(groups[named], noDiff))
	}
	for _, group := range groups[:named] {
		body := fenced(group.Changes)
		if len(body)-len(noDiff) > room {
			body = noDiff
		}
		room -= len(body) - len(noDiff)
		text.WriteString(folded(group, body))
	}
	if named < len(groups) {
		fmt.Fprintf(text, lastLine, len(groups)-named)
	}
}

// folded escapes the name as HTML, since Markdown has no effect inside a summary.
func folded(group Group, body string) string {
	title := fmt.Sprintf("<code>%s</code> is %s", html.EscapeString(shortened(group.Object.String())), group.Action)
	if n := len(group.Changes); n > 1 {
		title += fmt.Sprintf(" (%d objects)", n)
	}
	return "<details><summary>" + title + "</summary>\n\n" + body + "\n</details>\n"
}

func fenced(changes []Change) string {
	var body strings.Builder
	for _, change := range changes {
		for line := range strings.Lines(unifiedFormat(change)) {
			body.WriteString(printable(strings.TrimSuffix(line, "\n")) + "\n")
		}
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
	text = printable(text)
	if short := fmt.Sprintf("%.*s", maxQuoted, text); short != text {
		return short + "... (cut)"
	}
	return text
}
