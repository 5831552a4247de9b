package review

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/precast-krm/precast/internal/inventory"
	"github.com/precast-krm/precast/internal/krm"
)

// ListFormats are the formats of [List.Write].
var ListFormats = []Format{Table, JSON}

// List is one thing that `precast list` can list.
type List struct {
	heading []string
	entries func(inventory.Facts) []entry
}

// Lists has each list by its name.
var Lists = map[string]List{
	"parameters": {[]string{"PARAMETER", "VERSION", "STORE", "OPTIONS", "READ BY"}, parameterEntries},
	"onions":     {[]string{"ADDRESS", "BACKENDS", "CLIENTS", "SERVED BY"}, onionEntries},
	"egress":     {[]string{"HOST", "PORTS", "OPEN TO", "LABELLED", "THROUGH"}, egressEntries},
}

// entry is a row of a table, or an item in JSON with the fields of the one fact that is set.
type entry struct {
	Object object `json:"object,omitzero"`
	*inventory.Parameter
	*inventory.Onion
	*inventory.Gateway
	*inventory.Proxy

	cells []string
}

// Write lists the facts of the families, and those of the run itself.
func (l List) Write(w io.Writer, format Format, families []krm.Family, ofRun inventory.Facts) error {
	all := []entry{}
	add := func(facts inventory.Facts, id krm.ID) {
		for _, e := range l.entries(facts) {
			e.Object, e.cells = objectOf(id), append(e.cells, cmp.Or(id.String(), "(the sealing seed)"))
			all = append(all, e)
		}
	}
	add(ofRun, krm.ID{})
	for _, family := range families {
		add(family.Facts, family.Parent.ID)
	}
	slices.SortStableFunc(all, func(a, b entry) int { return slices.Compare(a.cells, b.cells) })
	all = slices.CompactFunc(all, func(a, b entry) bool { return slices.Equal(a.cells, b.cells) })
	if format == JSON {
		return writeJSON(w, all, "  ")
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, strings.Join(l.heading, "\t"))
	for _, e := range all {
		for i, cell := range e.cells {
			e.cells[i] = printable(cmp.Or(cell, "-"))
		}
		fmt.Fprintln(table, strings.Join(e.cells, "\t"))
	}
	return table.Flush()
}

func parameterEntries(facts inventory.Facts) []entry {
	var entries []entry
	for _, p := range facts.Parameters {
		name, version := p.Name, cmp.Or(p.Version, "newest")
		if p.Directory {
			name = strings.TrimSuffix(name, "/") + "/*"
		}
		if p.Members != nil {
			version = fmt.Sprintf("%d locked", len(p.Members))
		}
		entries = append(entries, entry{Parameter: &p, cells: []string{name, version, p.Store, optionsOf(p)}})
	}
	return entries
}

func optionsOf(p inventory.Parameter) string {
	options := []string{"region=" + p.Region, "role=" + p.Role, "profile=" + p.Profile}
	options = slices.DeleteFunc(options, func(option string) bool { return strings.Index(option, "=") == len(option)-1 })
	if p.Plain {
		options = append(options, "in the clear")
	}
	return inventory.Join(options)
}

func onionEntries(facts inventory.Facts) []entry {
	if proxy := facts.Proxy; proxy != nil {
		return []entry{{Proxy: proxy, cells: []string{"(a proxy on " + inventory.Join(proxy.Listeners) + ")", "", ""}}}
	}
	onion := facts.Onion
	if onion == nil {
		return nil
	}
	backends, clients := inventory.Join(onion.Backends), inventory.Join(onion.Clients)
	if len(onion.Instances) > 0 {
		backends += fmt.Sprintf(" (on %d instances)", len(onion.Instances))
	}
	if onion.Public {
		clients = "(public)"
	}
	return []entry{{Onion: onion, cells: []string{cmp.Or(onion.Address, "(not pinned)"), backends, clients}}}
}

func egressEntries(facts inventory.Facts) []entry {
	if proxy := facts.Proxy; proxy != nil {
		return []entry{{Proxy: proxy, cells: []string{"(any, over Tor)", inventory.Join(proxy.Listeners), "", ""}}}
	}
	gateway := facts.Gateway
	if gateway == nil {
		return nil
	}
	host, namespaces := gateway.Host, cmp.Or(inventory.Join(gateway.Namespaces), "(all namespaces)")
	if len(gateway.Addresses) > 0 {
		host += " (at " + inventory.Join(gateway.Addresses) + ")"
	}
	cells := []string{host, inventory.Join(gateway.Ports), namespaces, inventory.Join(gateway.Workloads)}
	return []entry{{Gateway: gateway, cells: cells}}
}
