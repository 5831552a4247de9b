package review

import (
	"fmt"
	"io"
	"strings"

	"github.com/precast-krm/precast/internal/krm"
)

// ChangeFormats are the formats of [Changes].
var ChangeFormats = []Format{Text, Summary, Markdown, JSON}

const (
	alertsHeading = "Check before you merge"
	noDifference  = "No difference."
)

// WriteChanges writes how two renders differ.
func WriteChanges(w io.Writer, format Format, result Result) error {
	var text strings.Builder
	switch format {
	case JSON:
		return writeJSON(w, jsonResultOf(result), "  ")
	case Summary:
		writeSummary(&text, result)
	case Markdown:
		writeMarkdown(&text, result)
	default:
		writeUnified(&text, result)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// writeUnified starts with a comment for each alert that the hunks would not show.
func writeUnified(text *strings.Builder, result Result) {
	var unseen []Alert
	for _, alert := range result.Alerts {
		if alert.Unseen {
			unseen = append(unseen, alert)
		}
	}
	for _, line := range alertLines(unseen, printable) {
		fmt.Fprintf(text, "# %s\n", line.text(len(line.objects)))
	}
	for _, change := range result.Changes() {
		text.WriteString(unifiedFormat(change))
	}
}

func unifiedFormat(change Change) string {
	before, after := printable(change.Object.String()), printable(change.Object.String())
	switch change.Action {
	case Added:
		before = "/dev/null"
	case Removed:
		after = "/dev/null"
	}
	return "--- " + before + "\n+++ " + after + "\n" + change.Hunks
}

var signs = map[Action]string{Added: "+", Changed: "~", Removed: "-"}

func writeSummary(text *strings.Builder, result Result) {
	if !result.Differs() {
		fmt.Fprintln(text, noDifference)
		return
	}
	if len(result.Alerts) > 0 {
		fmt.Fprintf(text, "%s:\n", alertsHeading)
		for _, line := range alertLines(result.Alerts, printable) {
			fmt.Fprintf(text, "! %s\n", line.text(len(line.objects)))
		}
		fmt.Fprintln(text)
	}
	fmt.Fprintln(text, countsOf(result))
	for _, group := range result.Groups {
		fmt.Fprintf(text, "%s %s\n", signs[group.Action], printable(group.Object.String()))
		for _, change := range group.Changes {
			if change.Object != group.Object {
				fmt.Fprintf(text, "    %s %s\n", signs[change.Action], printable(change.Object.String()))
			}
		}
	}
}

// alertLine is one message, with all the objects that it is true of.
type alertLine struct {
	topic   Topic
	objects []string
	message string
}

// alertLines joins equal alerts, so that a parameter that many Secrets read takes one line.
func alertLines(alerts []Alert, quote func(string) string) []*alertLine {
	var lines []*alertLine
	byMessage := map[string]*alertLine{}
	for _, alert := range alerts {
		message := alert.Message(quote)
		line := byMessage[message]
		if line == nil {
			line = &alertLine{topic: alert.Topic, message: message}
			byMessage[message], lines = line, append(lines, line)
		}
		if alert.Object != (krm.ID{}) {
			line.objects = append(line.objects, quote(alert.Object.String()))
		}
	}
	return lines
}

// text names at most limit objects.
func (l *alertLine) text(limit int) string {
	switch left := len(l.objects) - limit; {
	case len(l.objects) == 0:
		return strings.ToUpper(l.message[:1]) + l.message[1:] + "."
	case left > 0:
		return fmt.Sprintf("%s and %d more: %s.", strings.Join(l.objects[:limit], ", "), left, l.message)
	}
	return strings.Join(l.objects, ", ") + ": " + l.message + "."
}

type counts struct {
	Added   int `json:"added"`
	Changed int `json:"changed"`
	Removed int `json:"removed"`
}

func countsOf(result Result) counts {
	of := map[Action]int{}
	for _, change := range result.Changes() {
		of[change.Action]++
	}
	return counts{of[Added], of[Changed], of[Removed]}
}

func (c counts) String() string {
	return fmt.Sprintf("Objects: %d added, %d changed, %d removed.", c.Added, c.Changed, c.Removed)
}
