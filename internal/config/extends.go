package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

var extendsPath = specPath.Child("extends")

// layers are objects that hold settings, the strongest last.
type layers []*krm.Object

// source returns the strongest layer that sets a field, or nil.
func (l layers) source(path *field.Path) *krm.Object {
	for _, layer := range slices.Backward(l) {
		if layer.Sets(path) {
			return layer
		}
	}
	return nil
}

func (l layers) set(path *field.Path) bool { return l.source(path) != nil }

func (l layers) setCertificate() bool { return l.set(certificatePath) || l.set(certificateFilePath) }

// withBases returns a settings object after all those that it extends. confine checks their paths.
func withBases(top *krm.Object, confine func(string) error, findings *krm.Findings) layers {
	chain, files := layers{top}, []string{top.File}
	for {
		report, name := findings.On(chain[0]), yamltree.Text(chain[0].Tree(), "spec", "extends")
		if name == "" {
			return chain
		}
		// .. leads out of the real folder, even if a symlink led into it.
		dir, _ := filepath.EvalSymlinks(filepath.Dir(chain[0].File))
		path := repo.Resolve(cmp.Or(dir, filepath.Dir(chain[0].File)), name)
		if slices.ContainsFunc(files, func(file string) bool { return file != "" && repo.Real(file) == repo.Real(path) }) {
			report.Errorf(extendsPath, "these files extend each other in a cycle: %s; remove one extends",
				strings.Join(append(files, path), " -> "))
			return chain
		}
		base := readBase(path, confine, report, findings)
		if base == nil {
			return chain
		}
		chain, files = slices.Insert(chain, 0, base), append(files, path)
	}
}

func readBase(path string, confine func(string) error, report *krm.Report, findings *krm.Findings) *krm.Object {
	if err := confine(path); err != nil {
		report.Errorf(extendsPath, "%v", err)
		return nil
	}
	if info, err := repo.Stat(path); err != nil || info.IsDir() {
		report.Errorf(extendsPath, "there is no file %s; name a settings file, relative to this one", repo.Display(path))
		return nil
	}
	base := ReadFile(path, findings)
	if base == nil && !findings.Failed() {
		report.Errorf(extendsPath, "%s is empty; restore its settings, or remove extends", repo.Display(path))
	}
	return base
}
