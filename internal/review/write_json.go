package review

import (
	"slices"

	"github.com/precast-krm/precast/internal/krm"
)

// jsonReview has empty lists, not null, so that a script can always loop over them.
type jsonReview struct {
	Errors       []jsonFinding     `json:"errors"`
	Environments []jsonEnvironment `json:"environments,omitempty"`
	Alerts       []jsonAlert       `json:"alerts"`
	Effects      []jsonAlert       `json:"effects"`
	Counts       counts            `json:"counts"`
	Changes      []jsonChange      `json:"changes"`
}

type jsonEnvironment struct {
	Name   string `json:"name"`
	Status Action `json:"status"`
	Counts counts `json:"counts"`
}

type jsonAlert struct {
	Topic        krm.Topic `json:"topic"`
	Object       object    `json:"object,omitzero"`
	Message      string    `json:"message"`
	Environments []string  `json:"environments,omitempty"`
}

type jsonChange struct {
	Action       Action   `json:"action"`
	Object       object   `json:"object"`
	Parent       object   `json:"parent,omitzero"`
	Diff         string   `json:"diff"`
	Environments []string `json:"environments,omitempty"`
}

func (r Review) asJSON() jsonReview {
	all := r.join(exactly)
	out := jsonReview{
		Errors: []jsonFinding{}, Alerts: jsonAlerts(all.alerts), Effects: jsonAlerts(all.effects), Changes: []jsonChange{},
	}
	for _, finding := range r.Errors {
		out.Errors = append(out.Errors, jsonFindingOf(finding))
	}
	var everywhere []Change
	for _, c := range r.Environments {
		everywhere = append(everywhere, c.Changes...)
		if c.Name != "" {
			out.Environments = append(out.Environments, jsonEnvironment{c.Name, c.Status, count(c.Changes)})
		}
	}
	out.Counts = count(everywhere)
	for _, change := range all.changes {
		c := change.item
		item := jsonChange{Action: c.Action, Object: objectOf(c.Object), Diff: c.unified(), Environments: named(change.in)}
		if c.Top != c.Object {
			item.Parent = objectOf(c.Top)
		}
		out.Changes = append(out.Changes, item)
	}
	return out
}

func jsonAlerts(alerts []shared[krm.Alert]) []jsonAlert {
	all := []jsonAlert{}
	for _, a := range alerts {
		all = append(all, jsonAlert{a.item.Topic, objectOf(a.item.Object), a.item.Message.String(), named(a.in)})
	}
	return all
}

func named(environments []string) []string {
	return slices.DeleteFunc(environments, func(name string) bool { return name == "" })
}
