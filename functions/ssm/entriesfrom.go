package ssm

import (
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/splice"
	"github.com/precast-krm/precast/internal/store"
)

var entriesFromPath = annotationsPath.Key(api.EntriesFromAnnotation)

// readEntriesFrom returns nil if the annotation is absent or wrong.
func (s *source) readEntriesFrom() *ref.Reference {
	written, isSet := s.object.Annotations[api.EntriesFromAnnotation]
	if !isSet {
		return nil
	}
	text, err := splice.Parse(s.grammar, "", strings.TrimSpace(written))
	switch r := text.Whole(); {
	case err != nil:
		s.report.Errorf(entriesFromPath, "%v", err)
	case r == nil:
		s.report.Errorf(entriesFromPath, "this is not one whole reference; write one such as %sapp/db", ref.Prefix)
	case r.Encoding != "":
		s.report.Errorf(entriesFromPath, "there is no text around these values to encode them for; remove that option")
	default:
		return r
	}
	return nil
}

// fieldValues returns an entry for each key of the mapping. Its errors give only a key's position,
// since what looks like a key may be part of a password.
func (s *source) fieldValues(result store.Result) values {
	fields, err := s.from.Fields(result)
	if err != nil {
		s.report.Errorf(entriesFromPath, "%v", err)
	}
	found, positions, name := values{}, map[string]int{}, s.from.Request.Name.Describe()
	for i, f := range fields {
		key := f.Key.Reveal()
		if s.keyStyle == envKeys {
			key = envName(key)
		}
		switch {
		case !isValidKey(key):
			s.report.Errorf(entriesFromPath, "key %d of %s cannot be a Secret's key; "+
				"use at most 253 letters, digits and - _ .", i+1, name)
		case positions[key] > 0:
			s.report.Errorf(entriesFromPath, "keys %d and %d of %s give the same entry; rename one", positions[key], i+1, name)
		}
		found[key], positions[key] = f.Value, i+1
	}
	return found
}
