package ref

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Field is one top-level key of a JSON or YAML value. The key is secret too until it is known to be meant as one,
// since a password such as "hunter2: x" is a mapping too. So errors give only its Position, which starts at 1.
type Field struct {
	Key, Value secret.Value
	Position   int
}

// Fields returns the fields of the mapping that the reference stands for, in order, or those that its Keys pick.
func (r *Reference) Fields(result store.Result) ([]Field, error) {
	value, err := r.extract(result, fieldText)
	if value == nil {
		return nil, err
	}
	name := r.Request.Name.Describe()
	mapping, err := parseDocument(value.Reveal())
	if !yamltree.IsMapping(mapping) {
		return nil, fmt.Errorf("%s: %w", name, cmp.Or(err, errNoMapping))
	}
	for _, key := range r.Keys {
		if yamltree.Get(mapping, key) == nil && !r.Optional {
			return nil, fmt.Errorf("%s has no key %q; correct the option keys, or add optional=true", name, key)
		}
	}
	var fields []Field
	position := 0
	for key, node := range yamltree.Pairs(mapping) {
		position++
		if r.Keys != nil && !slices.Contains(r.Keys, key.Value) {
			continue
		}
		text, err := fieldText(node)
		if err != nil {
			return nil, fmt.Errorf("key %d of %s %w", position, name, err)
		}
		fields = append(fields, Field{secret.New(key.Value), secret.New(text), position})
	}
	return fields, nil
}

// fieldText returns a scalar as it is written, and a list or mapping as JSON.
func fieldText(n *yamltree.Node) (string, error) {
	if yamltree.IsMapping(n) || yamltree.IsList(n) {
		return asJSON(n), nil
	}
	text, ok := yamltree.Verbatim(n)
	if !ok {
		return "", errors.New("has no value, or a YAML tag; give it a value, in quotes")
	}
	return text, nil
}

// asJSON keeps the order of keys and the digits of numbers, which a round trip through Go's types would not.
func asJSON(n *yamltree.Node) string {
	var items []string
	switch {
	case yamltree.IsMapping(n):
		for key, value := range yamltree.Pairs(n) {
			items = append(items, quote(key.Value)+":"+asJSON(value))
		}
		return "{" + strings.Join(items, ",") + "}"
	case yamltree.IsList(n):
		for _, item := range n.Content {
			items = append(items, asJSON(item))
		}
		return "[" + strings.Join(items, ",") + "]"
	case yamltree.IsNull(n):
		return "null"
	case n.ShortTag() != "!!str" && json.Valid([]byte(n.Value)):
		return n.Value
	}
	return quote(n.Value)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always can be
	return string(quoted)
}
