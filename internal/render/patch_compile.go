package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/kustomize/api/filters/patchjson6902"
	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/yamltree"
)

// patch is one document of an entry in the settings' patches.
type patch struct {
	config.PatchSource
	// tree is a strategic-merge patch, or the list of a JSON patch.
	tree *yamltree.Node
	used atomic.Bool

	identity              *types.SelectorRegex
	kind                  *regexp.Regexp
	byLabel, byAnnotation labels.Selector
	// namePrefix starts the name of every child that it selects.
	namePrefix string
}

// compilePatches reads and checks the settings' patches.
func compilePatches(cfg *config.Config, findings *krm.Findings) *patchSet {
	set := &patchSet{byPrefix: map[string][]int{}, findings: findings}
	var parser yamltree.Parser
	for i, source := range cfg.PatchSources {
		report := findings.On(source.Layer)
		for _, document := range parsePatch(cfg.Patches[i], &parser, source.Path, report) {
			p := &patch{PatchSource: source, tree: document.Tree}
			if p.compile(cfg.Patches[i].Target, report) {
				set.byPrefix[p.namePrefix] = append(set.byPrefix[p.namePrefix], len(set.patches))
				set.patches = append(set.patches, p)
			}
		}
	}
	return set
}

func parsePatch(
	spec settings.Patch, parser *yamltree.Parser, path *field.Path, report *krm.Report,
) []yamltree.Document {
	if (spec.Patch == "") == (spec.Path == "") {
		report.Errorf(path, "set either patch or path")
		return nil
	}
	text, textPath := []byte(spec.Patch), path.Child("patch")
	var readErr error
	if spec.Path != "" {
		text, readErr = parser.ReadFile(spec.Path)
		textPath = path.Child("path")
	}
	if ref.NamesParameter(string(text)) {
		report.Errorf(textPath, "a reference works only in a Secret's data or stringData, "+
			"since its value would be plaintext here; move it to a Secret, and name that Secret in the patch")
	}
	documents, err := parser.Parse(text)
	if report.Check(textPath, cmp.Or(readErr, err)) && len(documents) == 0 {
		report.Errorf(textPath, "the patch is empty; write it, or remove this entry")
	}
	return documents
}

// compile reports whether the patch can be used. Without a target, it names its child.
func (p *patch) compile(target *settings.Target, report *krm.Report) bool {
	id := krm.FromTree(p.tree, "").ID
	switch {
	case target == nil && (id.Kind == "" || id.Name == ""):
		report.Errorf(p.Path, "nothing says which children to patch; add a target, "+
			"or give a strategic-merge patch a kind and a metadata.name")
		return false
	case target == nil:
		target = &settings.Target{
			Group: regexp.QuoteMeta(id.Group), Kind: regexp.QuoteMeta(id.Kind),
			Namespace: regexp.QuoteMeta(id.Namespace), Name: regexp.QuoteMeta(id.Name),
		}
	case !yamltree.IsNested(p.tree):
		report.Errorf(p.Path, "this is neither a strategic-merge patch nor a JSON patch; "+
			"write a mapping or a list of operations")
		return false
	}
	var identityErr, labelErr, annotationErr error
	p.identity, identityErr = types.NewSelectorRegex(&types.Selector{ResId: resid.ResId{
		Gvk:  resid.Gvk{Group: target.Group, Version: target.Version, Kind: target.Kind},
		Name: target.Name, Namespace: target.Namespace,
	}})
	p.byLabel, labelErr = labels.Parse(target.LabelSelector)
	p.byAnnotation, annotationErr = labels.Parse(target.AnnotationSelector)
	if !report.Check(p.Path.Child("target"), errors.Join(identityErr, labelErr, annotationErr)) {
		return false
	}
	if name, err := regexp.Compile(target.Name); err == nil {
		p.namePrefix, _ = name.LiteralPrefix()
	}
	p.kind = regexp.MustCompile("^(?:" + cmp.Or(target.Kind, ".*") + ")$") // as identity has, without an error
	return true
}

// selects reports whether the patch is for a child, if that goes by name.
func (p *patch) selects(o *krm.Object, name string) bool {
	version := strings.TrimPrefix(o.APIVersion, o.ID.Group+"/")
	return p.byLabel.Matches(labels.Set(o.Labels)) && p.byAnnotation.Matches(labels.Set(o.Annotations)) &&
		p.identity.MatchName(name) && p.identity.MatchNamespace(o.ID.Namespace) &&
		p.identity.MatchGvk(resid.Gvk{Group: o.ID.Group, Version: version, Kind: o.ID.Kind})
}

// filter returns one of its own for each child, as a filter changes the patch that it holds.
func (p *patch) filter(child *krm.Object) kio.Filter {
	if yamltree.IsList(p.tree) {
		// Text that JSON cannot hold, such as .inf, leaves a patch that fails to apply.
		text, _ := json.Marshal(yamltree.ToJSON(p.tree))
		return patchjson6902.Filter{Patch: string(text)}
	}
	// As in kustomize, the name and kind in a patch only say what it is for.
	own := yamltree.With(p.tree, yamltree.NewString(child.APIVersion), "apiVersion")
	own = yamltree.With(own, yamltree.NewString(child.ID.Kind), "kind")
	own = yamltree.With(own, yamltree.NewString(child.ID.Name), "metadata", "name")
	own = yamltree.With(own, nil, "metadata", "namespace")
	return patchstrategicmerge.Filter{Patch: yaml.NewRNode(own).Copy()}
}
