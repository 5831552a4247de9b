package ssm

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
)

// values holds a Secret's values by key.
type values = map[string]secret.Value

// values returns the source's entries, given that no request failed.
// As with aws-ssm, what annotations yield replaces a literal of the same key.
func (s *source) values() values {
	all := s.annotationValues()
	for _, e := range s.entries {
		_, taken := all[e.key]
		if taken && len(e.text.References()) > 0 {
			s.report.Errorf(e.path, "the Secret's annotations yield this key too; rename it")
		}
		if value, present := s.entryValue(e); present && !taken {
			all[e.key] = value
		}
	}
	return all
}

// entryValue reports false if the entry has an error, or is left out because something optional is missing.
func (s *source) entryValue(e entry) (secret.Value, bool) {
	found, references := map[*ref.Reference]secret.Value{}, e.text.References()
	for _, r := range references {
		value, err := r.Value(s.results[r.Request])
		if s.report.Check(e.path, err) && value != nil {
			found[r] = *value
		}
	}
	if len(found) < len(references) {
		return secret.Value{}, false
	}
	value, err := e.text.Fill(found)
	return value, s.report.Check(e.path, err)
}

// annotationValues returns the entries that aws-ssm's annotations yield, and one for each key of each mapping.
func (s *source) annotationValues() values {
	all, origins := values{}, map[string]string{}
	switch {
	case s.lookup == nil:
	case s.lookup.Directory:
		all = s.directoryValues(s.results[s.lookup.Request].Parameters)
	case s.lookup.kind == seal.StringList:
		var err error
		all, err = listValues(s.results[s.lookup.Request].Parameters[0])
		s.report.Check(s.lookup.path, err)
	default:
		all[s.lookup.kind] = s.results[s.lookup.Request].Parameters[0].Value
	}
	for _, r := range s.from {
		fields, err := r.Fields(s.results[r.Request])
		s.report.Check(entriesFromPath, err)
		for _, f := range fields {
			key, origin := r.Prefix+f.Key.Reveal(), fmt.Sprintf("key %d of %s", f.Position, r.Request.Name.Describe())
			if s.keyStyle == envKeys {
				key = envName(key)
			}
			if !isValidKey(key) {
				s.report.Errorf(entriesFromPath, "%s cannot be a Secret's key; use at most 253 letters, digits and - _ ., "+
					"or leave it out with the option keys", origin)
			} else if _, taken := all[key]; taken {
				s.report.Errorf(entriesFromPath, "%s and %s give the same entry; keep them apart with the option prefix or keys",
					cmp.Or(origins[key], "aws-ssm's annotations"), origin)
			}
			all[key], origins[key] = f.Value, origin
		}
	}
	return all
}

var envSeparators = strings.NewReplacer("/", "_", "-", "_", ".", "_")

// envName makes DB_HOST of db/host, db-host and db.host.
func envName(key string) string { return strings.ToUpper(envSeparators.Replace(key)) }

func (s *source) directoryValues(found []store.Parameter) values {
	members, owners := values{}, map[string]string{}
	for _, p := range found {
		relative := strings.TrimPrefix(p.Path, s.lookup.Name.AsParent())
		key, cure := path.Base(p.Path), "rename one, or set the annotation "+api.DirectoryKeysAnnotation+": path"
		switch s.keyStyle {
		case pathKeys:
			key, cure = strings.ReplaceAll(relative, "/", "_"), "rename one"
		case envKeys:
			key, cure = envName(relative), "rename one"
		}
		if !isValidKey(key) {
			s.report.Errorf(s.lookup.path, "%s gives a key that is too long or starts with two dots; rename it", p.Path)
		} else if owners[key] != "" {
			s.report.Errorf(s.lookup.path, "%s and %s both give the key %s; %s", owners[key], p.Path, key, cure)
		}
		members[key], owners[key] = p.Value, p.Path
	}
	return members
}

// listValues returns an entry for each item of a StringList, and one for the whole.
// Its errors give an item's number, never its text.
func listValues(list store.Parameter) (values, error) {
	items := values{}
	for i, item := range strings.Split(list.Value.Reveal(), ",") {
		item = strings.TrimSpace(item)
		key, value, _ := strings.Cut(item, "=")
		switch {
		case item == "":
		case !isValidKey(key):
			return values{}, fmt.Errorf("item %d of %s does not start with a valid key; write key=value, "+
				"with only letters, digits and - _ . before the =, or use the type String", i+1, list.Path)
		case list.Type == store.SecureString && strings.Trim(value, "=") == "":
			// Keys are not encrypted, and a bare password, or a token that ends in base64's padding, would be all key.
			return values{}, fmt.Errorf("item %d of %s has no value, so anyone could read this part of a SecureString "+
				"as a key; write key=value, or use the type String", i+1, list.Path)
		default:
			items[key] = secret.New(value)
		}
	}
	items[seal.StringList] = list.Value
	return items, nil
}

// seal only checks the values if there is no sealer.
func (r *run) seal(s *source, sealer *seal.Sealer) {
	all := s.values()
	if !s.failed() {
		r.checkContent(s, all)
	}
	if s.failed() || sealer == nil {
		return
	}
	s.recordRegion()
	children := []*seal.SealedSecret{s.sealed}
	if id := s.object.ID; len(s.readers) > 0 {
		children = append(children, s.copySecret(id.Name+"-"+sealer.Suffix(id.Namespace, id.Name, all)))
	}
	for _, sealed := range children {
		s.report.Check(nil, sealer.Seal(sealed, all))
		sealed.Annotations[api.SourceHashAnnotation] = s.hash(sealer, sealed)
	}
	s.literalHash = s.hashLiterals(sealer)
	s.checkSealedSize()
}
