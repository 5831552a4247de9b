package egress

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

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

// checkNamespaces reports a gateway's clients that it would refuse. One with no namespace may yet get an allowed one.
func (c clients) checkNamespaces(g *gateway, findings *krm.Findings) {
	allowed := g.allowedNamespaces()
	for _, w := range c[g.name] {
		if namespace := w.ID.Namespace; len(allowed) > 0 && namespace != "" && !slices.Contains(allowed, namespace) {
			findings.On(w.Object).Errorf(w.path.Key(api.AllowedLabelPrefix+g.name),
				"the gateway %s does not admit the namespace %s; add it to the ExternalService's %s, or remove this label",
				g.name, namespace, api.AllowedNamespacesAnnotation)
		}
	}
}

// checkSpelling only advises: a label may well name a gateway that is rendered elsewhere.
func (c clients) checkSpelling(parents []*krm.Object, findings *krm.Findings) {
	unknown := maps.Clone(c)
	for _, o := range parents {
		delete(unknown, o.ID.Name)
	}
	byVariant := map[string][]string{}
	for name := range unknown {
		for _, variant := range variantsOf(name) {
			byVariant[variant] = append(byVariant[variant], name)
		}
	}
	for _, o := range parents {
		for _, variant := range variantsOf(o.ID.Name) {
			for _, name := range byVariant[variant] {
				for _, w := range unknown[name] {
					findings.On(w.Object).Notef(w.path.Key(api.AllowedLabelPrefix+name),
						"the input has no gateway %s; did you mean %s%s?", name, api.AllowedLabelPrefix, o.ID.Name)
				}
				delete(unknown, name)
			}
			delete(byVariant, variant)
		}
	}
}

// variantsOf returns a name, and the name without each of its letters. Two names that differ by one slip share
// a variant, so they are found without comparing every label with every gateway.
func variantsOf(name string) []string {
	name = strings.ToLower(name[:min(len(name), maxNameLength+1)])
	variants := []string{name}
	for i := range len(name) {
		variants = append(variants, name[:i]+name[i+1:])
	}
	return variants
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

var (
	labelsPath = field.NewPath("metadata", "labels")

	// podTemplatePaths are where workloads, built in or custom, keep their pod template.
	podTemplatePaths = [][]string{
		{"spec", "template"},
		{"spec", "jobTemplate", "spec", "template"},
	}
)

// workload is a Pod, or an object that makes pods.
type workload struct {
	*krm.Object

	podLabels map[string]string
	path      *field.Path // of podLabels
}

// findWorkloads returns the workloads in the input that may have a gateway's label.
func findWorkloads(index *krm.Index) (workloads []workload) {
	for _, o := range index.Objects() {
		if o.IsLocalConfig() || !o.MayContain(api.AllowedLabelPrefix) {
			continue
		}
		if w, ok := asWorkload(o); ok {
			workloads = append(workloads, w)
		}
	}
	return workloads
}

func asWorkload(o *krm.Object) (w workload, ok bool) {
	for _, keys := range podTemplatePaths {
		if template := yamltree.Get(o.Tree(), keys...); template != nil {
			path := field.NewPath(keys[0], keys[1:]...).Child("metadata", "labels")
			return workload{o, yamltree.TextMap(template, "metadata", "labels"), path}, true
		}
	}
	return workload{o, o.Labels, labelsPath}, o.ID.GroupKind == schema.GroupKind{Kind: "Pod"}
}
