package migrate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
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
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// Export prints the settings and the live parents as one stream, or writes them as two files into dir.
func (m *Migration) Export(ctx context.Context, dir string) error {
	s, err := m.survey(ctx)
	if err != nil {
		return err
	}
	precast := settings.Precast{Spec: s.carryOver()}
	precast.APIVersion, precast.Kind, precast.Name = settings.GroupVersion.String(), settings.Kind, "precast"
	settingsText, _ := yaml.Marshal(precast) // It holds only the types of JSON.
	var manifests []byte
	for _, o := range s.exported() {
		manifests = append(manifests, "---\n"+o.yaml()...)
	}
	s.write(m.Log)
	if dir == "" {
		_, err := fmt.Fprintf(m.Out, "# Keep this document apart, as %s.\n%s%s", config.FileName, settingsText, manifests)
		return err
	}
	var made repo.NewFiles
	settingsPath, parentsPath := filepath.Join(dir, config.FileName), filepath.Join(dir, "parents.yaml")
	err = errors.Join(writeOnce(&made, settingsPath, settingsText), writeOnce(&made, parentsPath, manifests))
	if err != nil {
		return errors.Join(err, made.Undo())
	}
	m.printf("Wrote %s and %s.", settingsPath, parentsPath)
	return nil
}

// writeOnce never replaces other contents, which may be the user's edits.
func writeOnce(made *repo.NewFiles, path string, text []byte) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return made.Write(path, text)
	}
	if !bytes.Equal(old, text) {
		return fmt.Errorf("%s exists and differs; choose another folder, or move it away", path)
	}
	return nil
}

func (s *survey) exported() (exported []*object) {
	for _, f := range s.families(s.operators()...) {
		switch {
		case f.parent == nil || s.familyOf(f.parent) != nil: // A backend comes from its front.
		case f.kind != secretKind:
			exported = append(exported, s.exportParent(f))
		case s.isFilledByAWSSSM(f.parent):
			exported = append(exported, s.exportSecret(f.parent))
		}
	}
	if policy := s.live[sharedPolicy]; policy != nil && s.scope.has(egressOperator) {
		exported = append(exported, manifestOf(policy, "spec"))
	}
	return exported
}

func (s *survey) exportSecret(live *object) *object {
	literals := slices.DeleteFunc(live.keys("data"), func(key string) bool {
		manager := managerOf(live, "f:data", "f:"+key)
		return key == seal.OperatorType(live.GetAnnotations()) || manager == awsSSM.name || manager == ""
	})
	if len(literals) > 0 {
		s.note(live, "the entry "+join(literals)+" is not aws-ssm's, and is left out, as no value is printed",
			"Add it to the Secret in your manifests")
	}
	return manifestOf(withoutManagedAnnotation(live), "type", "immutable")
}

// manifestOf returns an object's identity, the metadata that its author wrote, and the given fields.
func manifestOf(live *object, fields ...string) *object {
	o := newObject(live.kind(), live.id())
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

func (s *survey) exportParent(f *family) *object {
	o := manifestOf(f.parent, "spec")
	dropDefaults(o, schemaOf(s.live[f.kind.crd()], f.kind))
	for key, value := range s.pinsOf(f.parent) {
		o.annotate(key, value)
	}
	if _, err := s.keyOf(f.parent); err != nil && f.hasKey() {
		s.note(f.id, "it has no pin, because "+err.Error(), keyCure)
	}
	if len(listedClients(o)) > 0 || len(s.admitted(f).mapping("data")) > 0 {
		o.annotate(api.PrivateAnnotation, "true")
	} else if f.kind == onionKind {
		o.annotate(api.PrivateAnnotation, cmp.Or(o.annotation(api.PrivateAnnotation), "false"))
	}
	if o.field("spec", "control", "secret") != nil {
		// A Secret takes the place of a Tor's written passwords. The plan is blocked until that exists.
		name := f.id.Name + "-control-passwords"
		written, _ := o.field("spec", "control", "secret").([]any)
		references, _ := o.field("spec", "control", "secretRef").([]any)
		for i := range written {
			references = append(references, map[string]any{"name": name, "key": fmt.Sprint("password-", i+1)})
		}
		o.remove("spec", "control", "secret")
		o.set(references, "spec", "control", "secretRef")
		s.note(f.id, "the passwords in spec.control.secret are left out",
			fmt.Sprintf("Put them into the Secret %s, as password-1 and so on", name))
	}
	return o
}

// schemaOf takes a CRD, which may be nil.
func schemaOf(crd *object, k kind) *object {
	return crd.item("name", k.Version, "spec", "versions").part("schema", "openAPIV3Schema")
}

// dropDefaults removes the fields that the API server filled in from the CRD's schema.
func dropDefaults(o, schema *object) {
	for name, value := range o.Object {
		property := schema.part("properties", name)
		if value != nil && reflect.DeepEqual(value, property.field("default")) {
			delete(o.Object, name)
		}
		if fields := o.mapping(name); len(fields) > 0 {
			// An empty mapping that the author wrote, such as emptyDir, has a meaning.
			dropDefaults(fromFields(fields), property)
			if len(fields) == 0 {
				delete(o.Object, name)
			}
		}
		for _, item := range o.items(name) {
			dropDefaults(item, property.part("items"))
		}
	}
}
