package config

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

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
		if above := repo.Root("/").Nearest(dir, FileName); above != "" && root != known && root.IsAssumed() {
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
	text, err := parser.ReadFile(path)
	if err != nil {
		findings.AddFileError(path, err)
		return nil
	}
	documents, faults := parser.Parse(text)
	for _, fault := range faults {
		findings.AddFileError(path, fault)
	}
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
		return nil
	}
	if !report.RequireVersion(settings.GroupVersion) {
		return nil
	}
	return o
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
