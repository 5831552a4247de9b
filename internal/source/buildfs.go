package source

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

// referencesFile exists only in a buildFS.
const referencesFile = ".precast-name-references.json"

var errReported = errors.New("see the findings")

// buildFS is the disk as kustomize sees it during one build. Manifests obey
// precast's encodings and limits, symlinks stay in the repository, and the top
// kustomization also teaches kustomize the name fields of our kinds. Extending
// that one, rather than wrapping it, keeps the fields that count only at the top.
type buildFS struct {
	filesys.FileSystem
	reader *Reader
	root   repo.Root
	top    string

	// manifests are the files listed as resources so far. Any other file may be
	// a generator's, whose bytes must not change.
	manifests map[string]bool
	// keepOrigins is set if the user asked for origin annotations too.
	keepOrigins bool
	// reported is set once a finding explains why the build fails.
	reported bool
}

func newBuildFS(reader *Reader, dir string) *buildFS {
	return &buildFS{
		FileSystem: filesys.MakeFsOnDisk(),
		reader:     reader,
		root:       repo.Of(dir),
		top:        repo.Real(dir),
		manifests:  map[string]bool{},
	}
}

// CleanedAbs is where kustomize follows symlinks.
func (f *buildFS) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if path == filepath.Join(f.top, referencesFile) {
		return filesys.ConfirmedDir(f.top), referencesFile, nil
	}
	if err := f.confine(path); err != nil {
		return "", "", err
	}
	return f.FileSystem.CleanedAbs(path)
}

// confine lets paths outside the root be: kustomize has its own rules for
// those, and puts its clones and Helm's files there.
func (f *buildFS) confine(path string) error {
	if !f.root.Contains(path) {
		return nil
	}
	if err := f.root.Check(path); err != nil {
		return f.report(path, err)
	}
	return nil
}

func (f *buildFS) report(path string, err error) error {
	f.reported = true
	f.reader.Findings.AddFileError(repo.Display(path), err)
	return errReported
}

func (f *buildFS) ReadFile(path string) ([]byte, error) {
	if path == filepath.Join(f.top, referencesFile) {
		return nameReferences(f.reader.Functions)
	}
	if err := f.confine(path); err != nil {
		return nil, err
	}
	text, err := f.reader.parser.ReadFile(path)
	if err != nil || !isKustomization(path) && !f.manifests[path] {
		return text, err
	}
	documents, faults := f.reader.parser.Parse(text)
	for _, fault := range faults {
		err = f.report(path, fault)
	}
	if isKustomization(path) && len(documents) == 1 {
		return f.kustomization(filepath.Dir(path), documents[0].Tree)
	}
	if err != nil {
		// Going on without the file lets the build find faults in the others.
		return nil, nil //nolint:nilerr // f.reported fails the build
	}
	return plainStream(documents)
}

func (f *buildFS) kustomization(dir string, tree *yamltree.Node) ([]byte, error) {
	for _, name := range listed(tree, "resources") {
		f.manifests[repo.Real(filepath.Join(dir, name))] = true
	}
	if dir == f.top {
		f.keepOrigins = slices.Contains(listed(tree, "buildMetadata"), types.OriginAnnotations)
		tree = withListed(tree, "buildMetadata", types.OriginAnnotations)
		tree = withListed(tree, "configurations", referencesFile)
	}
	return yamltree.Marshal(tree)
}

func plainStream(documents []yamltree.Document) ([]byte, error) {
	var stream []byte
	for _, document := range documents {
		text, err := krm.NewObject(document, "").YAML()
		if err != nil {
			return nil, err
		}
		stream = append(append(stream, "---\n"...), text...)
	}
	return stream, nil
}

// listed returns the strings in one of a kustomization's lists.
func listed(kustomization *yamltree.Node, key string) []string {
	var names []string
	yamltree.Decode(yamltree.Get(kustomization, key), &names)
	return names
}

func withListed(kustomization *yamltree.Node, key, name string) *yamltree.Node {
	items := []*yamltree.Node{yamltree.NewString(name)}
	if list := yamltree.Get(kustomization, key); yamltree.IsList(list) {
		items = slices.Concat(list.Content, items)
	} else if !yamltree.IsNull(list) {
		return kustomization // kustomize will say what is wrong with it
	}
	return yamltree.With(kustomization, yamltree.NewList(items...), key)
}

// nameReferences returns the functions' references as a kustomize configuration.
func nameReferences(functions []krm.Function) ([]byte, error) {
	type backReferences struct {
		resid.Gvk
		FieldSpecs []types.FieldSpec `json:"fieldSpecs"`
	}
	var configuration struct {
		NameReference []backReferences `json:"nameReference"`
	}
	for _, f := range functions {
		for _, reference := range f.References {
			configuration.NameReference = append(configuration.NameReference, backReferences{
				Gvk:        resid.Gvk{Group: reference.Group, Version: versionOf(reference), Kind: reference.Kind},
				FieldSpecs: []types.FieldSpec{{Gvk: resid.Gvk{Group: f.Parent.Group, Kind: f.Parent.Kind}, Path: reference.Path}},
			})
		}
	}
	return json.Marshal(configuration)
}

// versionOf narrows a kind of the core group, as kustomize takes no group for any group.
func versionOf(reference krm.Reference) string {
	if reference.Group == "" {
		return "v1"
	}
	return ""
}
