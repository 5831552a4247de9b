package ssm

import (
	"fmt"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/splice"
)

var entriesFromPath = annotationsPath.Key(api.EntriesFromAnnotation)

// readEntriesFrom returns nil if the annotation is absent or wrong.
func (s *source) readEntriesFrom() []*ref.Reference {
	written, isSet := s.object.Annotations[api.EntriesFromAnnotation]
	if !isSet {
		return nil
	}
	text, err := splice.Parse("", written, s.variables)
	if err != nil {
		s.report.Errorf(entriesFromPath, "%v", err)
		return nil
	}
	if !text.IsOnlyReferences() {
		s.report.Errorf(entriesFromPath, "this is not one whole reference on each line; write one such as %sapp/db",
			ref.Prefix)
		return nil
	}
	for _, r := range text.References() {
		if r.Encoding != "" {
			s.report.Errorf(entriesFromPath, "there is no text around these values to encode them for; remove that option")
		}
	}
	return text.References()
}

// fieldValues returns an entry for each key of each mapping.
func (s *source) fieldValues(results fetched) values {
	found, origins := values{}, map[string]string{}
	for _, r := range s.from {
		fields, err := r.Fields(results[r.Request])
		if err != nil {
			s.report.Errorf(entriesFromPath, "%v", err)
		}
		for _, f := range fields {
			key, origin := r.Prefix+f.Key.Reveal(), fmt.Sprintf("key %d of %s", f.Position, r.Request.Name.Describe())
			if s.keyStyle == envKeys {
				key = envName(key)
			}
			switch {
			case !isValidKey(key):
				s.report.Errorf(entriesFromPath, "%s cannot be a Secret's key; use at most 253 letters, digits and - _ ., "+
					"or leave it out with the option keys", origin)
			case origins[key] != "":
				s.report.Errorf(entriesFromPath, "%s and %s give the same entry; "+
					"keep them apart with the option prefix or keys", origins[key], origin)
			}
			found[key], origins[key] = f.Value, origin
		}
	}
	return found
}
