package review

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Format is a value of --format or --findings.
type Format string

// The formats. Each writer takes some of them.
const (
	Text     Format = "text"
	Summary  Format = "summary"
	Markdown Format = "markdown"
	JSON     Format = "json"
	GitHub   Format = "github"
	Table    Format = "table"
)

// WriteJSON writes a value as every command does. With no indent, that is one line.
func WriteJSON(w io.Writer, value any, indent string) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(value)
}

// WriteFinding writes one finding: as text, or on one line as JSON or for GitHub.
func WriteFinding(w io.Writer, format Format, finding krm.Finding) error {
	text := finding.String()
	switch format {
	case JSON:
		return WriteJSON(w, finding, "")
	case GitHub:
		text = workflowCommand(finding)
	}
	_, err := fmt.Fprintln(w, text)
	return err
}

// GitHub's runner reads a command from each line, and undoes these escapes.
var (
	commandNames   = map[krm.Severity]string{krm.Error: "error", krm.Warning: "warning", krm.Note: "notice"}
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C").Replace
)

// workflowCommand repeats the place in the message, since a job's log shows no more than that.
func workflowCommand(finding krm.Finding) string {
	properties := "title=precast"
	if file := finding.File; file != "" {
		// A pull request knows a file by its path from the top of the repository. After an error, that is empty.
		fromRoot, _ := filepath.Rel(string(repo.Of(filepath.Dir(file), "")), repo.Real(file))
		properties += ",file=" + escapeProperty(krm.Printable(cmp.Or(fromRoot, file)))
	}
	if finding.Line > 0 {
		properties += fmt.Sprintf(",line=%d", finding.Line)
	}
	return "::" + commandNames[finding.Severity] + " " + properties + "::" + escapeMessage(finding.String())
}

// Lists has the columns of each list. A [krm.Row] fills all but the last, which has its object.
var Lists = map[string][]string{
	"parameters": {"PARAMETER", "VERSION", "STORE", "OPTIONS", "READ BY"},
	"secrets":    {"SOURCE", "PARAMETERS", "REGION", "KEY", "USED BY", "SECRET"},
	"settings":   {"SETTING", "VALUE", "SET BY"},
	"onions":     {"ADDRESS", "BACKENDS", "CLIENTS", "SERVED BY"},
	"egress":     {"HOST", "PORTS", "OPEN TO", "LABELLED", "THROUGH"},
}

// Entry is a row of a list, with what every row has.
type Entry struct {
	Environment string `json:"environment"`
	Object      krm.ID `json:"object,omitzero"`
	// Patched says that a patch changes a child in a way that the row may not show.
	Patched bool `json:"patched,omitempty"`

	row krm.Row
}

// List returns the rows that the facts of a side have for one list.
func (s Side) List(name, environment string) []Entry {
	entries := func(facts []krm.Fact) (entries []Entry) {
		patched := slices.ContainsFunc(facts, func(f krm.Fact) bool { return f.Label == isPatched || f.Label == isDeleted })
		for _, fact := range facts {
			if fact.Row == nil {
				continue
			}
			if row := fact.Row(); row.List == name {
				subject := cmp.Or(fact.Object.String(), "(the sealing seed)")
				if patched {
					subject += " (patched)"
				}
				row.Cells = slices.Concat([]string{environment}, row.Cells, []string{subject})
				entries = append(entries, Entry{environment, fact.Object, patched, row})
			}
		}
		return entries
	}
	all := slices.Concat(parallel.Map(append(parallel.Map(s.Families, factsOf), s.Facts), entries)...)
	slices.SortStableFunc(all, func(a, b Entry) int { return slices.Compare(a.row.Cells, b.row.Cells) })
	return slices.CompactFunc(all, func(a, b Entry) bool { return slices.Equal(a.row.Cells, b.row.Cells) })
}

// ListSettings returns the rows of the list of settings.
func ListSettings(cfg *config.Config, environment string) (entries []Entry) {
	for _, s := range cfg.Settings() {
		place := cmp.Or(krm.Position(s.File, s.Line), "the command line")
		cells := []string{environment, s.Name, oneLine(yamltree.FromJSON(s.Value)), place}
		entries = append(entries, Entry{Environment: environment, row: krm.Row{Cells: cells, Fields: s}})
	}
	return entries
}

// WriteList writes the entries of one list, as a table or as JSON.
func WriteList(w io.Writer, format Format, name string, entries []Entry) error {
	if format == JSON {
		return WriteJSON(w, append([]Entry{}, entries...), "  ")
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "ENVIRONMENT\t"+strings.Join(Lists[name], "\t"))
	for _, e := range entries {
		cells := krm.Map(e.row.Cells, func(cell string) string { return krm.Printable(cmp.Or(cell, "-")) })
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// MarshalJSON returns one object, with the entry's fields and then those of its row.
func (e Entry) MarshalJSON() ([]byte, error) {
	type fields Entry
	common, err := json.Marshal(fields(e))
	own, ownErr := json.Marshal(e.row.Fields)
	return slices.Concat(bytes.TrimSuffix(common, []byte("}")), []byte(","), bytes.TrimPrefix(own, []byte("{"))),
		cmp.Or(err, ownErr)
}
