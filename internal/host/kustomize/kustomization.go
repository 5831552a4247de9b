package kustomize

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

// keptLocalConfig stands in for the local-config mark at the end of a build. kustomize would
// drop a parent that has the mark before it is expanded, and any object before a parent follows it.
const (
	keptLocalConfig   = "precast.dev/kept-local-config"
	localConfigKeeper = `apiVersion: builtin
kind: ReplacementTransformer
metadata: {name: precast-local-config}
replacements:
- sourceValue: "false"
  targets:
  - select: {annotationSelector: "` + host.LocalConfigAnnotation + `,` + host.LocalConfigAnnotation + `!=false"}
    fieldPaths:
    - metadata.annotations.[` + host.LocalConfigAnnotation + `]
    - metadata.annotations.[` + keptLocalConfig + `]
    options: {create: true}
`
)

// kustomization prepares for what the kustomization of dir lists, and returns it with what precast adds.
func (f *buildFS) kustomization(dir, path string, text []byte) ([]byte, error) {
	documents, err := f.parse(path, text)
	if err != nil || len(documents) == 0 {
		return text, err
	}
	if err := f.checkInlineAliases(path, documents[0].Tree); err != nil {
		return nil, err
	}
	var k types.Kustomization
	if k.Unmarshal(text) != nil || k.CheckEmpty() != nil {
		return text, nil //nolint:nilerr // kustomize says what is wrong with it
	}
	written := krm.FromTree(documents[0].Tree, f.shown(path))
	if k.OpenAPI != nil {
		f.wants = withOwnSchema
	}
	if k.Vars != nil { //nolint:staticcheck // users still write it
		f.wants = max(f.wants, alone) // kustomize logs their faults at the end of the build
	}
	if dir == f.top && slices.Contains(k.BuildMetadata, types.ManagedByLabelOption) {
		return nil, f.report(path, errors.New("kustomize's library knows no version for managedByLabel, and writes "+
			"a value that a cluster refuses; set app.kubernetes.io/managed-by under labels instead"))
	}
	for _, warning := range *k.CheckDeprecatedFields() {
		message := strings.TrimPrefix(warning, "# Warning: ")
		name, _, _ := strings.Cut(strings.TrimPrefix(message, "'"), "'")
		line, _ := yamltree.Finder{}.Find(written.Tree(), name)
		f.addFinding(krm.Note, written.File, line, message)
	}
	f.expectFiles(dir, k)
	if f.wants > f.has {
		return nil, errRestart
	}
	stamped := f.stampGenerated(&k, written)
	if dir == f.top {
		// Extending this one, rather than wrapping it, keeps the fields that count only at the top.
		k.Transformers = append(k.Transformers, localConfigKeeper)
	} else if !stamped {
		return text, nil
	}
	return yaml.Marshal(k)
}

func (f *buildFS) expectFiles(dir string, k types.Kustomization) {
	k.FixKustomization()
	for _, name := range k.Resources {
		f.resources[repo.Real(repo.Resolve(dir, name))]++
	}
	patches := slices.Concat(k.Transformers, k.Generators)
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // users still write it
		patches = append(patches, string(patch))
	}
	for _, patch := range k.Patches {
		patches = append(patches, patch.Path)
	}
	for _, name := range patches {
		if name != "" && !strings.ContainsAny(name, "{\n") { // some are a document's text, and no path
			f.patches[repo.Real(repo.Resolve(dir, name))]++
		}
	}
	for _, chart := range k.HelmCharts {
		f.exposeChart(dir, *cmp.Or(k.HelmGlobals, new(types.HelmGlobals)), chart)
	}
	for _, entry := range k.Generators {
		f.generating = slices.Compact(append(f.generating, dir))
		documents, _ := new(yamltree.Parser).Parse([]byte(entry)) // a path is a document with no kind
		for _, document := range documents {
			f.exposeChartOf(document.Tree)
		}
	}
}

// exposeChart makes a local chart part of the input, since Helm reads it from the disk itself.
func (f *buildFS) exposeChart(dir string, globals types.HelmGlobals, chart types.HelmChart) {
	if !f.options.EnableHelm {
		return
	}
	home := repo.Resolve(dir, cmp.Or(globals.ChartHome, types.HelmDefaultHome))
	if chart.Version != "" && chart.Repo != "" {
		home = filepath.Join(home, chart.Name+"-"+chart.Version)
	}
	if _, err := repo.Stat(filepath.Join(home, chart.Name)); err != nil && chart.Repo != "" {
		// Helm unpacks a chart in place. Another build would pull it again, or render the half that is there.
		f.wants = max(f.wants, alone)
	}
	f.reader.Looked = append(f.reader.Looked, repo.Under(filepath.Join(home, chart.Name))...)
}

// exposeChartOf takes a plugin's config. Its paths start at whichever kustomization lists it.
func (f *buildFS) exposeChartOf(config *yamltree.Node) {
	if yamltree.Text(config, "kind") != "HelmChartInflationGenerator" {
		return
	}
	var globals types.HelmGlobals
	var chart types.HelmChart
	yamltree.Decode(config, &globals)
	yamltree.Decode(config, &chart)
	for _, dir := range f.generating {
		f.exposeChart(dir, globals, chart)
	}
}

// isBuiltin reports whether a document configures one of kustomize's own plugins.
func isBuiltin(tree *yamltree.Node) bool { return yamltree.Text(tree, "apiVersion") == "builtin" }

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
	written := krm.NewObject(document, file)
	// kustomize hashes the whole of any other kind, so a stamp would change its name.
	hashesAll := needsHash(written) && written.ID.Kind != "ConfigMap" && written.ID.Kind != "Secret"
	if written.ID.Kind == "" || isBuiltin(tree) || hashesAll {
		return []*yamltree.Node{tree}
	}
	return []*yamltree.Node{yamltree.With(tree, yamltree.NewString(""), stampPrefix+f.number(written.Origin))}
}

// stampGenerated has k stamp what its generators and charts make, and reports whether it has any.
func (f *buildFS) stampGenerated(k *types.Kustomization, written *krm.Object) bool {
	before := len(f.origins)
	stamp := func(generator *types.GeneratorArgs, list string, i int) {
		origin := krm.Origin{File: written.File}
		if entries := yamltree.Items(yamltree.Get(written.Tree(), list)); i < len(entries) {
			origin.Written = krm.FromTree(entries[i], written.File)
			origin.Written.ID.Name = generator.Name
		}
		generator.Options = cmp.Or(generator.Options, new(types.GeneratorOptions))
		generator.Options.Annotations = labels.Merge(labels.Set{stampAnnotation: f.number(origin)},
			generator.Options.Annotations)
	}
	for i := range k.ConfigMapGenerator {
		stamp(&k.ConfigMapGenerator[i].GeneratorArgs, "configMapGenerator", i)
	}
	for i := range k.SecretGenerator {
		stamp(&k.SecretGenerator[i].GeneratorArgs, "secretGenerator", i)
	}
	// A component would also stamp the charts of the kustomization that lists it.
	if f.options.EnableHelm && len(k.HelmCharts)+len(k.Generators) > 0 && k.Kind != types.ComponentKind {
		unstamped := &types.TargetSelector{
			Select:     &types.Selector{AnnotationSelector: konfig.HelmGeneratedAnnotation + ",!" + stampAnnotation},
			FieldPaths: []string{"metadata.annotations.[" + stampAnnotation + "]"},
			Options:    &types.FieldOptions{Create: true},
		}
		k.Replacements = append(k.Replacements, types.ReplacementField{Replacement: types.Replacement{
			SourceValue: new(f.number(krm.Origin{File: written.File})), Targets: []*types.TargetSelector{unstamped},
		}})
	}
	return len(f.origins) > before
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
