package ssm

import (
	"encoding/base64"
	"slices"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/yamltree"
)

const onlineCure = "render once with access to the parameters and without ssm.offline"

// keepSealed gives each source the ciphertext that the input already has for it.
// The rest of the child is made anew, so that patches do not pile up.
func (r *run) keepSealed(sources []*source) {
	sealer := seal.Load(r.cfg, r.Findings)
	if sealer == nil {
		abandon(sources)
		return
	}
	for _, s := range sources {
		if s.refuseLiterals(); !s.failed() {
			s.keep(r.Index.Get(s.childID()), s.hash(sealer))
		}
	}
}

func (s *source) refuseLiterals() {
	for _, e := range s.entries {
		if e.hasLiteral() {
			s.report.Errorf(e.path, "ssm.offline cannot tell whether literal text has changed; make this entry nothing but references, or move it to another Secret")
		}
	}
}

func (s *source) keep(kept *krm.Object, hash string) {
	if kept == nil {
		s.report.Errorf(nil, "ssm.offline is set, and the input has no SealedSecret of this name to keep; %s", onlineCure)
		return
	}
	ciphertexts := yamltree.TextMap(kept.Tree(), "spec", "encryptedData")
	switch {
	case kept.Annotations[api.SourceHashAnnotation] != hash:
		s.report.Errorf(nil, "ssm.offline is set, and this Secret or the certificate is not what its SealedSecret%s was made from; %s", kept.SeeLocation(), onlineCure)
	case !s.isCoveredBy(ciphertexts):
		s.report.Errorf(nil, "ssm.offline is set, and the entries of its SealedSecret%s have been edited; %s", kept.SeeLocation(), onlineCure)
	default:
		s.sealed.Spec.EncryptedData = ciphertexts
		s.sealed.Annotations[api.SourceHashAnnotation] = hash
	}
}

// isCoveredBy reports whether ciphertexts has the Secret's keys, as far as they
// are known without its parameters, and holds nothing but ciphertext.
func (s *source) isCoveredBy(ciphertexts map[string]string) bool {
	var keys []string
	for _, e := range s.entries {
		keys = append(keys, e.key)
	}
	if s.lookup != nil && s.lookup.kind != typeDirectory {
		keys = append(keys, s.lookup.kind)
	}
	open := s.lookup != nil && (s.lookup.kind == typeDirectory || s.lookup.kind == typeStringList)
	for key, text := range ciphertexts {
		if !isCiphertext(text) || !open && !slices.Contains(keys, key) {
			return false
		}
	}
	return len(ciphertexts) > 0 && !slices.ContainsFunc(keys, func(key string) bool { return ciphertexts[key] == "" })
}

// minCiphertextSize is that of an empty value under a 2048-bit key.
const minCiphertextSize = 2 + 256 + 16

func isCiphertext(text string) bool {
	decoded, err := base64.StdEncoding.DecodeString(text)
	return err == nil && len(decoded) >= minCiphertextSize
}
