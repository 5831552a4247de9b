package kustomize

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

// referencesFile exists only in a buildFS.
const referencesFile = ".precast-name-references.json"

var errReported = errors.New("see the findings")

// buildFS is the disk as kustomize sees it during one build. Manifests obey
// precast's encodings and limits, symlinks stay in the repository, and the top
// kustomization is extended for our kinds. Extending that one, rather than
// wrapping it, keeps the fields that count only at the top.
type buildFS struct {
	filesys.FileSystem
	reader *krm.Reader
	kinds  krm.Kinds
	root   repo.Root
	// dir is the top kustomization's folder as the user named it, and top its real path.
	dir, top string

	// topFile is the real path of the top kustomization, until that has been read.
	topFile string
	// resources and patches count, by real path, the reads of manifests that are yet
	// to come. Any other read may be a generator's, whose bytes must not change.
	resources, patches map[string]int
	// stamped holds the resources as they were written, by the number in their stamps.
	stamped []*krm.Object
	// writtenPatches holds the patches as they were written.
	writtenPatches []*krm.Object
	// referrers are the kinds whose references kustomize must follow. That takes it
	// as long as all the rest, so there are none until a kustomization may rename.
	referrers krm.Kinds
	// keepOrigins is set if the user asked for origin annotations too.
	keepOrigins bool
	helm        bool
	// reported is set once a finding explains why the build fails.
	reported bool
}

func newBuildFS(dir string, root repo.Root, kinds krm.Kinds, reader *krm.Reader) *buildFS {
	return &buildFS{
		FileSystem: filesys.MakeFsOnDisk(), reader: reader, kinds: kinds, root: root,
		dir: dir, top: repo.Real(dir), topFile: repo.Real(FileIn(dir)),
		resources: map[string]int{}, patches: map[string]int{},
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
	return f.FileSystem.CleanedAbs(repo.Real(path))
}

// confine lets paths outside the root be: kustomize has its own rules for
// those, and puts its clones and Helm's files there.
func (f *buildFS) confine(path string) error {
	f.reader.Looked = append(f.reader.Looked, path)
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
		return nameReferences(f.referrers) // kustomize has read every base by now
	}
	if err := f.confine(path); err != nil {
		return nil, err
	}
	text, err := f.reader.Parser.ReadFile(path)
	if err != nil {
		return nil, err
	}
	switch realPath := repo.Real(path); {
	case realPath == f.topFile:
		f.topFile = ""
		return f.topKustomization(path, text)
	case f.resources[realPath] > 0:
		f.resources[realPath]--
		return f.manifest(path, text, true)
	case f.patches[realPath] > 0:
		f.patches[realPath]--
		return f.manifest(path, text, false)
	case IsFile(path):
		_, err = f.kustomization(filepath.Dir(path), path, text)
		return text, err
	}
	return text, f.checkAliases(path, text)
}

func (f *buildFS) parse(path string, text []byte) (documents []yamltree.Document, err error) {
	documents, faults := f.reader.Parser.Parse(text)
	for _, fault := range faults {
		err = f.report(path, fault)
	}
	for _, document := range documents {
		if IsFile(path) || isBuiltin(document.Tree) {
			err = cmp.Or(err, f.checkInlineAliases(path, document.Tree))
		}
	}
	return documents, err
}

// manifest returns a file in the one form of which kustomize reads every document.
func (f *buildFS) manifest(path string, text []byte, isResource bool) (stream []byte, err error) {
	documents, err := f.parse(path, text)
	if err != nil {
		// Going on without the file lets the build find faults in the others.
		return nil, nil //nolint:nilerr // f.reported fails the build
	}
	if len(documents) == 0 {
		return text, nil
	}
	for _, document := range documents {
		trees := []*yamltree.Node{document.Tree}
		if isResource {
			trees = f.stamp(document.Tree, f.shown(path))
		} else {
			f.writtenPatches = append(f.writtenPatches, krm.FromTree(document.Tree, f.shown(path)))
		}
		for _, tree := range trees {
			text, treeErr := yamltree.Marshal(yamltree.InBlockStyle(tree))
			stream, err = append(append(stream, "---\n"...), text...), cmp.Or(err, treeErr)
		}
	}
	return stream, err
}

// shown returns a path by way of the folder that the user named.
func (f *buildFS) shown(path string) string {
	inTop, _ := filepath.Rel(f.top, path) // both are absolute
	return filepath.Join(f.dir, inTop)
}

// kustomization returns the tree of dir's kustomization, or nil if that is
// empty, and notes the manifests that it lists.
func (f *buildFS) kustomization(dir, path string, text []byte) (*yamltree.Node, error) {
	documents, err := f.parse(path, text)
	if err != nil || len(documents) == 0 {
		return nil, err
	}
	tree := documents[0].Tree
	if mayRename(tree) {
		f.referrers = f.kinds
	}
	if f.helm {
		home := cmp.Or(yamltree.Text(tree, "helmGlobals", "chartHome"), types.HelmDefaultHome)
		f.reader.Looked = append(f.reader.Looked, repo.Under(repo.Resolve(dir, home))...)
	}
	for _, name := range listed(tree, "resources", "bases") {
		f.resources[repo.Real(repo.Resolve(dir, name))]++
	}
	for _, name := range patchesOf(tree) {
		f.patches[repo.Real(repo.Resolve(dir, name))]++
	}
	f.writtenPatches = append(f.writtenPatches, inlinePatches(tree, f.shown(path))...)
	return tree, nil
}

func (f *buildFS) topKustomization(path string, text []byte) ([]byte, error) {
	tree, err := f.kustomization(f.top, path, text)
	if !yamltree.IsMapping(tree) {
		return text, err
	}
	f.keepOrigins = slices.Contains(listed(tree, "buildMetadata"), types.OriginAnnotations)
	tree = withListed(tree, "buildMetadata", types.OriginAnnotations)
	tree = withListed(tree, "configurations", referencesFile)
	tree = withListed(tree, "transformers", localParentKeeper(f.kinds))
	return yamltree.Marshal(tree)
}
