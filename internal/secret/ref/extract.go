package ref

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/yamltree"
)

var (
	errNoField   = fmt.Errorf("its value lacks the field that follows the #; correct the field, and %w", errMayRunOn)
	errNoMapping = errors.New("its value is not a JSON or YAML mapping; mend it, or refer to all of it in one entry")
)

// Value returns what the reference stands for, before it is encoded. It returns nil for what is optional and missing.
func (r *Reference) Value(result store.Result) (*secret.Value, error) {
	return r.extract(result, scalarText)
}

func (r *Reference) extract(result store.Result, textOf func(*yamltree.Node) (string, error)) (*secret.Value, error) {
	text, err := r.find(result, textOf)
	missing := errors.Is(err, store.ErrMissing) || errors.Is(err, errNoField)
	switch {
	case missing && r.Optional:
		return nil, nil //nolint:nilnil // neither a value nor a fault
	case missing && r.Default != nil:
		text, err = r.Default.Reveal(), nil
	}
	if err == nil && r.Base64 {
		text, err = decodeBase64(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.Request.Name.Describe(), err)
	}
	return new(secret.New(text)), nil
}

func (r *Reference) find(result store.Result, textOf func(*yamltree.Node) (string, error)) (string, error) {
	if result.Err != nil {
		return "", result.Err
	}
	text := result.Parameters[0].Value.Reveal()
	if r.Field == "" {
		return text, nil
	}
	node, err := parseDocument(text)
	if err != nil {
		return "", err
	}
	for step := range strings.SplitSeq(r.Field, "/") {
		node = child(node, pointerEscapes.Replace(step))
	}
	if yamltree.IsNull(node) {
		return "", errNoField
	}
	return textOf(node)
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// child takes one step of a JSON Pointer. It returns nil if that leads nowhere.
func child(n *yamltree.Node, step string) *yamltree.Node {
	if i, err := strconv.ParseUint(step, 10, 0); err == nil && yamltree.IsList(n) && i < uint64(len(n.Content)) {
		return n.Content[i]
	}
	return yamltree.Get(n, step)
}

// Hint returns what a user may have meant by a reference whose parameter is missing, as the end of a message, or "".
func (r *Reference) Hint() string {
	if r.asField == "" {
		return ""
	}
	return "; if the # is meant to pick a field of a parameter, write " + r.asField
}

// parseDocument returns a mapping or a list. It drops the parser's errors, which might quote the text.
func parseDocument(text string) (*yamltree.Node, error) {
	// YAML would read most broken JSON too, and turn the line breaks in its strings into spaces.
	trimmed := strings.TrimLeft(text, "\ufeff \t\r\n")
	if strings.IndexAny(trimmed, "{[") == 0 && !json.Valid([]byte(trimmed)) {
		return nil, errors.New(`its value starts like JSON, but is not valid JSON; ` +
			`put keys and text in double quotes, and write a line break as \n`)
	}
	documents, faults := new(yamltree.Parser).Parse([]byte(text))
	if len(faults) > 0 || len(documents) != 1 {
		return nil, errNoMapping
	}
	if tree := documents[0].Tree; yamltree.IsMapping(tree) || yamltree.IsList(tree) {
		return tree, nil
	}
	return nil, errNoMapping
}

func scalarText(n *yamltree.Node) (string, error) {
	text, ok := yamltree.Verbatim(n)
	if !ok {
		return "", errors.New("the field holds a list, a mapping or a YAML tag; name a single value")
	}
	return text, nil
}

func decodeBase64(text string) (string, error) {
	decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil {
		return "", errors.New("its value is not base64; to take it as it is, use stringData, without decode=base64")
	}
	return string(decoded), nil
}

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
