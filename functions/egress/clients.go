package egress

import (
	"cmp"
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

var (
	labelsPath = field.NewPath("metadata", "labels")

	// podTemplatePaths are where workloads, built in or custom, keep their pod template.
	podTemplatePaths = [][]string{{"spec", "template"}, {"spec", "jobTemplate", "spec", "template"}}
)

// workload is a Pod, or an object that makes pods.
type workload struct {
	*krm.Object

	report    *krm.Report
	podLabels map[string]string
	path      *field.Path // of podLabels
}

func asWorkload(o *krm.Object, report *krm.Report) (w workload, ok bool) {
	for _, keys := range podTemplatePaths {
		if template := yamltree.Get(o.Tree(), keys...); template != nil {
			path := field.NewPath(keys[0], keys[1:]...).Child("metadata", "labels")
			return workload{o, report, yamltree.TextMap(template, "metadata", "labels"), path}, true
		}
	}
	return workload{o, report, o.Labels, labelsPath}, o.ID.GroupKind == schema.GroupKind{Kind: "Pod"}
}

// clients are the workloads whose pods are labelled for a gateway, by the gateway's name.
type clients map[string][]workload

func findClients(run *krm.Run) clients {
	found := clients{}
	for _, o := range run.Index.Objects() {
		if o.IsLocalConfig() || !o.MayContain(api.AllowedLabelPrefix) {
			continue
		}
		if w, ok := asWorkload(o, run.Findings.On(o)); ok {
			w.checkMistakenLabel()
			for label, value := range w.podLabels {
				if name, isOurs := strings.CutPrefix(label, api.AllowedLabelPrefix); isOurs && value == "true" {
					found[name] = append(found[name], w)
				}
			}
		}
	}
	return found
}

// checkClients reports those that the gateway would refuse. One with no namespace may yet get an allowed one.
func (g *gateway) checkClients() {
	allowed := g.allowedNamespaces()
	for _, w := range g.clients {
		if namespace := w.ID.Namespace; len(allowed) > 0 && namespace != "" && !slices.Contains(allowed, namespace) {
			w.report.Errorf(w.path.Key(api.AllowedLabelPrefix+g.name),
				"the gateway %s does not admit the namespace %s; add it to the ExternalService's %s, or remove this label",
				g.name, namespace, api.AllowedNamespacesAnnotation)
		}
	}
}

// checkSpelling only advises: a label may well name a gateway that is rendered elsewhere.
func (c clients) checkSpelling(parents []*krm.Object) {
	if len(c) == 0 {
		return
	}
	known, byVariant := map[string]bool{}, map[string]string{}
	for _, o := range parents {
		known[o.ID.Name] = true
		for _, variant := range variantsOf(o.ID.Name) {
			byVariant[variant] = cmp.Or(byVariant[variant], o.ID.Name)
		}
	}
	for name, workloads := range c {
		meant := ""
		for _, variant := range variantsOf(name) {
			meant = cmp.Or(meant, byVariant[variant])
		}
		if known[name] || meant == "" {
			continue
		}
		for _, w := range workloads {
			w.report.Notef(w.path.Key(api.AllowedLabelPrefix+name),
				"the input has no gateway %s; did you mean %s%s?", name, api.AllowedLabelPrefix, meant)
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
func (w workload) checkMistakenLabel() {
	name, path := w.podLabels[mistakenLabel], w.path
	if name == "" {
		name, path = w.Labels[mistakenLabel], labelsPath
	}
	// "true" is the right label for a gateway that is named "gateway".
	if name != "" && name != "true" && name != "false" && !w.IsChild() {
		w.report.Warnf(path.Key(mistakenLabel),
			`no gateway admits this label; label the pods %s%s: "true"`, api.AllowedLabelPrefix, name)
	}
}
