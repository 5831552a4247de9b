// Package repogen makes up repositories of kustomizations, laid out as teams lay them
// out. The same shape, seed and size always give the same files.
package repogen

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Repository is a made-up repository.
type Repository struct {
	// Files holds the text at each path.
	Files map[string]string
	// Builds are the folders of the kustomizations that are deployed.
	Builds []string
	// Parameters holds the values that its Secrets refer to. The file parameters.yaml has them too.
	Parameters map[string]string

	random *rand.Rand
}

// Shape is a way to lay out a repository.
type Shape struct {
	Name string
	// Size is the number of apps in a large repository of this shape.
	Size int
	lay  func(r *Repository, apps int)
}

// Generate returns a repository with that many apps.
func (s Shape) Generate(seed uint64, apps int) *Repository {
	r := &Repository{Files: map[string]string{}, Parameters: map[string]string{}, random: rand.New(rand.NewPCG(seed, 0))}
	s.lay(r, apps)
	return r
}

// Write returns a temporary folder that holds the files.
func (r *Repository) Write(tb testing.TB) string {
	tb.Helper()
	top := tb.TempDir()
	for name, text := range r.Files {
		path := filepath.Join(top, name)
		require.NoError(tb, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(tb, os.WriteFile(path, []byte(text), 0o644))
	}
	return top
}

// add appends to a file. In text, APP stands for the name of an app.
func (r *Repository) add(path, app, text string) {
	r.Files[strings.ReplaceAll(path, "APP", app)] += strings.ReplaceAll(text, "APP", app)
}

// addEach appends a field of a kustomization, with an entry for each app.
func (r *Repository) addEach(dir, field string, apps []string, entry string) {
	r.add(dir+"/kustomization.yaml", "", field+":\n")
	for _, app := range apps {
		r.add(dir+"/kustomization.yaml", app, entry)
	}
}

func (r *Repository) pick(choices ...string) string { return choices[r.random.IntN(len(choices))] }

// addParameter returns a reference to a new parameter.
func (r *Repository) addParameter(name string) string {
	r.Parameters[name] = fmt.Sprintf("made-up-%016x%016x", r.random.Uint64(), r.random.Uint64())
	const entry = "- {Name: %s, Type: SecureString, Version: 1, Value: %s}\n"
	r.Files["parameters.yaml"] += fmt.Sprintf(entry, name, r.Parameters[name])
	return "ref+awsssm:/" + name
}

func names(count int) (apps []string) {
	for i := range count {
		apps = append(apps, fmt.Sprintf("app-%d", i))
	}
	return apps
}
