package ssm

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"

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
