package source

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
)

// originals finds what the user wrote for an object that has been through
// kustomize or kpt, so that a finding can name its file and line. Nothing is read
// until an original is asked for.
type originals struct {
	dir   string
	mutex sync.Mutex
	// read holds the objects at or under each path.
	read map[string][]*krm.Object
	// byName holds the same objects, so that one that kept its name needs no search.
	byName map[string]map[string][]*krm.Object
}

func newOriginals(dir string) *originals {
	return &originals{dir: dir, read: map[string][]*krm.Object{}, byName: map[string]map[string][]*krm.Object{}}
}

// TraceToKustomization links the objects that kustomize gave to a function with
// the files that they came from. It runs a function in the kustomization's folder.
func TraceToKustomization(objects []*krm.Object) {
	originals := newOriginals(".")
	for _, o := range objects {
		o.File = "" // kustomize makes up a path for what has been through a function
		var origin *resource.Origin
		if text := o.Annotations[krm.OriginAnnotation]; text == "" || yaml.Unmarshal([]byte(text), &origin) != nil {
			origin = nil
		}
		originals.attach(o, origin)
	}
}

// attach sets the object's File and Original. Without an origin, the original
// is sought in all the kustomization's files.
func (s *originals) attach(o *krm.Object, origin *resource.Origin) {
	path := kustomizationIn(s.dir)
	if origin != nil && origin.Repo == "" {
		path = filepath.Join(s.dir, cmp.Or(origin.Path, origin.ConfiguredIn))
		o.File = path
	}
	o.Original = sync.OnceValue(func() *krm.Object { return s.find(o, path) })
}

func (s *originals) find(o *krm.Object, path string) *krm.Object {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.byName[path] == nil {
		s.byName[path] = map[string][]*krm.Object{}
		for _, c := range s.under(path) {
			s.byName[path][c.ID.Name] = append(s.byName[path][c.ID.Name], c)
		}
	}
	if namesake := likeliest(o, s.byName[path][oldestName(o)]); namesake != nil {
		return namesake
	}
	return likeliest(o, s.under(path))
}

func oldestName(o *krm.Object) string { return append(o.PreviousNames(), o.ID.Name)[0] }

// under returns the objects in a file, or in all that a kustomization lists.
func (s *originals) under(path string) []*krm.Object {
	if info, err := os.Stat(path); err != nil {
		return nil
	} else if info.IsDir() {
		return s.under(kustomizationIn(path))
	}
	key := repo.Real(path)
	if objects, done := s.read[key]; done {
		return objects
	}
	s.read[key] = nil // ends a cycle
	// What is wrong in these files is for the build to report.
	reader := Reader{Findings: new(krm.Findings)}
	if !isKustomization(path) {
		s.read[key] = reader.readFile(path, skipOther)
		return s.read[key]
	}
	text, _ := reader.parser.ReadFile(path)
	documents, _ := reader.parser.Parse(text)
	var objects []*krm.Object
	for _, document := range documents {
		for _, name := range listed(document.Tree, "resources", "bases", "components", "transformers", "generators") {
			objects = append(objects, s.under(repo.Resolve(filepath.Dir(path), name))...)
		}
	}
	s.read[key] = objects
	return objects
}

// likeliest picks the candidate that o was made from. kustomize only adds to a
// name, so that is the one with the longest name that o's still contains.
func likeliest(o *krm.Object, candidates []*krm.Object) *krm.Object {
	oldest := oldestName(o)
	score := func(c *krm.Object) int {
		if c.ID.GroupKind != o.ID.GroupKind || !strings.Contains(oldest, c.ID.Name) {
			return 0
		}
		if c.ID.Namespace == o.ID.Namespace {
			return 2*len(c.ID.Name) + 1
		}
		return 2 * len(c.ID.Name)
	}
	if len(candidates) == 0 {
		return nil
	}
	if best := slices.MaxFunc(candidates, func(a, b *krm.Object) int { return score(a) - score(b) }); score(best) > 0 {
		return best
	}
	return nil
}
