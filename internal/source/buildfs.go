package source

import (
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
	reader *Reader
	root   repo.Root
	top    string

	// topFile is the real path of the top kustomization, until that has been read.
	topFile string
	// manifests counts, by real path, the reads of manifests that are yet to
	// come. Any other read may be a generator's, whose bytes must not change.
	manifests map[string]int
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
		topFile:    repo.Real(kustomizationIn(dir)),
		manifests:  map[string]int{},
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
	if err != nil {
		return nil, err
	}
	switch realPath := repo.Real(path); {
	case realPath == f.topFile:
		f.topFile = ""
		return f.topKustomization(path, text)
	case f.manifests[realPath] > 0:
		f.manifests[realPath]--
		return f.manifest(path, text)
	case isKustomization(path):
		_, err = f.kustomization(filepath.Dir(path), path, text)
	}
	return text, err
}

func (f *buildFS) parse(path string, text []byte) (documents []yamltree.Document, err error) {
	documents, faults := f.reader.parser.Parse(text)
	for _, fault := range faults {
		err = f.report(path, fault)
	}
	return documents, err
}

// manifest returns a file in the one form of which kustomize reads every document.
func (f *buildFS) manifest(path string, text []byte) ([]byte, error) {
	documents, err := f.parse(path, text)
	if err != nil {
		// Going on without the file lets the build find faults in the others.
		return nil, nil //nolint:nilerr // f.reported fails the build
	}
	if len(documents) == 0 {
		return text, nil
	}
	return plainStream(documents)
}

// kustomization returns the tree of dir's kustomization, or nil if that is
// empty, and notes the manifests that it lists.
func (f *buildFS) kustomization(dir, path string, text []byte) (*yamltree.Node, error) {
	documents, err := f.parse(path, text)
	if err != nil || len(documents) == 0 {
		return nil, err
	}
	for _, name := range manifestsOf(documents[0].Tree) {
		f.manifests[repo.Real(repo.Resolve(dir, name))]++
	}
	return documents[0].Tree, nil
}

func (f *buildFS) topKustomization(path string, text []byte) ([]byte, error) {
	tree, err := f.kustomization(f.top, path, text)
	if !yamltree.IsMapping(tree) {
		return text, err
	}
	f.keepOrigins = slices.Contains(listed(tree, "buildMetadata"), types.OriginAnnotations)
	tree = withListed(tree, "buildMetadata", types.OriginAnnotations)
	tree = withListed(tree, "configurations", referencesFile)
	tree = withListed(tree, "transformers", localParentKeeper(f.reader.Functions))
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
