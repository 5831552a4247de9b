package ssm

import (
	"errors"
	"fmt"
	"strings"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/store"
)

// listEntries returns what aws-ssm makes of a StringList: an entry for each item,
// and one for the whole. Its errors give an item's number, never its text.
func listEntries(list store.Parameter) (map[string]secret.Value, error) {
	entries := map[string]secret.Value{}
	for i, item := range strings.Split(list.Value.Reveal(), ",") {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		key, value, _ := strings.Cut(item, "=")
		if err := checkItem(key, value, list.Secure); err != nil {
			return nil, fmt.Errorf("item %d of %s %w, or use the type String", i+1, list.Path, err)
		}
		entries[key] = secret.New(value)
	}
	entries[typeStringList] = list.Value
	return entries, nil
}

// checkItem keeps a SecureString's text out of the keys, which are not encrypted.
// A bare password, or a token that ends in base64's padding, would be all key.
func checkItem(key, value string, secure bool) error {
	switch {
	case !isValidKey(key):
		return errors.New("does not start with a valid key; write key=value, with only letters, digits and - _ . before the =")
	case secure && strings.Trim(value, "=") == "":
		return errors.New("has no value, so this part of a SecureString would be a key, which anyone can read; write key=value")
	}
	return nil
}
