package kustomize

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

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
	if err := f.beforeLoading(k); err != nil {
		return nil, err
	}
	f.noteDeprecated(k, written)
	f.expectFiles(dir, k)
	stamped := f.stampGenerated(&k, written)
	if dir == f.top {
		// Extending this one, rather than wrapping it, keeps the fields that count only at the top.
		k.Transformers = append(k.Transformers, localConfigKeeper)
	} else if !stamped {
		return text, nil
	}
	return yaml.Marshal(k)
}

func (f *buildFS) noteDeprecated(k types.Kustomization, written *krm.Object) {
	for _, warning := range *k.CheckDeprecatedFields() {
		message := strings.TrimPrefix(warning, "# Warning: ")
		name, _, _ := strings.Cut(strings.TrimPrefix(message, "'"), "'")
		line, _ := yamltree.Finder{}.Find(written.Tree(), name)
		f.reader.Findings.Add(krm.Finding{Severity: krm.Note, File: written.File, Line: line, Message: "kustomize: " + message})
	}
}

func (f *buildFS) expectFiles(dir string, k types.Kustomization) {
	k.FixKustomization()
	for _, name := range k.Resources {
		f.resources[repo.Real(repo.Resolve(dir, name))]++
	}
	patches := slices.Concat(k.Transformers, k.Generators)
	for _, patch := range k.PatchesStrategicMerge {
		patches = append(patches, string(patch))
	}
	for _, patch := range k.Patches {
		patches = append(patches, patch.Path)
	}
	// Some entries are a document's text, and no path.
	for _, name := range slices.DeleteFunc(patches, func(name string) bool { return name == "" || isText(name) }) {
		f.patches[repo.Real(repo.Resolve(dir, name))]++
	}
	for _, chart := range k.HelmCharts {
		f.exposeChart(dir, *cmp.Or(k.HelmGlobals, new(types.HelmGlobals)), chart)
	}
	if len(k.Generators) > 0 {
		f.generating = append(f.generating, dir)
	}
	for _, inline := range slices.DeleteFunc(slices.Clone(k.Generators), func(name string) bool { return !isText(name) }) {
		documents, _ := new(yamltree.Parser).Parse([]byte(inline)) // kustomize says what is wrong with it
		for _, document := range documents {
			f.exposeChartOf(document.Tree)
		}
	}
}

func isText(entry string) bool { return strings.ContainsAny(entry, "{\n") }

// exposeChart makes a local chart part of the input, since Helm reads it from the disk itself.
func (f *buildFS) exposeChart(dir string, settings types.HelmGlobals, chart types.HelmChart) {
	home := repo.Resolve(dir, cmp.Or(settings.ChartHome, types.HelmDefaultHome))
	if chart.Version != "" && chart.Repo != "" {
		home = filepath.Join(home, chart.Name+"-"+chart.Version)
	}
	if f.options.EnableHelm {
		f.reader.Looked = append(f.reader.Looked, repo.Under(filepath.Join(home, chart.Name))...)
	}
}

// exposeChartOf takes a plugin's config. Its paths start at whichever kustomization lists it.
func (f *buildFS) exposeChartOf(config *yamltree.Node) {
	if yamltree.Text(config, "kind") != "HelmChartInflationGenerator" {
		return
	}
	var settings types.HelmGlobals
	var chart types.HelmChart
	yamltree.Decode(config, &settings)
	yamltree.Decode(config, &chart)
	for _, dir := range f.generating {
		f.exposeChart(dir, settings, chart)
	}
}

// isBuiltin reports whether a document configures one of kustomize's own plugins.
func isBuiltin(tree *yamltree.Node) bool { return yamltree.Text(tree, "apiVersion") == "builtin" }
