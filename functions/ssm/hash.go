package ssm

import (
	"cmp"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// The hash is a stored format, which docs/security.md specifies. A new option
// may add fields where it is set. Any other change needs a new version.
const (
	hashVersion    = "v1"
	hashTag        = "precast.dev/source-hash/" + hashVersion
	literalHashTag = "precast.dev/literal-hash/" + hashVersion
)

// hash sums up all that the SealedSecret is made from, but for values. Of a
// literal it takes only the place, since anyone could test guesses against it.
func (s *source) hash(sealer *seal.Sealer, sealed *seal.SealedSecret) string {
	template := sealed.Spec.Template
	immutable := strconv.FormatBool(template.Immutable != nil && *template.Immutable)
	fields := slices.Concat(
		[]string{sealed.Namespace, sealed.Name, string(sealed.Scope()), string(template.Type), immutable},
		mapFields("label", template.Metadata.Labels),
		mapFields("annotation", template.Metadata.Annotations))
	if l := s.lookup; l != nil {
		fields = append(fields, "lookup", l.kind, l.Name.String(), l.Role, strconv.FormatBool(s.keyStyle == pathKeys))
	}
	for _, r := range s.from {
		fields = append(append(fields, "entries-from"), referenceFields(r)...)
	}
	fields = slices.Concat(fields, fieldsIf(s.keyStyle == envKeys, "env"), fieldsIf(s.rolls, "roll"))
	for _, e := range s.sortedEntries() {
		fields = append(fields, "entry", e.key)
		for _, part := range e.text.Parts {
			fields = append(fields, referenceFields(part.Reference)...)
		}
	}
	fields = append(fields, s.lockFields()...)
	return hashVersion + ":" + hex.EncodeToString(sealer.Hash(hashTag, fields...))
}

// hashLiterals ties the text that hash leaves out to the ciphertext that was made of it, or returns ""
// if there is none. It may go only on the source Secret, which shows that text anyway.
func (s *source) hashLiterals(sealer *seal.Sealer) string {
	var fields []string
	for _, e := range s.sortedEntries() {
		for _, part := range e.text.Parts {
			if part.Reference == nil {
				fields = append(fields, "literal", e.key, part.Literal.Reveal())
			} else if part.Reference.Default != nil {
				fields = append(fields, "default", e.key, part.Reference.Default.Reveal())
			}
		}
	}
	if fields == nil {
		return ""
	}
	fields = append(fields, mapFields("ciphertext", s.sealed.Spec.EncryptedData)...)
	return hashVersion + ":" + hex.EncodeToString(sealer.Hash(literalHashTag, fields...))
}

func (s *source) sortedEntries() []entry {
	return slices.SortedFunc(slices.Values(s.entries), func(a, b entry) int { return cmp.Compare(a.key, b.key) })
}

func mapFields(tag string, m map[string]string) (fields []string) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		fields = append(fields, tag, key, m[key])
	}
	return fields
}

// referenceFields takes nil for a literal.
func referenceFields(r *ref.Reference) []string {
	if r == nil {
		return []string{"literal"}
	}
	q := r.Request
	return slices.Concat(
		[]string{"reference", q.Name.String(), q.Region, q.Profile, q.Role, r.Field, strconv.FormatBool(r.Base64)},
		fieldsIf(q.Name.IsSecret(), "secret"),
		fieldsIf(r.Encoding != "", "encode", r.Encoding),
		fieldsIf(r.Default != nil, "default"),
		fieldsIf(r.Optional, "optional"),
		fieldsIf(r.Keys != nil, "keys", strings.Join(r.Keys, ",")),
		fieldsIf(r.Prefix != "", "prefix", r.Prefix))
}

func fieldsIf(isSet bool, fields ...string) []string {
	if !isSet {
		return nil
	}
	return fields
}

// lockFields are what the source hash takes from the lock, so that an offline render notices when that has moved.
func (s *source) lockFields() []string {
	var all [][]string
	for _, read := range s.reads {
		if !s.isLocked(read.Request) {
			continue
		}
		entry, _ := s.lock.Entry(s.located(read.Request)) // checkLock reports the error
		fields := []string{"locked", string(read.Name.Service()), read.Name.String(), entry.Identity()}
		for _, member := range slices.Sorted(maps.Keys(entry.Members)) {
			fields = append(fields, member, entry.Members[member].Identity())
		}
		all = append(all, fields)
	}
	slices.SortFunc(all, slices.Compare)
	return slices.Concat(all...)
}
