package migrate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/precast-krm/precast/api"
	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host"
)

// Export prints the settings and the live parents as one stream, or writes them as two files into dir.
func (m *Migration) Export(ctx context.Context, dir string) error {
	s, err := m.survey(ctx)
	if err != nil {
		return err
	}
	c := checker{s, new(findings)}
	settingsText, manifests, err := c.export()
	if err != nil {
		return err
	}
	c.write(m.Log)
	if dir == "" {
		_, err := fmt.Fprintf(m.Out, "# Keep this first document apart, as %s.\n%s%s", config.FileName, settingsText,
			manifests)
		return err
	}
	return m.writeFiles(dir, map[string][]byte{config.FileName: settingsText, "parents.yaml": manifests})
}

// writeFiles writes nothing if a file exists with other contents, which may be the user's edits.
func (m *Migration) writeFiles(dir string, files map[string][]byte) error {
	for name, text := range files {
		switch old, err := os.ReadFile(filepath.Join(dir, name)); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case !bytes.Equal(old, text):
			return fmt.Errorf("%s exists and differs; choose another folder, or move it away", filepath.Join(dir, name))
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := os.WriteFile(filepath.Join(dir, name), files[name], 0o644); err != nil {
			return err
		}
		m.printf("Wrote %s.", filepath.Join(dir, name))
	}
	return nil
}

func (c checker) export() (settingsText, manifests []byte, err error) {
	precast := settings.Precast{Spec: c.carryOver()}
	precast.APIVersion, precast.Kind, precast.Name = settings.GroupVersion.String(), settings.Kind, "precast"
	if settingsText, err = yaml.Marshal(precast); err != nil {
		return nil, nil, err
	}
	for _, o := range c.exported() {
		text, err := yaml.Marshal(o.Object)
		if err != nil {
			return nil, nil, fmt.Errorf("%s cannot be written as YAML", o)
		}
		manifests = append(append(manifests, "---\n"...), text...)
	}
	return settingsText, manifests, nil
}

func (c checker) exported() (exported []*object) {
	for _, f := range c.families(c.operators()...) {
		switch {
		case f.parent == nil || c.familyOf(f.parent) != nil: // A backend comes from its front.
		case f.kind != secretKind:
			exported = append(exported, c.exportParent(f))
		case c.isFilledByAWSSSM(f.parent):
			exported = append(exported, manifestOf(withoutOffer(f.parent), "type", "immutable"))
		}
	}
	if policy := c.live[sharedPolicy]; policy != nil && c.scope.has(egressOperator) {
		exported = append(exported, manifestOf(policy, "spec"))
	}
	return exported
}

// manifestOf returns an object's identity, the metadata that its author wrote, and the given fields.
func manifestOf(live *object, fields ...string) *object {
	o := fromFields(map[string]any{})
	o.SetGroupVersionKind(live.GroupVersionKind())
	o.SetNamespace(live.GetNamespace())
	o.SetName(live.GetName())
	for _, part := range []string{"labels", "annotations"} {
		for key, value := range live.mapping("metadata", part) {
			if ours := strings.HasPrefix(key, "precast.dev/"); ours || !host.IsTracking(key) && key != api.ManagedByLabel {
				o.set(value, "metadata", part, key)
			}
		}
	}
	for _, name := range fields {
		if value := live.field(name); value != nil {
			o.Object[name] = runtime.DeepCopyJSONValue(value)
		}
	}
	return o
}

func (c checker) exportParent(f *family) *object {
	o := manifestOf(f.parent, "spec")
	for _, version := range c.live[f.kind.crd()].items("spec", "versions") {
		if version.text("name") == f.kind.Version {
			dropDefaults(o, fromFields(version.mapping("schema", "openAPIV3Schema")))
		}
	}
	if f.hasKey() {
		c.pin(f, o)
	}
	if len(listedClients(o)) > 0 || len(c.admitted(f).mapping("data")) > 0 {
		o.annotate(api.PrivateAnnotation, "true")
	}
	if o.field("spec", "control", "secret") != nil {
		c.movePasswords(f, o)
	}
	return o
}

func (c checker) pin(f *family, o *object) {
	for key, value := range c.pinsOf(f.parent) {
		o.annotate(key, value)
	}
	if _, err := c.keyOf(f.parent); err != nil {
		c.note(f.id, "it has no pin, because "+err.Error(), keyCure)
	}
}

// movePasswords names a Secret in place of a Tor's written passwords. The plan is blocked until that exists.
func (c checker) movePasswords(f *family, o *object) {
	name := f.id.Name + "-control-passwords"
	written, _ := o.field("spec", "control", "secret").([]any)
	references, _ := o.field("spec", "control", "secretRef").([]any)
	for i := range written {
		references = append(references, map[string]any{"name": name, "key": fmt.Sprint("password-", i+1)})
	}
	o.remove("spec", "control", "secret")
	o.set(references, "spec", "control", "secretRef")
	c.note(f.id, "the passwords in spec.control.secret are left out",
		fmt.Sprintf("Put them into the Secret %s, as password-1 and so on", name))
}

// dropDefaults removes the fields that the API server filled in from the CRD's schema.
func dropDefaults(o, schema *object) {
	for name, value := range o.Object {
		property := fromFields(schema.mapping("properties", name))
		if value != nil && reflect.DeepEqual(value, property.field("default")) {
			delete(o.Object, name)
		}
		if fields := o.mapping(name); len(fields) > 0 {
			// An empty mapping that the author wrote, such as emptyDir, has a meaning.
			if dropDefaults(fromFields(fields), property); len(fields) == 0 {
				delete(o.Object, name)
			}
		}
		for _, item := range o.items(name) {
			dropDefaults(item, fromFields(property.mapping("items")))
		}
	}
}
