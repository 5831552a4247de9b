package ssm

import (
	"cmp"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"

	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// The hash is a stored format, which docs/security.md specifies. A change to
// what it covers needs a new version, and this one kept for checking.
const (
	hashVersion = "v1"
	hashTag     = "precast.dev/source-hash/" + hashVersion
)

// hash sums up all that the SealedSecret is made from, but for values. Of a
// literal it takes only the place, since anyone could test guesses against it.
func (s *source) hash(sealer *seal.Sealer) string {
	fields := slices.Concat(templateFields(s.sealed), s.lookup.fields())
	byKey := func(a, b entry) int { return cmp.Compare(a.Key, b.Key) }
	for _, e := range slices.SortedFunc(slices.Values(s.entries), byKey) {
		fields = append(fields, "entry", e.Key)
		for _, part := range e.parts {
			fields = append(fields, partFields(part)...)
		}
	}
	return hashVersion + ":" + hex.EncodeToString(sealer.Fingerprint(hashTag, fields...))
}

func templateFields(sealed *seal.SealedSecret) []string {
	template := sealed.Spec.Template
	immutable := strconv.FormatBool(template.Immutable != nil && *template.Immutable)
	return slices.Concat(
		[]string{sealed.Namespace, sealed.Name, string(sealed.Scope()), string(template.Type), immutable},
		mapFields("label", template.Metadata.Labels),
		mapFields("annotation", template.Metadata.Annotations))
}

func mapFields(tag string, m map[string]string) (fields []string) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		fields = append(fields, tag, key, m[key])
	}
	return fields
}

func (l *lookup) fields() []string {
	if l == nil {
		return nil
	}
	return []string{"lookup", l.kind, l.request.Name.String(), l.request.Role, strconv.FormatBool(l.pathKeys)}
}

func partFields(part ref.Part) []string {
	r := part.Reference
	if r == nil {
		return []string{"literal"}
	}
	q := r.Request
	return []string{"reference", q.Name.String(), q.Region, q.Profile, q.Role, r.Field, strconv.FormatBool(r.Base64)}
}
