package ref

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/yamltree"
)

var errNoField = fmt.Errorf("its value lacks the field that follows the #; correct the field, and %w", errMayRunOn)

// Value returns what the reference stands for, before it is encoded. It returns nil for what is optional and missing.
func (r *Reference) Value(result store.Result) (*secret.Value, error) {
	return r.extract(result, scalarText)
}

func (r *Reference) extract(result store.Result, textOf func(*yamltree.Node) (string, error)) (*secret.Value, error) {
	text, err := r.find(result, textOf)
	switch missing := errors.Is(err, store.ErrMissing) || errors.Is(err, errNoField); {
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
	mapping := parseMapping(text)
	if mapping == nil {
		return "", errors.New("its value is not a JSON or YAML mapping; mend it, or remove the #/field")
	}
	node := yamltree.Get(mapping, strings.Split(r.Field, "/")...)
	if yamltree.IsNull(node) {
		return "", errNoField
	}
	return textOf(node)
}

// Hint returns what a user may have meant by a reference whose parameter is missing, as the end of a message, or "".
func (r *Reference) Hint() string {
	if r.asField == "" {
		return ""
	}
	return "; if the # is meant to pick a field of a parameter, write " + r.asField
}

// parseMapping returns nil for any other text, since a parser's error might quote it.
func parseMapping(text string) *yamltree.Node {
	documents, faults := new(yamltree.Parser).Parse([]byte(text))
	if len(faults) > 0 || len(documents) != 1 || !yamltree.IsMapping(documents[0].Tree) {
		return nil
	}
	return documents[0].Tree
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
