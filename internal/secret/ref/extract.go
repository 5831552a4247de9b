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
	errNoField   = mayRunOn(errors.New("its value lacks the field that follows the #; correct the field"))
	errNoMapping = errors.New("its value is not a JSON or YAML mapping; mend it, or refer to all of it in one entry")
)

// Value returns what the reference stands for, before it is encoded. It returns nil for what is optional and missing.
func (r *Reference) Value(result store.Result) (*secret.Value, error) {
	return r.extract(result, false)
}

func (r *Reference) extract(result store.Result, mayBeNested bool) (*secret.Value, error) {
	text, err := r.find(result, mayBeNested)
	missing := errors.Is(err, store.ErrMissing) || errors.Is(err, errNoField)
	switch {
	case missing && r.Optional:
		return nil, nil //nolint:nilnil // neither a value nor a fault
	case missing && r.Default != nil:
		text, err = r.Default.Reveal(), nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.Request.Name.Describe(), err)
	}
	if !r.Base64 {
		return new(secret.New(text)), nil
	}
	decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil {
		return nil, fmt.Errorf("%s: its value is not base64; to take it as it is, use stringData, without decode=base64",
			r.Request.Name.Describe())
	}
	return new(secret.New(decoded)), nil
}

func (r *Reference) find(result store.Result, mayBeNested bool) (string, error) {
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
		index, err := strconv.ParseUint(step, 10, 0)
		if err == nil && index < uint64(len(yamltree.Items(node))) {
			node = node.Content[index]
		} else {
			node = yamltree.Get(node, pointerEscapes.Replace(step))
		}
	}
	if yamltree.IsNull(node) {
		return "", errNoField
	}
	if text, ok := textOf(node); ok && (mayBeNested || !yamltree.IsNested(node)) {
		return text, nil
	}
	return "", errors.New("the field holds a list, a mapping or a YAML tag; name a single value")
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// parseDocument returns a mapping or a list. It drops the parser's errors, which might quote the text.
func parseDocument(text string) (*yamltree.Node, error) {
	// YAML would read most broken JSON too, and turn the line breaks in its strings into spaces.
	trimmed := strings.TrimLeft(text, "\ufeff \t\r\n")
	if strings.IndexAny(trimmed, "{[") == 0 && !json.Valid([]byte(trimmed)) {
		return nil, errors.New(`its value starts like JSON, but is not valid JSON; ` +
			`put keys and text in double quotes, and write a line break as \n`)
	}
	documents, err := new(yamltree.Parser).Parse([]byte(text))
	if err != nil || len(documents) != 1 || !yamltree.IsNested(documents[0].Tree) {
		return nil, errNoMapping
	}
	if len(yamltree.RepeatedKeys(documents[0].Tree)) > 0 {
		return nil, errors.New("its value has a key twice, and readers differ on which counts; keep one")
	}
	return documents[0].Tree, nil
}

// Field is one top-level key of a JSON or YAML value. The key is secret too until it is known to be meant as one,
// since a password such as "hunter2: x" is a mapping too. So errors give only its Position, which starts at 1.
type Field struct {
	Key, Value secret.Value
	Position   int
}

// Fields returns the fields of the mapping that the reference stands for, in order, or those that its Keys pick.
func (r *Reference) Fields(result store.Result) ([]Field, error) {
	value, err := r.extract(result, true)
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
		text, ok := textOf(node)
		if !ok {
			return nil, fmt.Errorf("key %d of %s has no value, or a YAML tag; give it a value, in quotes", position, name)
		}
		fields = append(fields, Field{secret.New(key.Value), secret.New(text), position})
	}
	return fields, nil
}

// textOf returns a scalar as it is written, and a list or mapping as JSON. It refuses null and tags.
func textOf(n *yamltree.Node) (string, bool) {
	if yamltree.IsNested(n) {
		return asJSON(n), true
	}
	return yamltree.Verbatim(n)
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
