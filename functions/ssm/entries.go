package ssm

import (
	"cmp"
	"errors"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/precast-krm/precast/internal/secret/entries"
	"github.com/precast-krm/precast/internal/secret/ref"
)

// entry is one key of a Secret, cut into literals and references.
type entry struct {
	entries.Entry
	parts []ref.Part
}

func isValidKey(key string) bool { return len(validation.IsConfigMapKey(key)) == 0 }

// addEntry checks an entry, even one that stringData overrides.
func (s *source) addEntry(written entries.Entry, role string) {
	if !isValidKey(written.Key) {
		s.report.Errorf(written.Path, "this cannot be a Secret's key; use at most 253 letters, digits and - _ .")
	}
	parts, err := s.parse(written)
	if err != nil {
		s.report.Errorf(written.Path, "%v", err)
	}
	for _, part := range parts {
		if r := part.Reference; r != nil {
			r.Request.Role = cmp.Or(r.Request.Role, role)
		}
	}
	if !written.Overridden {
		s.entries = append(s.entries, entry{written, parts})
	}
}

// parse takes a reference that stands in data in place of base64 as vals does: the parameter holds the base64.
func (s *source) parse(e entries.Entry) (parts []ref.Part, err error) {
	if parts = []ref.Part{{Literal: e.Text}}; !entries.IgnoresReferences(s.object) {
		parts, err = ref.ParseText(e.Text.Reveal())
	}
	switch {
	case err != nil || !e.NotBase64:
	case len(parts) != 1 || parts[0].Reference == nil:
		return nil, errors.New("this is neither base64 nor one whole reference; move it to stringData")
	case !parts[0].Reference.Base64:
		parts[0].Reference.Base64 = true
		s.report.Warnf(e.Path, "data holds base64, so the parameter's value will be decoded; "+
			"say so with decode=base64, or move the reference to stringData")
	}
	return parts, err
}
