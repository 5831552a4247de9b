package kustomize

import (
	"bytes"
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

var (
	errReported = errors.New("see the findings")
	errRestart  = errors.New("the build must start again, alone")
	cloneFolder = regexp.MustCompile(`^.*/kustomize-\d+/`)
)

// buildFS is the disk as kustomize sees it during one build. Manifests obey
// precast's encodings and limits, symlinks stay in the repository, and
// objects get stamps.
type buildFS struct {
	filesys.FileSystem
	reader  *krm.Reader
	options settings.Kustomize
	root    repo.Root
	// dir is the top kustomization's folder as the user named it, and top its real path.
	dir, top string

	// entering is the real folder whose kustomization is the next file to be read, or "".
	entering string
	// kustomizations holds the file of each real folder that the build has entered.
	kustomizations map[string]string
	// resources and patches count, by real path, the reads of manifests that are yet
	// to come. Any other read may be a generator's, whose bytes must not change.
	resources, patches map[string]int
	// generating holds the folders whose kustomizations list generators.
	generating []string
	// origins holds what each number in a stamp stands for.
	origins []krm.Origin
	// has is what the build holds of kustomize's global state. It starts again if it wants more.
	has, wants share
	logged     strings.Builder
	// reported is set once a finding explains why the build fails.
	reported bool
}

// CleanedAbs is where kustomize follows symlinks. It asks about a folder only to build it.
func (f *buildFS) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	realPath, err := f.resolve(path)
	if err != nil {
		return "", "", err
	}
	info, err := repo.Stat(realPath)
	if err != nil {
		return "", "", err
	}
	if info.IsDir() {
		f.entering = realPath
		return filesys.ConfirmedDir(realPath), "", nil
	}
	return filesys.ConfirmedDir(filepath.Dir(realPath)), filepath.Base(realPath), nil
}

// resolve returns a real path. It lets paths outside the root be: kustomize has
// its own rules for those, and puts its clones and Helm's files there.
func (f *buildFS) resolve(path string) (string, error) {
	f.reader.Looked = append(f.reader.Looked, path)
	realPath := repo.Real(path)
	if f.root.Contains(path) && !f.root.Contains(realPath) {
		return "", f.report(path, f.root.Check(path))
	}
	return realPath, nil
}

func (f *buildFS) report(path string, err error) error {
	f.reported = true
	f.reader.Findings.AddFileError(repo.Display(path), err)
	return errReported
}

func (f *buildFS) ReadFile(path string) ([]byte, error) {
	realPath, err := f.resolve(path)
	if err != nil {
		return nil, err
	}
	text, err := f.reader.Parser.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f.reported = krm.RefuseBlankClients(text, f.shown(path), f.reader.Findings) || f.reported
	switch {
	case f.entering != "":
		dir := f.entering
		f.entering, f.kustomizations[dir] = "", f.shown(path)
		return f.kustomization(dir, path, text)
	case f.resources[realPath] > 0:
		f.resources[realPath]--
		return f.manifest(path, text, true)
	case f.patches[realPath] > 0:
		f.patches[realPath]--
		return f.manifest(path, text, false)
	}
	return text, f.checkAliases(path, text)
}

func (f *buildFS) parse(path string, text []byte) ([]yamltree.Document, error) {
	documents, err := f.reader.Parser.Parse(text)
	if err != nil {
		return nil, f.report(path, err)
	}
	return documents, nil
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
		if isBuiltin(document.Tree) {
			err = cmp.Or(err, f.checkInlineAliases(path, document.Tree))
			f.exposeChartOf(document.Tree)
		} else if isResource {
			trees = f.stamp(document, f.shown(path))
		}
		for _, tree := range trees {
			text, treeErr := yamltree.Marshal(yamltree.InBlockStyle(tree))
			stream, err = append(append(stream, "---\n"...), text...), cmp.Or(err, treeErr)
		}
	}
	if f.wants > f.has {
		return nil, errRestart
	}
	return stream, err
}

// shown returns a path by way of the folder that the user named, or from the top of a remote base.
func (f *buildFS) shown(path string) string {
	if !f.root.Contains(path) && cloneFolder.MatchString(path) {
		return cloneFolder.ReplaceAllString(path, "")
	}
	inTop, _ := filepath.Rel(f.top, path) // both are absolute
	return filepath.Join(f.dir, inTop)
}

// checkAliases refuses text whose aliases kustomize would expand without end.
func (f *buildFS) checkAliases(path string, text []byte) (err error) {
	if !bytes.ContainsRune(text, '&') || !bytes.ContainsRune(text, '*') {
		return nil
	}
	documents, parseErr := f.reader.Parser.Parse(text)
	faults := yamltree.Faults(parseErr)
	if i := slices.IndexFunc(faults, func(fault *yamltree.Error) bool { return fault.OverLimit }); i >= 0 {
		return f.report(path, errors.New(faults[i].Message)) // its line may be one of an inline patch
	}
	for _, document := range documents {
		if yamltree.IsMapping(document.Tree) {
			err = cmp.Or(err, f.checkInlineAliases(path, document.Tree))
		}
	}
	return err
}

// checkInlineAliases looks into strings, which may be patches or plugins' configs.
func (f *buildFS) checkInlineAliases(path string, tree *yamltree.Node) (err error) {
	yamltree.Scalars(tree, nil, func(_ *field.Path, text string) { err = cmp.Or(err, f.checkAliases(path, []byte(text))) })
	return err
}
