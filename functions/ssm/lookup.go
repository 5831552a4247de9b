package ssm

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/entries"
	"github.com/precast-krm/precast/internal/secret/store"
)

// values holds a Secret's values by key.
type values = map[string]secret.Value

// values returns the entries that aws-ssm makes of what the lookup found.
func (l *lookup) values(found []store.Parameter, report *krm.Report) values {
	switch l.kind {
	case entries.Directory:
		return l.directoryValues(found, report)
	case entries.StringList:
		items, err := listValues(found[0])
		if err != nil {
			report.Errorf(l.path, "%v", err)
		}
		return items
	}
	return values{l.kind: found[0].Value}
}

func (l *lookup) directoryValues(found []store.Parameter, report *krm.Report) values {
	members, owners := values{}, map[string]string{}
	for _, p := range found {
		key, cure := path.Base(p.Path), "rename one, or set the annotation "+api.DirectoryKeysAnnotation+": path"
		if l.pathKeys {
			key, cure = strings.ReplaceAll(strings.TrimPrefix(p.Path, l.request.Name.AsParent()), "/", "_"), "rename one"
		}
		switch {
		case !isValidKey(key):
			report.Errorf(l.path, "%s gives a key that is too long or starts with two dots; rename it", p.Path)
		case owners[key] != "":
			report.Errorf(l.path, "%s and %s both give the key %s; %s", owners[key], p.Path, key, cure)
		default:
			members[key], owners[key] = p.Value, p.Path
		}
	}
	return members
}

// listValues returns an entry for each item of a StringList, and one for the whole.
// Its errors give an item's number, never its text.
func listValues(list store.Parameter) (values, error) {
	items := values{}
	for i, item := range strings.Split(list.Value.Reveal(), ",") {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		key, value, _ := strings.Cut(item, "=")
		if err := checkItem(key, value, list.Type == store.SecureString); err != nil {
			return nil, fmt.Errorf("item %d of %s %w, or use the type String", i+1, list.Path, err)
		}
		items[key] = secret.New(value)
	}
	items[entries.StringList] = list.Value
	return items, nil
}

// checkItem keeps a SecureString's text out of the keys, which are not encrypted.
// A bare password, or a token that ends in base64's padding, would be all key.
func checkItem(key, value string, secure bool) error {
	switch {
	case !isValidKey(key):
		return errors.New("does not start with a valid key; write key=value, with letters, digits and - _ . as the key")
	case secure && strings.Trim(value, "=") == "":
		return errors.New("has no value, so anyone could read this part of a SecureString as a key; write key=value")
	}
	return nil
}
