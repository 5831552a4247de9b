package yamltree

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/precast-krm/precast/internal/suggest"
)

// Fields maps a struct's JSON names to its fields, with those of embedded structs.
type Fields map[string]reflect.StructField

var fieldsByType sync.Map

// FieldsOf returns the fields of a struct type.
func FieldsOf(t reflect.Type) Fields {
	if known, ok := fieldsByType.Load(t); ok {
		return known.(Fields)
	}
	fields := Fields{}
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case name == "" && f.Anonymous && f.Type.Kind() == reflect.Struct:
			for name, inner := range FieldsOf(f.Type) {
				inner.Index = slices.Concat(f.Index, inner.Index)
				fields[name] = inner
			}
		case name == "" && f.IsExported():
			fields[f.Name] = f
		case name != "-" && f.IsExported():
			fields[name] = f
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

// explainUnknown says what to write in place of an unknown name, and which
// field was probably meant.
func (f Fields) explainUnknown(name string) (message, meant string) {
	names := slices.Sorted(maps.Keys(f))
	if meant, ok := suggest.Nearest(name, names); ok {
		return `unknown field; did you mean "` + meant + `"?`, meant
	}
	if len(names) > 20 {
		return "unknown field; check its spelling and its indentation", ""
	}
	return "unknown field; the fields here are " + strings.Join(names, ", "), ""
}
