package ssm

import (
	"maps"
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
)

// placeholder stands for ciphertext. It is not base64, so no controller tries to decrypt it.
const placeholder = "(preview)"

// anyValue stands for a value that was not read. Every type of Secret takes it for every entry.
var anyValue = secret.New("{}")

// preview gives each source the children that a render would, with placeholders for all that values decide.
func (r *run) preview(sources []*source) {
	fingerprint := r.keyFingerprint() // under Argo CD, the repository has no certificate
	for _, s := range sources {
		s.previewed = true
		if s.isSecret() {
			r.previewSecret(s, fingerprint)
		} else {
			s.describeConfigMap(asFilledIn)
		}
		if !s.isSecret() && len(s.readers) > 0 {
			s.copyConfigMap()
		}
		if s.rolled != nil {
			s.rolled.GetLabels()[api.PreviewLabel] = "true"
		}
	}
}

func (r *run) previewSecret(s *source, fingerprint string) {
	known, complete := r.checkKnownEntries(s)
	if !complete {
		s.report.Notef(nil, "the preview lacks the entries whose keys only the parameters can tell")
	}
	for key := range known {
		s.sealed.Spec.EncryptedData[key] = placeholder
	}
	s.sealed.Labels = map[string]string{api.PreviewLabel: "true"}
	s.recordRegion(r.cfg.SSM.Region)
	if fingerprint != "" {
		s.sealed.Annotations[api.KeyFingerprintAnnotation] = fingerprint
	}
	if len(s.readers) > 0 {
		rolled := s.copySecret(s.object.ID.Name + "-" + strings.Repeat("0", seal.SuffixLength))
		rolled.Spec.EncryptedData = s.sealed.Spec.EncryptedData
	}
}

// checkWithoutValues reports what a render would, as far as that needs no value. It
// works on copies, so that the sources can still be described.
func (r *run) checkWithoutValues(sources []*source) {
	if !r.cfg.AsRender {
		return
	}
	trial := *r
	trial.Run = &krm.Run{Index: r.Index, Findings: r.RenderFindings}
	var secrets []*source
	for _, s := range sources {
		if s.isSecret() {
			copied, sealed := *s, *s.sealed
			sealed.Annotations, sealed.Spec.EncryptedData = maps.Clone(sealed.Annotations), map[string]string{}
			copied.sealed, copied.report = &sealed, trial.Findings.On(s.object)
			secrets = append(secrets, &copied)
		}
	}
	if r.cfg.SSM.Offline {
		trial.keepSealed(secrets)
		return
	}
	trial.loadSealer()
	parameterSource(r.cfg, nil, trial.Findings)
	for _, s := range secrets {
		trial.checkKnownEntries(s)
	}
}

// checkKnownEntries returns the entries of a Secret that the input and the lock tell of, and
// whether those are all. A Secret that reads nothing gets every check of a render.
func (r *run) checkKnownEntries(s *source) (known values, complete bool) {
	if !s.written.NamesParameters {
		known = s.values(nil)
		s.checkContent(known)
		return known, true
	}
	known, complete = values{}, !s.written.Open
	for key := range s.written.Entries {
		known[key] = anyValue
	}
	if members := r.lockedMembers(s); members != nil {
		maps.Copy(known, s.directoryValues(members))
		complete = s.from == nil
	}
	if complete {
		s.checkType(known)
	}
	return known, complete
}

// lockedMembers returns nil unless the Secret reads a directory that is locked.
func (r *run) lockedMembers(s *source) (members []store.Parameter) {
	if s.lookup == nil || !s.lookup.request.Directory || !r.locking.applies(s.lookup.request) {
		return nil
	}
	for _, read := range r.locking.reads(s.lookup.request) {
		members = append(members, store.Parameter{Path: read.Name.Path(), Value: anyValue})
	}
	return members
}
