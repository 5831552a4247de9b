package config

import (
	"cmp"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/yamltree"
)

// FileName is the name under which settings are found without --config.
const FileName = "precast.yaml"

// Kind is the kind of the settings.
var Kind = settings.GroupVersion.WithKind(settings.Kind).GroupKind()

// Nearest returns the path of the precast.yaml in dir or nearest above it, up to the repository's root, or "".
// It reports settings that would be passed over in silence. known is the root that a host names, if any.
func Nearest(dir string, known repo.Root, findings *krm.Findings) string {
	root := repo.Of(dir, known)
	path := root.Nearest(dir, FileName)
	misnamed := root.Nearest(dir, "precast.yml")
	if misnamed != "" && (path == "" || !repo.Root(folderOf(misnamed)).Contains(folderOf(path))) {
		findings.AddFileError(misnamed, errors.New("settings are found only under the name "+FileName+"; rename this file"))
	}
	if path == "" {
		if above := repo.Anywhere.Nearest(dir, FileName); above != "" && root != known && root.IsAssumed() {
			findings.AddFileError(above, errors.New("these settings lie above the working directory, and no .git shows "+
				"that they belong to it; run precast from their folder, or name them with --config"))
		}
		return ""
	}
	if err := root.Check(path); err != nil {
		findings.AddFileError(path, err)
		return ""
	}
	return path
}

func folderOf(file string) string { return repo.Real(filepath.Dir(file)) }

// ReadFile returns the Precast object in a file, or nil if the file is empty or
// there was an error.
func ReadFile(path string, findings *krm.Findings) *krm.Object {
	var parser yamltree.Parser
	text, readErr := parser.ReadFile(path)
	documents, err := parser.Parse(text)
	findings.AddFileError(path, cmp.Or(readErr, err))
	// A transformer's file also holds the patch that looks for precast's marker.
	documents = slices.DeleteFunc(documents, func(d yamltree.Document) bool {
		return yamltree.Text(d.Tree, "apiVersion") == "builtin"
	})
	if len(documents) > 1 {
		const message = "a settings file holds one Precast object; remove the rest"
		findings.AddFileError(path, &yamltree.Error{Line: documents[1].Line, Message: message})
	}
	if len(documents) == 0 {
		return nil
	}
	return checked(krm.NewObject(documents[0], path), findings)
}

// checked returns o if it is a Precast, and otherwise nil.
func checked(o *krm.Object, findings *krm.Findings) *krm.Object {
	report := findings.On(o)
	if o.ID.Kind != settings.Kind {
		report.Errorf(field.NewPath("kind"), "settings start with `apiVersion: %s` and `kind: %s`, and lie under `spec`",
			settings.GroupVersion, settings.Kind)
	} else if report.RequireVersion(settings.GroupVersion) {
		return o
	}
	return nil
}

// retiredFields were part of precast.dev/v1alpha1, so stored settings may hold them.
var retiredFields = []struct{ section, name, now string }{
	{"onion", "kinds", "OnionService, OnionBalancedService and Tor are all expanded"},
	{"secretsManager", "enabled", "ref+awssecrets:// is always resolved, within secretsManager.allow and limits"},
}

// withoutRetired migrates a layer of settings to today's fields.
func withoutRetired(layer *krm.Object, findings *krm.Findings) *krm.Object {
	for _, retired := range retiredFields {
		path := field.NewPath("spec", retired.section, retired.name)
		if layer.Has(path) {
			findings.On(layer).Notef(path, "this setting is retired, as %s; remove it", retired.now)
			spec := yamltree.With(yamltree.Get(layer.Tree(), "spec"), nil, retired.section, retired.name)
			layer = layer.WithTree(yamltree.With(layer.Tree(), cmp.Or(spec, yamltree.NewMapping()), "spec"))
		}
	}
	return layer
}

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

func (l layers) setCertificate() bool { return l.set(certificatePath) || l.set(CertificateFilePath) }

// withBases returns a settings object after all those that it extends. They must lie under root.
func withBases(top *krm.Object, root repo.Root, findings *krm.Findings) layers {
	chain, files := layers{top}, []string{top.File}
	for {
		report, name := findings.On(chain[0]), yamltree.Text(chain[0].Tree(), "spec", "extends")
		if name == "" {
			return chain
		}
		// .. leads out of the real folder, even if a symlink led into it.
		dir, _ := filepath.EvalSymlinks(filepath.Dir(chain[0].File))
		path := repo.Resolve(cmp.Or(dir, filepath.Dir(chain[0].File)), name)
		isSame := func(file string) bool { return file != "" && repo.Real(file) == repo.Real(path) }
		var base *krm.Object
		if slices.ContainsFunc(files, isSame) {
			report.Errorf(extendsPath, "these files extend each other in a cycle: %s; remove one extends",
				strings.Join(append(files, path), " -> "))
		} else if err := root.Check(path); err != nil {
			report.Errorf(extendsPath, "%v", err)
		} else if info, err := repo.Stat(path); err != nil || info.IsDir() {
			report.Errorf(extendsPath, "there is no file %s; name a settings file, relative to this one", repo.Display(path))
		} else if base = ReadFile(path, findings); base == nil && !findings.Failed() {
			report.Errorf(extendsPath, "%s is empty; restore its settings, or remove extends", repo.Display(path))
		}
		if base == nil {
			return chain
		}
		chain, files = slices.Insert(chain, 0, base), append(files, path)
	}
}

// FromFunctionConfig returns the settings in a function's config, which is a
// Precast, a ConfigMap with dotted keys, or nil.
func FromFunctionConfig(o *krm.Object, findings *krm.Findings) *krm.Object {
	switch {
	case o == nil:
		return nil
	case o.ID.GroupKind != krm.ConfigMapKind:
		return checked(o, findings)
	}
	tree := yamltree.NewMapping()
	for key, value := range yamltree.Pairs(yamltree.Get(o.Tree(), "data")) {
		keys, kind := splitKey(key.Value, reflect.TypeFor[settings.PrecastSpec]())
		setting, err := parseSetting(value, kind)
		if findings.On(o).Check(field.NewPath("data").Key(key.Value), err) {
			tree = yamltree.With(tree, setting, append([]string{"spec"}, keys...)...)
		}
	}
	return o.WithTree(tree)
}

// splitKey cuts a dotted key into the fields of t that it names, and returns the
// kind of the last. A map's key, such as a node label, keeps its own dots.
func splitKey(key string, t reflect.Type) ([]string, reflect.Kind) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if key == "" {
		return nil, t.Kind()
	}
	if t.Kind() != reflect.Struct {
		return []string{key}, reflect.String
	}
	name, rest, _ := strings.Cut(key, ".")
	f, known := yamltree.FieldsOf(t)[name]
	if !known {
		return []string{name}, reflect.String // decoding will report it
	}
	keys, kind := splitKey(rest, f.Type)
	return append([]string{name}, keys...), kind
}

// parseSetting reads a ConfigMap's value as YAML, unless the setting is a string.
func parseSetting(value *yamltree.Node, kind reflect.Kind) (*yamltree.Node, error) {
	text := yamltree.Text(value)
	documents, err := new(yamltree.Parser).Parse([]byte(text))
	switch {
	case yamltree.IsNested(value):
		return value, nil
	case kind == reflect.String:
		return yamltree.NewString(text), nil
	case err != nil:
		return nil, errors.New(yamltree.Faults(err)[0].Message) // its line is not the file's
	case len(documents) != 1:
		return nil, errors.New("must hold one YAML value; give it one, or remove the key")
	}
	return documents[0].Tree, nil
}
