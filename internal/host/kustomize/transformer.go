package kustomize

import (
	"cmp"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/internal/host"
	"github.com/precast-krm/precast/internal/host/kpt"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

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

// Trace fills in the origins of what kustomize sent. kustomize runs a function in the kustomization's folder.
func Trace(items []*krm.Object, config *krm.Object, findings *krm.Findings) {
	if isForGenerator(items, config) {
		findings.On(config).Errorf(nil,
			"kustomize gives a generator no resources to expand; list this file under transformers:, not generators:")
	}
	files := writtenFiles{findings: findings, seen: map[string]bool{}, byFile: map[string]krm.ByName{}}
	files.read(".", true)
	files.byFile[""] = krm.NewByName(files.objects)
	for _, o := range items {
		trace(o, files.byFile)
	}
	if config != nil {
		trace(config, files.byFile)
	}
}

// trace finds an object under its oldest identity, in the file that kustomize names, if it names one.
func trace(o *krm.Object, byFile map[string]krm.ByName) {
	var origin resource.Origin
	_ = yaml.Unmarshal([]byte(o.Annotations["config.kubernetes.io/origin"]), &origin) // stays empty if it is none
	o.File = ""
	if origin.Repo == "" {
		o.File = cmp.Or(origin.Path, origin.ConfiguredIn)
	}
	oldest := o.ID
	oldest.Name = append(history(o, "previousNames"), o.ID.Name)[0]
	oldest.Namespace = append(history(o, "previousNamespaces"), o.ID.Namespace)[0]
	o.Written = byFile[o.File].Only(oldest)
	if o.Written != nil {
		o.File = o.Written.File
	}
}

// writtenFiles reads the files of a kustomization, as the build has. What is
// wrong in them is for the build to report, but for what the build has hidden.
type writtenFiles struct {
	findings *krm.Findings
	seen     map[string]bool
	objects  []*krm.Object
	byFile   map[string]krm.ByName
}

// read takes a file or a kustomization's folder. isListed says that it holds objects, and not patches or data.
func (w *writtenFiles) read(path string, isListed bool) {
	info, err := repo.Stat(path)
	if err != nil || w.seen[repo.Real(path)] || !isListed && !info.Mode().IsRegular() {
		return
	}
	w.seen[repo.Real(path)] = true
	if info.IsDir() {
		w.readKustomization(FileIn(path))
		return
	}
	text := w.readText(path)
	if isListed {
		reader := krm.Reader{Findings: new(krm.Findings)}
		objects := reader.Parse(text, path, krm.SkipOther)
		w.objects, w.byFile[path] = append(w.objects, objects...), krm.NewByName(objects)
	}
}

func (w *writtenFiles) readText(path string) []byte {
	text, _ := new(yamltree.Parser).ReadFile(path)
	krm.RefuseBlankClients(text, path, w.findings)
	return text
}

func (w *writtenFiles) readKustomization(path string) {
	text, dir := w.readText(path), filepath.Dir(path)
	var k types.Kustomization
	_ = k.Unmarshal(text) // it stays empty
	k.FixKustomization()
	first := len(w.objects)
	for _, name := range slices.Concat(k.Resources, k.Components, k.Transformers, k.Generators) {
		w.read(repo.Resolve(dir, name), true)
	}
	// Any string in it, or in a plugin's config, may name a patch.
	readNamed := func(_ *field.Path, name string) { w.read(repo.Resolve(dir, name), false) }
	documents, _ := new(yamltree.Parser).Parse(text)
	for _, document := range documents {
		yamltree.Scalars(document.Tree, nil, readNamed)
	}
	for _, o := range w.objects[first:] {
		if o.APIVersion == "builtin" {
			yamltree.Scalars(o.Tree(), nil, readNamed)
		}
	}
}
