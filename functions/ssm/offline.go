package ssm

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/yamltree"
)

// keepSealed gives each source the ciphertext that the input already has for it.
// The rest of the child is made anew, so that patches do not pile up.
func (r *run) keepSealed(sources []*source) {
	sealer := seal.Load(r.cfg, r.RenderFindings)
	if sealer == nil {
		return
	}
	for _, s := range sources {
		err := r.keep(s, sealer, s.sealed)
		if copies := r.earlierCopies[s.object.ID]; len(s.readers) > 0 && len(copies) == 1 {
			err = cmp.Or(err, r.keep(s, sealer, s.copySecret(copies[0].ID.Name)))
		} else if len(s.readers) > 0 {
			err = cmp.Or(err, errors.New("the input does not have exactly one rolled copy of this Secret for its pods"))
		}
		s.literalHash = s.hashLiterals(sealer)
		if err != nil {
			s.report.Errorf(nil, "ssm.offline is set, and %v; "+
				"render once with access to the parameters and without ssm.offline", err)
		} else if s.literalHash != "" && s.literalHash != s.object.Annotations[api.LiteralHashAnnotation] {
			s.report.Errorf(nil, "ssm.offline is set, and this Secret has literal text or a default that is new or that "+
				"only kpt can record; run kpt's function once without ssm.offline, or put the whole entry in a parameter")
		}
	}
}

// recordRegion notes the settings' region if a value was read there for want of one of its own.
func (s *source) recordRegion() {
	if s.region != "" && slices.ContainsFunc(s.reads, func(r read) bool { return r.Where().Region == "" }) {
		s.sealed.Annotations[api.RegionAnnotation] = s.region
	}
}

// keep fills sealed from the input's SealedSecret of that name.
func (r *run) keep(s *source, sealer *seal.Sealer, sealed *seal.SealedSecret) error {
	kept := r.Index.Get(krm.ID{GroupKind: seal.SealedKind, Namespace: sealed.Namespace, Name: sealed.Name})
	if kept == nil {
		return errors.New("the input has no SealedSecret of this name to keep")
	}
	hash, ciphertexts := s.hash(sealer, sealed), yamltree.TextMap(kept.Tree(), "spec", "encryptedData")
	region := kept.Annotations[api.RegionAnnotation]
	switch {
	case kept.Annotations[api.SourceHashAnnotation] != hash:
		return fmt.Errorf("this Secret or the certificate is not what its SealedSecret%s was made from", kept.SeeLocation())
	case !s.isCoveredBy(ciphertexts):
		return fmt.Errorf("the entries of its SealedSecret%s have been edited", kept.SeeLocation())
	case region == "": // if either render leaves it to the AWS environment, there is nothing to compare
	case cmp.Or(r.cfg.SSM.Region, region) != region:
		return fmt.Errorf("its SealedSecret has values from %q, while ssm.region is %s", region, r.cfg.SSM.Region)
	default:
		sealed.Annotations[api.RegionAnnotation] = region
	}
	maps.Copy(sealed.Spec.EncryptedData, ciphertexts)
	sealed.Annotations[api.SourceHashAnnotation] = hash
	sealed.Annotations[api.KeyFingerprintAnnotation] = sealer.KeyFingerprint()
	return nil
}

// isCoveredBy reports whether ciphertexts has the Secret's keys, as far as they
// are known without its parameters, and holds nothing but ciphertext.
func (s *source) isCoveredBy(ciphertexts map[string]string) bool {
	const leastSize = 2 + 256 + 16 // of an empty value under a 2048-bit key
	for key, text := range ciphertexts {
		decoded, err := base64.StdEncoding.DecodeString(text)
		_, isKnown := s.written.Entries[key]
		if err != nil || len(decoded) < leastSize || !isKnown && !s.written.Open {
			return false
		}
	}
	isOptional := func(r *ref.Reference) bool { return r.Optional }
	for _, e := range s.entries {
		if ciphertexts[e.key] == "" && !slices.ContainsFunc(e.text.References(), isOptional) {
			return false
		}
	}
	if s.lookup != nil && !s.lookup.Directory && ciphertexts[s.lookup.kind] == "" {
		return false
	}
	isRequired := func(r *ref.Reference) bool { return !r.Optional }
	return len(ciphertexts) > 0 || s.lookup == nil && !slices.ContainsFunc(s.from, isRequired)
}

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
