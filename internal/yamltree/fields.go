package yamltree

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/hbollon/go-edlib"
)

// Field is a struct's field, as its JSON tag describes it.
type Field struct {
	Type reflect.Type

	name  string
	index []int
}

// Fields are a struct's fields and those of the structs that it embeds.
type Fields []Field

var fieldsByType sync.Map

// FieldsOf returns the fields of a struct type.
func FieldsOf(t reflect.Type) Fields {
	if known, ok := fieldsByType.Load(t); ok {
		return known.(Fields)
	}
	var fields Fields
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case name == "" && f.Anonymous && f.Type.Kind() == reflect.Struct:
			for _, inner := range FieldsOf(f.Type) {
				inner.index = slices.Concat(f.Index, inner.index)
				fields = append(fields, inner)
			}
		case name != "-" && f.IsExported():
			fields = append(fields, Field{Type: f.Type, name: cmp.Or(name, f.Name), index: f.Index})
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

// Named returns the field that has a JSON name.
func (fields Fields) Named(name string) (Field, bool) {
	if i := slices.IndexFunc(fields, func(f Field) bool { return f.name == name }); i >= 0 {
		return fields[i], true
	}
	return Field{}, false
}

// explainUnknown says what to write in place of an unknown name, and which
// field was probably meant.
func (fields Fields) explainUnknown(name string) (message, meant string) {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	slices.Sort(names)
	if meant, ok := Nearest(name, names); ok {
		return `unknown field; did you mean "` + meant + `"?`, meant
	}
	if len(names) > 20 {
		return "unknown field; check its spelling and its indentation", ""
	}
	return "unknown field; the fields here are " + strings.Join(names, ", "), ""
}

// Nearest returns the choice that word most resembles, if any is close.
// Letter case does not count.
func Nearest(word string, choices []string) (nearest string, ok bool) {
	least := 1 + len(word)/4
	for _, choice := range choices {
		if d := Distance(word, choice); d < least || d == least && !ok {
			nearest, least, ok = choice, d, true
		}
	}
	return nearest, ok
}

// Distance counts the letters that must be added, dropped, replaced or swapped
// with a neighbour to turn one word into the other. Letter case does not count.
func Distance(a, b string) int {
	return edlib.OSADamerauLevenshteinDistance(strings.ToLower(a), strings.ToLower(b))
}
