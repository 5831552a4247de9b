package ssm

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
)

// The values of api.DirectoryKeysAnnotation.
const (
	basenameKeys = "basename"
	pathKeys     = "path"
	envKeys      = "env"
)

func (s *source) readKeyStyle() string {
	if s.lookup == nil && s.from == nil {
		return ""
	}
	style := s.readChoice(api.DirectoryKeysAnnotation, basenameKeys, pathKeys, envKeys)
	isUsed := s.lookup != nil && s.lookup.request.Directory || s.from != nil && style == envKeys
	if style != "" && !isUsed {
		s.report.Warnf(annotationsPath.Key(api.DirectoryKeysAnnotation), "this has no effect unless the type is "+
			"Directory, or it is env and %s is set; remove it", api.EntriesFromAnnotation)
	}
	return style
}

var envSeparators = strings.NewReplacer("/", "_", "-", "_", ".", "_")

// envName makes DB_HOST of db/host, db-host and db.host.
func envName(key string) string { return strings.ToUpper(envSeparators.Replace(key)) }

// lookupValues returns the entries that aws-ssm makes of what the lookup found.
func (s *source) lookupValues(found []store.Parameter) values {
	switch s.lookup.kind {
	case seal.Directory:
		return s.directoryValues(found)
	case seal.StringList:
		items, err := listValues(found[0])
		if err != nil {
			s.report.Errorf(s.lookup.path, "%v", err)
		}
		return items
	}
	return values{s.lookup.kind: found[0].Value}
}

func (s *source) directoryValues(found []store.Parameter) values {
	members, owners := values{}, map[string]string{}
	for _, p := range found {
		key, cure := s.directoryKey(p)
		switch {
		case !isValidKey(key):
			s.report.Errorf(s.lookup.path, "%s gives a key that is too long or starts with two dots; rename it", p.Path)
		case owners[key] != "":
			s.report.Errorf(s.lookup.path, "%s and %s both give the key %s; %s", owners[key], p.Path, key, cure)
		default:
			members[key], owners[key] = p.Value, p.Path
		}
	}
	return members
}

// directoryKey also returns what to do if another parameter gives the same key.
func (s *source) directoryKey(p store.Parameter) (key, cure string) {
	relative := strings.TrimPrefix(p.Path, s.lookup.request.Name.AsParent())
	switch s.keyStyle {
	case pathKeys:
		return strings.ReplaceAll(relative, "/", "_"), "rename one"
	case envKeys:
		return envName(relative), "rename one"
	}
	return path.Base(p.Path), "rename one, or set the annotation " + api.DirectoryKeysAnnotation + ": path"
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
	items[seal.StringList] = list.Value
	return items, nil
}

// checkItem keeps a SecureString's text out of the keys, which are not encrypted.
// A bare password, or a token that ends in base64's padding, would be all key.
func checkItem(key, value string, secure bool) error {
	switch {
	case !isValidKey(key):
		return errors.New("does not start with a valid key; " +
			"write key=value, with only letters, digits and - _ . before the =")
	case secure && strings.Trim(value, "=") == "":
		return errors.New("has no value, so anyone could read this part of a SecureString as a key; write key=value")
	}
	return nil
}
