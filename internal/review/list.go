package review

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/yamltree"
)

// ListFormats are the formats of [WriteList].
var ListFormats = []Format{Table, JSON}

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

// WriteList writes the entries of one list.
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
