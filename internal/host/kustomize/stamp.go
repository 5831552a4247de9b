package kustomize

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Stamps say where each result of a build came from. kustomize's own origins would
// too, but it rewrites those on every object after every patch.
const (
	// stampPrefix starts a top-level key of a written object. Unlike an annotation, no patch to the metadata
	// removes it and no replacement copies it. Its number is in the key, so a merge gives two, not a wrong one.
	stampPrefix = "precast.dev/source-"
	// stampAnnotation holds the number for an object that the build generates.
	stampAnnotation = "precast.dev/source"
)

func (f *buildFS) number(origin krm.Origin) string {
	f.origins = append(f.origins, origin)
	return strconv.Itoa(len(f.origins) - 1)
}

// stamp returns the objects of a document, each with a stamp if it can take one.
func (f *buildFS) stamp(document yamltree.Document, file string) (stamped []*yamltree.Node) {
	tree := document.Tree
	if items, isList := krm.ListItems(tree); isList {
		for _, item := range items {
			stamped = append(stamped, f.stamp(yamltree.Document{Tree: item}, file)...)
		}
		return stamped
	}
	if yamltree.Text(tree, "kind") == "" || isBuiltin(tree) {
		return []*yamltree.Node{tree}
	}
	written := krm.NewObject(document, file)
	// kustomize hashes the whole of any other kind, so a stamp would change its name.
	if needsHash(written) && written.ID.Kind != "ConfigMap" && written.ID.Kind != "Secret" {
		return []*yamltree.Node{tree}
	}
	return []*yamltree.Node{yamltree.With(tree, yamltree.NewString(""), stampPrefix+f.number(written.Origin))}
}

// stampGenerated has k stamp what its generators and charts make, and reports whether it has any.
func (f *buildFS) stampGenerated(k *types.Kustomization, written *krm.Object) bool {
	before := len(f.origins)
	stamp := func(generator *types.GeneratorArgs, list string, i int) {
		origin := krm.Origin{File: written.File}
		if entries := yamltree.Get(written.Tree(), list); yamltree.IsList(entries) && i < len(entries.Content) {
			origin.Written = krm.FromTree(entries.Content[i], written.File)
			origin.Written.ID.Name = generator.Name
		}
		generator.Options = cmp.Or(generator.Options, new(types.GeneratorOptions))
		annotations := map[string]string{stampAnnotation: f.number(origin)}
		maps.Copy(annotations, generator.Options.Annotations)
		generator.Options.Annotations = annotations
	}
	for i := range k.ConfigMapGenerator {
		stamp(&k.ConfigMapGenerator[i].GeneratorArgs, "configMapGenerator", i)
	}
	for i := range k.SecretGenerator {
		stamp(&k.SecretGenerator[i].GeneratorArgs, "secretGenerator", i)
	}
	// A component would also stamp the charts of the kustomization that lists it.
	if f.options.EnableHelm && len(k.HelmCharts)+len(k.Generators) > 0 && k.Kind != types.ComponentKind {
		k.Replacements = append(k.Replacements, chartStamper(f.number(krm.Origin{File: written.File})))
	}
	return len(f.origins) > before
}

func chartStamper(number string) types.ReplacementField {
	unstamped := &types.TargetSelector{
		Select:     &types.Selector{AnnotationSelector: konfig.HelmGeneratedAnnotation + ",!" + stampAnnotation},
		FieldPaths: []string{"metadata.annotations.[" + stampAnnotation + "]"},
		Options:    &types.FieldOptions{Create: true},
	}
	replacement := types.Replacement{SourceValue: &number, Targets: []*types.TargetSelector{unstamped}}
	return types.ReplacementField{Replacement: replacement}
}

// unstamp takes a resource's stamps off, and returns its origin, which is empty unless they agree.
func (f *buildFS) unstamp(res *resource.Resource) krm.Origin {
	var numbers []string
	for key := range yamltree.TextMap(res.YNode()) {
		if number, isStamp := strings.CutPrefix(key, stampPrefix); isStamp {
			numbers = append(numbers, number)
			res.SetYNode(yamltree.With(res.YNode(), nil, key))
		}
	}
	if number := takeAnnotation(res, stampAnnotation); number != "" {
		numbers = append(numbers, number)
	}
	i, err := strconv.ParseUint(strings.Join(numbers, " "), 10, 31)
	if err != nil || int(i) >= len(f.origins) {
		return krm.Origin{}
	}
	return f.origins[i]
}

// takeAnnotation removes an annotation, and returns its value.
func takeAnnotation(res *resource.Resource, key string) string {
	value := yamltree.Get(res.YNode(), "metadata", "annotations", key)
	if value == nil {
		return ""
	}
	res.SetYNode(yamltree.With(res.YNode(), nil, "metadata", "annotations", key))
	return value.Value
}
