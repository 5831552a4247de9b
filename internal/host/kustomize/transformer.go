package kustomize

import (
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/host/kpt"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

const internalPrefix = "internal.config.kubernetes.io/"

// Transformer is kustomize as the host of a function. It keeps files as kpt does.
type Transformer struct{ kpt.Files }

// Sent reports whether kustomize sent a function these items and config, which may be nil.
func Sent(items []*krm.Object, config *krm.Object) bool {
	hasID := func(o *krm.Object) bool { return o.Annotations["kustomize.config.k8s.io/id"] != "" }
	return slices.ContainsFunc(items, hasID) || isForGenerator(items, config)
}

// isForGenerator is true if the only item is the config. kpt would say which file that is in.
func isForGenerator(items []*krm.Object, config *krm.Object) bool {
	return config != nil && host.IsFunctionConfig(config.Annotations) &&
		len(items) == 1 && items[0].ID == config.ID && kpt.Path(items[0]) == ""
}

// NewTransformer fills in the origins of what kustomize sent. kustomize runs a
// function in the kustomization's folder.
func NewTransformer(items []*krm.Object, config *krm.Object, findings *krm.Findings) Transformer {
	if isForGenerator(items, config) {
		findings.On(config).Errorf(nil,
			"kustomize gives a generator no resources to expand; list this file under transformers:, not generators:")
	}
	files := writtenFiles{byPath: map[string][]*krm.Object{}}
	read := files.under(".")
	trace(items, read)
	for _, o := range items {
		o.Patches = files.patches
	}
	if config != nil {
		trace([]*krm.Object{config}, read)
	}
	return Transformer{kpt.Files{Findings: findings}}
}

// trace finds each object under its oldest identity, in the file that kustomize names, if it names one.
func trace(objects, read []*krm.Object) {
	byFile := map[string][]*krm.Object{"": read}
	for _, o := range read {
		byFile[o.File] = append(byFile[o.File], o)
	}
	namesakes := map[string]krm.Namesakes{}
	for file, objects := range byFile {
		namesakes[file] = krm.NewNamesakes(objects)
	}
	krm.Trace(objects, read, func(o *krm.Object) *krm.Object {
		var origin *resource.Origin
		_ = yaml.Unmarshal([]byte(o.Annotations["config.kubernetes.io/origin"]), &origin) // stays nil if it is none
		o.File = fileOf(origin, ".")
		oldest := o.ID
		oldest.Name = append(history(o, "previousNames"), o.ID.Name)[0]
		oldest.Namespace = append(history(o, "previousNamespaces"), o.ID.Namespace)[0]
		return namesakes[o.File].Only(oldest)
	})
}

// ReadHistory takes from an object's annotations what kustomize has done to it so far.
func ReadHistory(o *krm.Object) {
	o.PendingHash = needsHash(o)
	o.Affixes = o.Annotations[internalPrefix+"prefixes"] + " " + o.Annotations[internalPrefix+"suffixes"]
	for _, name := range history(o, "previousNames") {
		for _, namespace := range append(history(o, "previousNamespaces"), o.ID.Namespace) {
			o.FormerIDs = append(o.FormerIDs, krm.ID{GroupKind: o.ID.GroupKind, Namespace: namespace, Name: name})
		}
	}
}

func needsHash(o *krm.Object) bool {
	return o.Annotations[internalPrefix+"needsHashSuffix"] == "enabled"
}

func history(o *krm.Object, list string) []string {
	return strings.FieldsFunc(o.Annotations[internalPrefix+list], func(r rune) bool { return r == ',' })
}

// writtenFiles is what has been read of a kustomization's files.
type writtenFiles struct {
	// byPath holds the objects at or under each real path.
	byPath  map[string][]*krm.Object
	patches []*krm.Object
}

// under returns the objects in a file, or in all that a kustomization lists.
// What is wrong in these files is for the build to report.
func (w *writtenFiles) under(path string) []*krm.Object {
	if info, err := repo.Stat(path); err != nil {
		return nil
	} else if info.IsDir() {
		return w.under(FileIn(path))
	}
	key, reader := repo.Real(path), krm.Reader{Findings: new(krm.Findings)}
	if _, done := w.byPath[key]; done {
		return w.byPath[key]
	}
	if !IsFile(path) {
		w.byPath[key] = reader.ReadFile(path, krm.SkipOther)
		return w.byPath[key]
	}
	w.byPath[key] = nil // ends a cycle
	text, _ := reader.Parser.ReadFile(path)
	documents, _ := reader.Parser.Parse(text)
	var objects []*krm.Object
	for _, document := range documents {
		w.readPatches(document.Tree, path)
		for _, name := range listed(document.Tree, "resources", "bases", "components", "transformers", "generators") {
			objects = append(objects, w.under(repo.Resolve(filepath.Dir(path), name))...)
		}
	}
	w.byPath[key] = objects
	return objects
}

func (w *writtenFiles) readPatches(kustomization *yamltree.Node, file string) {
	w.patches = append(w.patches, inlinePatches(kustomization, file)...)
	for _, name := range patchesOf(kustomization) {
		path := repo.Resolve(filepath.Dir(file), name)
		text, _ := new(yamltree.Parser).ReadFile(path)
		w.patches = append(w.patches, patchesIn(text, path)...)
	}
}
