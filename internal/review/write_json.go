package review

type jsonResult struct {
	Alerts  []jsonAlert  `json:"alerts"`
	Counts  counts       `json:"counts"`
	Changes []jsonChange `json:"changes"`
}

type jsonAlert struct {
	Topic   Topic  `json:"topic"`
	Object  object `json:"object,omitzero"`
	Message string `json:"message"`
}

type jsonChange struct {
	Action Action `json:"action"`
	Object object `json:"object"`
	Parent object `json:"parent,omitzero"`
	Diff   string `json:"diff"`
}

// jsonResultOf gives empty lists, not null, so that a script can always loop over them.
func jsonResultOf(result Result) jsonResult {
	out := jsonResult{Alerts: []jsonAlert{}, Counts: countsOf(result), Changes: []jsonChange{}}
	for _, alert := range result.Alerts {
		out.Alerts = append(out.Alerts, jsonAlert{alert.Topic, objectOf(alert.Object), alert.Message(printable)})
	}
	for _, c := range result.Changes() {
		out.Changes = append(out.Changes, jsonChange{c.Action, objectOf(c.Object), objectOf(c.Parent), unifiedFormat(c)})
	}
	return out
}
