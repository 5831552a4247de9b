package ssm

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/yamltree"
)

// keepSealed gives each source the ciphertext that the input already has for it.
// The rest of the child is made anew, so that patches do not pile up.
func (r *run) keepSealed(sources []*source) {
	sealer := seal.Load(r.cfg, r.Findings)
	if sealer == nil {
		abandon(sources)
		return
	}
	copies := r.earlierCopies()
	for _, s := range sources {
		kept := r.Index.Get(krm.ID{GroupKind: seal.SealedKind, Namespace: s.sealed.Namespace, Name: s.sealed.Name})
		err := cmp.Or(s.keep(sealer, s.sealed, kept), s.keepCopy(sealer, copies[s.object.ID]),
			s.keepLiterals(sealer), s.checkRegion(r.cfg.SSM.Region))
		if err != nil {
			s.report.Errorf(nil, "ssm.offline is set, and %v; "+
				"render once with access to the parameters and without ssm.offline", err)
		}
	}
}

// keepLiterals comes after the ciphertext is kept.
func (s *source) keepLiterals(sealer *seal.Sealer) error {
	s.literalHash = s.hashLiterals(sealer)
	recorded := s.object.Annotations[api.LiteralHashAnnotation]
	switch {
	case s.literalHash == "" || s.literalHash == recorded:
		return nil
	case recorded == "":
		return errors.New("this Secret has literal text or a default, which cannot be checked until a run " +
			"as kpt's function has added " + api.LiteralHashAnnotation)
	}
	return errors.New("this Secret's literal text or default is not what its SealedSecret was made from")
}

// writeLiteralHashes records each hash on its Secret, where a host keeps that. It takes the hash
// off any other Secret, which may be on its way to a cluster.
func (r *run) writeLiteralHashes(sources []*source) {
	hashes := map[krm.ID]string{}
	for _, s := range sources {
		hashes[s.object.ID] = s.literalHash
	}
	r.Edits = append(r.Edits, func(output []*krm.Object) {
		for i, o := range output {
			if o.Annotations[api.LiteralHashAnnotation] != hashes[o.ID] {
				output[i] = o.WithAnnotation(api.LiteralHashAnnotation, hashes[o.ID])
			}
		}
	})
}

// recordRegion notes the settings' region if a value was read there for want of one of its own.
func (s *source) recordRegion(region string) {
	for _, request := range s.requests() {
		if s.isSecret() && region != "" && request.Where().Region == "" {
			s.sealed.Annotations[api.RegionAnnotation] = region
		}
	}
}

// checkRegion has nothing to compare if either render left the region to the AWS environment.
func (s *source) checkRegion(region string) error {
	if recorded := s.sealed.Annotations[api.RegionAnnotation]; recorded != "" && region != "" && recorded != region {
		return fmt.Errorf("its SealedSecret has values from %q, while ssm.region is %s", recorded, region)
	}
	return nil
}

func (s *source) keepCopy(sealer *seal.Sealer, copies []*krm.Object) error {
	if len(s.readers) == 0 {
		return nil
	}
	if len(copies) != 1 {
		return errors.New("the input does not have exactly one rolled copy of this Secret for its pods")
	}
	return s.keep(sealer, s.copySecret(copies[0].ID.Name), copies[0])
}

func (s *source) keep(sealer *seal.Sealer, sealed *seal.SealedSecret, kept *krm.Object) error {
	if kept == nil {
		return errors.New("the input has no SealedSecret of this name to keep")
	}
	hash, ciphertexts := s.hash(sealer, sealed), yamltree.TextMap(kept.Tree(), "spec", "encryptedData")
	switch {
	case kept.Annotations[api.SourceHashAnnotation] != hash:
		return fmt.Errorf("this Secret or the certificate is not what its SealedSecret%s was made from", kept.SeeLocation())
	case !s.isCoveredBy(ciphertexts):
		return fmt.Errorf("the entries of its SealedSecret%s have been edited", kept.SeeLocation())
	}
	maps.Copy(sealed.Spec.EncryptedData, ciphertexts)
	sealed.Annotations[api.SourceHashAnnotation] = hash
	sealed.Annotations[api.KeyFingerprintAnnotation] = sealer.KeyFingerprint()
	if region := kept.Annotations[api.RegionAnnotation]; region != "" {
		sealed.Annotations[api.RegionAnnotation] = region
	}
	return nil
}

// isCoveredBy reports whether ciphertexts has the Secret's keys, as far as they
// are known without its parameters, and holds nothing but ciphertext.
func (s *source) isCoveredBy(ciphertexts map[string]string) bool {
	for key, text := range ciphertexts {
		if _, known := s.written.Entries[key]; !isCiphertext(text) || !known && !s.written.Open {
			return false
		}
	}
	optional := map[*field.Path]bool{}
	for path, r := range s.references() {
		optional[path] = optional[path] || r.Optional
	}
	for key, e := range s.written.Entries {
		if ciphertexts[key] == "" && !optional[e.Path] {
			return false
		}
	}
	isRequired := func(r *ref.Reference) bool { return !r.Optional }
	return len(ciphertexts) > 0 || s.lookup == nil && !slices.ContainsFunc(s.from, isRequired)
}

// minCiphertextSize is that of an empty value under a 2048-bit key.
const minCiphertextSize = 2 + 256 + 16

func isCiphertext(text string) bool {
	decoded, err := base64.StdEncoding.DecodeString(text)
	return err == nil && len(decoded) >= minCiphertextSize
}
