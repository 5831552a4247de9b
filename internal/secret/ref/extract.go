package ref

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/yamltree"
)

// Extract returns what the reference stands for, given its parameter's value.
func (r *Reference) Extract(value secret.Value) (secret.Value, error) {
	text := value.Reveal()
	var err error
	if r.Field != "" {
		text, err = extractField(text, r.Field)
	}
	if r.Base64 && err == nil {
		text, err = decodeBase64(text)
	}
	if err != nil {
		return secret.Value{}, fmt.Errorf("parameter %s: %w", r.Request.Name, err)
	}
	return secret.New(text), nil
}

func extractField(text, path string) (string, error) {
	documents, faults := new(yamltree.Parser).Parse([]byte(text))
	if len(faults) > 0 || len(documents) != 1 || !yamltree.IsMapping(documents[0].Tree) {
		return "", errors.New("its value is not a JSON or YAML mapping; mend it, or remove the #/field")
	}
	node := yamltree.Get(documents[0].Tree, strings.Split(path, "/")...)
	if yamltree.IsNull(node) {
		return "", errors.New("its value lacks the field that follows the #; correct the field, and " + closeHint)
	}
	field, ok := yamltree.Verbatim(node)
	if !ok {
		return "", errors.New("the field that follows the # holds a list, a mapping or a YAML tag; name a single value")
	}
	return field, nil
}

func decodeBase64(text string) (string, error) {
	decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil {
		return "", errors.New("its value is not base64; to take it as it is, use stringData, without decode=base64")
	}
	return string(decoded), nil
}
