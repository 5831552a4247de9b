package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/kustomize/api/filters/patchjson6902"
	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/yamltree"
)

// compilePatch returns a patch for each document in one entry of the settings.
func compilePatch(spec settings.Patch, parser *yamltree.Parser, path *field.Path, report *krm.Report) []*patch {
	var patches []*patch
	for _, document := range parsePatch(spec, parser, path, report) {
		tree, target := document.Tree, spec.Target
		p := &patch{path: path}
		switch {
		case yamltree.IsList(tree) && target != nil:
			p.filterFor = jsonPatch(tree)
		case yamltree.IsMapping(tree) && target != nil:
			p.filterFor = strategicMerge(tree)
		case yamltree.Text(tree, "kind") != "" && yamltree.Text(tree, "metadata", "name") != "":
			p.filterFor, target = strategicMerge(tree), namedBy(krm.FromTree(tree, "").ID)
		case target == nil:
			report.Errorf(path, "nothing says which children to patch; add a target, "+
				"or give a strategic-merge patch a kind and a metadata.name")
			continue
		default:
			report.Errorf(path, "this is neither a strategic-merge patch nor a JSON patch; "+
				"write a mapping or a list of operations")
			continue
		}
		var err error
		if p.patchTarget, err = compileTarget(target); err != nil {
			report.Errorf(path.Child("target"), "%v", err)
			continue
		}
		patches = append(patches, p)
	}
	return patches
}

func parsePatch(
	spec settings.Patch, parser *yamltree.Parser, path *field.Path, report *krm.Report,
) []yamltree.Document {
	if (spec.Patch == "") == (spec.Path == "") {
		report.Errorf(path, "set either patch or path")
		return nil
	}
	text, textPath := []byte(spec.Patch), path.Child("patch")
	if spec.Path != "" {
		var err error
		textPath = path.Child("path")
		if text, err = parser.ReadFile(spec.Path); err != nil {
			report.Errorf(textPath, "%v", err)
			return nil
		}
	}
	if ref.NamesParameter(string(text)) {
		report.Errorf(textPath, "a reference works only in a Secret's data or stringData, "+
			"since its value would be plaintext here; move it to a Secret, and name that Secret in the patch")
	}
	documents, faults := parser.Parse(text)
	for _, fault := range faults {
		report.Errorf(textPath, "%v", fault)
	}
	if len(documents)+len(faults) == 0 {
		report.Errorf(textPath, "the patch is empty; write it, or remove this entry")
	}
	return documents
}

func namedBy(id krm.ID) *settings.Target {
	return &settings.Target{
		Group:     regexp.QuoteMeta(id.Group),
		Kind:      regexp.QuoteMeta(id.Kind),
		Namespace: regexp.QuoteMeta(id.Namespace),
		Name:      regexp.QuoteMeta(id.Name),
	}
}

func jsonPatch(operations *yamltree.Node) func(*krm.Object) kio.Filter {
	// Text that JSON cannot hold, such as .inf, leaves a patch that fails to apply.
	text, _ := json.Marshal(yamltree.ToJSON(operations))
	return func(*krm.Object) kio.Filter { return patchjson6902.Filter{Patch: string(text)} }
}

// strategicMerge leaves out the name and kind in a patch: as in kustomize, they
// only say what the patch is for.
func strategicMerge(tree *yamltree.Node) func(*krm.Object) kio.Filter {
	return func(target *krm.Object) kio.Filter {
		own := yamltree.With(tree, yamltree.NewString(target.APIVersion), "apiVersion")
		own = yamltree.With(own, yamltree.NewString(target.ID.Kind), "kind")
		own = yamltree.With(own, yamltree.NewString(target.ID.Name), "metadata", "name")
		own = yamltree.With(own, nil, "metadata", "namespace")
		return patchstrategicmerge.Filter{Patch: yaml.NewRNode(own).Copy()}
	}
}

// patchTarget says which children a patch is for.
type patchTarget struct {
	selects     func(*krm.Object) bool
	selectsKind func(kind string) bool
	// namePrefix starts the name of every child that it selects.
	namePrefix string
}

func compileTarget(target *settings.Target) (t patchTarget, err error) {
	identity, identityErr := types.NewSelectorRegex(&types.Selector{ResId: resid.ResId{
		Gvk:       resid.Gvk{Group: target.Group, Version: target.Version, Kind: target.Kind},
		Name:      target.Name,
		Namespace: target.Namespace,
	}})
	byLabel, labelErr := labels.Parse(target.LabelSelector)
	byAnnotation, annotationErr := labels.Parse(target.AnnotationSelector)
	if err := errors.Join(identityErr, labelErr, annotationErr); err != nil {
		return t, err
	}
	if name, err := regexp.Compile(target.Name); err == nil {
		t.namePrefix, _ = name.LiteralPrefix()
	}
	kind, err := regexp.Compile("^(?:" + cmp.Or(target.Kind, ".*") + ")$")
	t.selectsKind = kind.MatchString
	t.selects = func(o *krm.Object) bool {
		version := strings.TrimPrefix(o.APIVersion, o.ID.Group+"/")
		return byLabel.Matches(labels.Set(o.Labels)) && byAnnotation.Matches(labels.Set(o.Annotations)) &&
			identity.MatchName(o.ID.Name) && identity.MatchNamespace(o.ID.Namespace) &&
			identity.MatchGvk(resid.Gvk{Group: o.ID.Group, Version: version, Kind: o.ID.Kind})
	}
	return t, err
}
