package render

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// patchSet is the patches of one run.
type patchSet struct {
	patches []*patch
	// byPrefix holds the patches' places by what a child's name must start with,
	// so that a child is not compared with the patches for all the others.
	byPrefix map[string][]int
	findings *krm.Findings
}

// candidates returns, in order, the patches that may be for a child with those names.
func (s *patchSet) candidates(names ...string) (places []int) {
	for _, name := range names {
		for length := range len(name) + 1 {
			places = append(places, s.byPrefix[name[:length]]...)
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// Apply returns one family's children patched, less those that a patch deletes.
// Several goroutines may call it at once.
func (s *patchSet) Apply(family krm.Family, protected [][]string) []krm.Child {
	if len(s.patches) == 0 {
		return family.Children
	}
	var patched []krm.Child
	for _, child := range family.Children {
		names := append([]string{child.GetName()}, family.Aliases...)
		for _, i := range s.candidates(names...) {
			if child != nil {
				child = s.applyOne(s.patches[i], child, names, protected)
			}
		}
		if child != nil {
			patched = append(patched, child)
		}
	}
	rollOnPatchedConfig(family.Children, patched)
	return patched
}

// applyOne returns the child as it was if the patch is not for it, or fails.
func (s *patchSet) applyOne(p *patch, child krm.Child, names []string, protected [][]string) krm.Child {
	target := krm.FromChild(child)
	if !slices.ContainsFunc(names, func(name string) bool { return p.selects(target, name) }) {
		return child
	}
	p.used.Store(true)
	report := s.findings.On(p.Layer)
	defer kustomize.ShareSchema()()
	tree := target.Tree()
	yamltree.Walk(tree, quoteString)
	results, err := p.filter(target).Filter([]*yaml.RNode{yaml.NewRNode(tree)})
	if err != nil {
		report.Errorf(p.Path, "cannot be applied to %s: %v", target.ID, err)
		return child
	}
	if len(results) == 0 || results[0].IsNilOrEmpty() {
		return nil
	}
	// Decoding finds a misspelt field here, and not in the cluster.
	patched := reflect.New(reflect.TypeOf(child).Elem()).Interface().(krm.Child)
	for _, problem := range yamltree.Decode(results[0].YNode(), patched) {
		report.Errorf(p.Path, "in %s, it sets %s: %s", target.ID, problem.Path, problem.Message)
	}
	if changed := changedProtectedField(target, krm.FromChild(patched), protected); changed != "" && !report.Failed() {
		report.Errorf(p.Path, "in %s, it changes %s, which a patch must leave alone; "+
			"change the parent or the settings instead", target.ID, changed)
	}
	if report.Failed() {
		return child
	}
	return patched
}

// quoteString keeps a patch's "off" from becoming a boolean, as a merged value takes on the style of the old one.
func quoteString(n *yamltree.Node) {
	if n.Tag == yaml.NodeTagString {
		n.Style = yaml.DoubleQuotedStyle
	}
}

// ReportUnused reports the patches that no call of Apply had a child for. A child
// in the input counts too, as an earlier render may have left its parent out.
func (s *patchSet) ReportUnused(input []*krm.Object, kinds krm.Kinds) {
	if len(s.patches) == 0 || s.findings.Failed() {
		return // a parent with an error has no children to match
	}
	for _, o := range input {
		for _, i := range s.candidates(o.ID.Name) {
			if o.IsChild() && s.patches[i].selects(o, o.ID.Name) {
				s.patches[i].used.Store(true)
			}
		}
	}
	for _, p := range s.patches {
		report := s.findings.On(p.Layer)
		yieldsItsKind := func(parent krm.Kind) bool { return slices.ContainsFunc(parent.Children, p.kind.MatchString) }
		switch {
		case p.used.Load():
		case slices.ContainsFunc(kinds, yieldsItsKind):
			report.Notef(p.Path, "this patch matches no child here; unless it is for other apps, correct its target")
		default:
			report.Errorf(p.Path, "precast makes no object of this patch's kind, and patches nothing else; "+
				"correct the kind, or move the patch to a kustomization")
		}
	}
}

// protectedFields are a child's identity, mark and selector.
var protectedFields = [][]string{
	{"apiVersion"},
	{"kind"},
	{"metadata", "name"},
	{"metadata", "namespace"},
	{"metadata", "labels", api.ManagedByLabel},
	{"spec", "selector"},
	{"spec", "podSelector"},
}

// changedProtectedField names the first field that differs but must not, or "".
// more are the fields that the parent's kind protects.
func changedProtectedField(before, after *krm.Object, more [][]string) string {
	old, patched := before.Tree(), after.Tree()
	fields := slices.Concat(protectedFields, more)
	for _, key := range slices.Sorted(maps.Keys(before.Annotations)) {
		if strings.HasPrefix(key, "precast.dev/") {
			fields = append(fields, []string{"metadata", "annotations", key})
		}
	}
	for key := range yamltree.Pairs(yamltree.Get(old, "spec", "selector", "matchLabels")) {
		fields = append(fields, []string{"spec", "template", "metadata", "labels", key.Value})
	}
	for _, keys := range fields {
		if !reflect.DeepEqual(yamltree.Get(old, keys...), yamltree.Get(patched, keys...)) {
			return strings.Join(keys, ".")
		}
	}
	return ""
}

// rollOnPatchedConfig makes a family's pods roll when a patch changes its
// ConfigMap. The hash that the function put on them is of the unpatched one.
func rollOnPatchedConfig(before, after []krm.Child) {
	hash := configHash(after)
	if hash == configHash(before) {
		return
	}
	for _, child := range after {
		if deployment, ok := child.(*appsv1.Deployment); ok {
			pods := &deployment.Spec.Template
			pods.Annotations = labels.Merge(labels.Set{api.PatchedConfigAnnotation: hash}, pods.Annotations)
		}
	}
}

func configHash(children []krm.Child) string {
	hash := sha256.New()
	for _, child := range children {
		if configMap, ok := child.(*corev1.ConfigMap); ok {
			fmt.Fprintf(hash, "%q", configMap.Data) // fmt sorts a map's keys
		}
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}
