package config

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	settings "github.com/precast-krm/precast/api/settings/v1alpha1"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/yamltree"
)

// FromFunctionConfig returns the settings in a function's config, which is a
// Precast, a ConfigMap with dotted keys, or nil.
func FromFunctionConfig(o *krm.Object, findings *krm.Findings) *krm.Object {
	switch {
	case o == nil:
		return nil
	case o.ID.GroupKind == schema.GroupKind{Kind: "ConfigMap"}:
		return fromConfigMap(o, findings)
	}
	return checked(o, findings)
}

func fromConfigMap(configMap *krm.Object, findings *krm.Findings) *krm.Object {
	tree := yamltree.NewMapping()
	for key, value := range yamltree.Pairs(yamltree.Get(configMap.Tree(), "data")) {
		keys, kind := splitKey(key.Value, reflect.TypeFor[settings.PrecastSpec]())
		setting, fault := parseSetting(value, kind)
		if fault != nil {
			findings.On(configMap).Errorf(field.NewPath("data").Key(key.Value), "%s", fault.Message)
			continue
		}
		tree = yamltree.With(tree, setting, append([]string{"spec"}, keys...)...)
	}
	o := configMap.Derive(tree)
	o.ID = configMap.ID
	return o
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
func parseSetting(value *yamltree.Node, kind reflect.Kind) (*yamltree.Node, *yamltree.Error) {
	text := yamltree.Text(value)
	if yamltree.IsMapping(value) || yamltree.IsList(value) {
		return value, nil
	}
	if kind == reflect.String {
		return yamltree.NewString(text), nil
	}
	documents, faults := new(yamltree.Parser).Parse([]byte(text))
	if len(faults) > 0 {
		return nil, faults[0]
	}
	if len(documents) != 1 {
		return nil, &yamltree.Error{Message: "must hold one YAML value; give it one, or remove the key"}
	}
	return documents[0].Tree, nil
}
