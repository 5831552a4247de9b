package egress

import (
	"slices"
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// mistakenLabel is in egress-operator's README, with a gateway's name as its
// value. No policy has ever matched that.
const mistakenLabel = api.AllowedLabelPrefix + "gateway"

// clients are the workloads whose pods are labelled for a gateway, by the gateway's name.
type clients map[string][]workload

// maxTypos is how many wrong letters a name may have and still be taken for a slip.
const maxTypos = 2

// checkClients reports workloads whose labels will not let them use a gateway, and returns the labelled ones.
func checkClients(run *krm.Run, parents []*krm.Object, expansions []expansion) clients {
	workloads := findWorkloads(run.Index)
	for _, w := range workloads {
		w.checkMistakenLabel(run.Findings)
	}
	labelled := groupByGateway(workloads)
	labelled.checkSpelling(parents, run.Findings)
	for _, e := range expansions {
		if e.gateway != nil {
			labelled.checkNamespaces(e.gateway, run.Findings)
		}
	}
	return labelled
}

func groupByGateway(workloads []workload) clients {
	grouped := clients{}
	for _, w := range workloads {
		for label, value := range w.podLabels {
			if name, isOurs := strings.CutPrefix(label, api.AllowedLabelPrefix); isOurs && value == "true" {
				grouped[name] = append(grouped[name], w)
			}
		}
	}
	return grouped
}

// checkNamespaces warns of a gateway's clients that it would refuse. One with no namespace may yet get an allowed one.
func (c clients) checkNamespaces(g *gateway, findings *krm.Findings) {
	allowed := g.allowedNamespaces()
	for _, w := range c[g.name] {
		if namespace := w.ID.Namespace; len(allowed) > 0 && namespace != "" && !slices.Contains(allowed, namespace) {
			findings.On(w.Object).Warnf(w.path.Key(api.AllowedLabelPrefix+g.name),
				"the gateway %s does not admit the namespace %s; add it to the ExternalService's %s, or remove this label",
				g.name, namespace, api.AllowedNamespacesAnnotation)
		}
	}
}

// checkSpelling only advises: a label may well name a gateway that is rendered elsewhere.
func (c clients) checkSpelling(parents []*krm.Object, findings *krm.Findings) {
	for name, workloads := range c {
		meant, distance := nearestName(name, parents)
		if meant == name || distance > maxTypos {
			continue
		}
		for _, w := range workloads {
			findings.On(w.Object).Notef(w.path.Key(api.AllowedLabelPrefix+name),
				"the input has no gateway %s; did you mean %s%s?", name, api.AllowedLabelPrefix, meant)
		}
	}
}

func nearestName(name string, parents []*krm.Object) (nearest string, distance int) {
	if slices.ContainsFunc(parents, func(o *krm.Object) bool { return o.ID.Name == name }) {
		return name, 0
	}
	distance = maxTypos + 1
	for _, o := range parents {
		if d := yamltree.Distance(name, o.ID.Name); d < distance {
			nearest, distance = o.ID.Name, d
		}
	}
	return nearest, distance
}

// checkMistakenLabel looks in a workload's pod template, then in its own labels.
func (w workload) checkMistakenLabel(findings *krm.Findings) {
	name, path := w.podLabels[mistakenLabel], w.path
	if name == "" {
		name, path = w.Labels[mistakenLabel], labelsPath
	}
	// "true" is the right label for a gateway that is named "gateway".
	if name != "" && name != "true" && name != "false" && !w.IsChild() {
		findings.On(w.Object).Warnf(path.Key(mistakenLabel),
			`no gateway admits this label; label the pods %s%s: "true"`, api.AllowedLabelPrefix, name)
	}
}
