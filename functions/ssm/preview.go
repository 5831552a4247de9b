package ssm

import (
	"fmt"
	"maps"
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/yamltree"
)

// placeholder stands for ciphertext. It is not base64, so no controller tries to decrypt it.
const placeholder = "(preview)"

// anyValue stands for a value that was not read. Every type of Secret takes it for every entry.
var anyValue = secret.New("{}")

// preview gives each source the children that a render would, with placeholders for all that values decide.
func (r *run) preview(sources []*source) {
	for _, s := range sources {
		if s.isSecret() {
			r.previewSecret(s)
		} else {
			labelled := yamltree.With(s.object.Tree(), yamltree.NewString("true"), "metadata", "labels", api.PreviewLabel)
			s.fill(s.object.WithTree(labelled), s.shownValues(s.withVariables))
		}
		if s.rolled != nil {
			s.rolled.GetLabels()[api.PreviewLabel] = "true"
		}
	}
}

func (r *run) previewSecret(s *source) {
	known, complete := r.checkKnownEntries(s)
	if !complete {
		s.report.Notef(nil, "the preview lacks the entries whose keys only the parameters can tell")
	}
	for key := range known {
		s.sealed.Spec.EncryptedData[key] = placeholder
	}
	s.sealed.Labels = map[string]string{api.PreviewLabel: "true"}
	s.recordRegion()
	if fingerprint := r.keyFingerprint(); fingerprint != "" { // under Argo CD, the repository has no certificate
		s.sealed.Annotations[api.KeyFingerprintAnnotation] = fingerprint
	}
	if len(s.readers) > 0 {
		s.copySecret(s.object.ID.Name + unknownSuffix).Spec.EncryptedData = s.sealed.Spec.EncryptedData
	}
}

// checkWithoutValues reports what a render would, as far as that needs no value. It
// works on copies, so that the sources can still be described.
func (r *run) checkWithoutValues(sources []*source) {
	var secrets []*source
	for _, s := range sources {
		if s.isSecret() {
			copied, sealed := *s, *s.sealed
			sealed.Annotations, sealed.Spec.EncryptedData = maps.Clone(sealed.Annotations), map[string]string{}
			copied.sealed, copied.report = &sealed, r.RenderFindings.On(s.object)
			secrets = append(secrets, &copied)
		}
	}
	if r.cfg.SSM.Offline {
		r.keepSealed(secrets)
		return
	}
	r.loadSealer()
	parameterSource(r.cfg, nil, r.RenderFindings)
	for _, s := range secrets {
		r.checkKnownEntries(s)
	}
}

// checkKnownEntries returns the entries of a Secret that the input and the lock tell of, and
// whether those are all. A Secret that reads nothing gets every check of a render.
func (r *run) checkKnownEntries(s *source) (known values, complete bool) {
	if !s.written.NamesParameters {
		known = s.values()
		r.checkContent(s, known)
		return known, true
	}
	known, complete = values{}, !s.written.Open
	for key := range s.written.Entries {
		known[key] = anyValue
	}
	if s.lookup != nil && s.lookup.Directory && s.isLocked(s.lookup.Request) {
		members := krm.Map(s.toFetch(s.lookup.Request), func(member store.Request) store.Parameter {
			return store.Parameter{Path: member.Name.Path(), Value: anyValue}
		})
		maps.Copy(known, s.directoryValues(members))
		complete = len(members) > 0 && s.from == nil
	}
	if complete {
		s.checkType(known)
	}
	return known, complete
}

// describe gives a Secret's child the keys that are known. Only for a diff does it fill anything in.
func (r *run) describe(sources []*source) {
	if r.cfg.AsRender {
		r.checkWithoutValues(sources)
	}
	for _, s := range sources {
		switch {
		case r.Mask == nil && s.isSecret():
			for key := range s.written.Entries {
				s.sealed.Spec.EncryptedData[key] = ""
			}
		case r.Mask == nil:
			s.readers = nil // another program could believe a copy's name
			s.fill(s.object, s.shownValues(s.withVariables))
		case s.isSecret():
			r.sketchSecret(s)
		default:
			s.fill(s.object, s.shownValues(s.maskedWith(r.Mask)))
			if s.rolled != nil {
				s.rolled.SetName(s.object.ID.Name + "-" + r.Mask(krm.UnknownSuffix, s.rolled.GetName()))
			}
		}
	}
}

// sketchSecret shows what each entry is made of, so that the children differ where those of a render would.
// The keys * and ** stand for entries whose keys only the parameters can tell.
func (r *run) sketchSecret(s *source) {
	shown, showReference := map[string]string{}, s.maskedWith(r.Mask)
	for _, e := range s.entries {
		shown[e.key] = e.show(showReference, func(text string) string { return r.Mask(krm.UnknownLiteral, text) })
	}
	keyStyle := map[string]string{pathKeys: ", by path", envKeys: ", named for the environment"}[s.keyStyle]
	if l := s.lookup; l != nil {
		name, _ := s.readOperatorAnnotation(seal.NameAnnotation)
		key, text := l.kind, ref.Prefix+strings.TrimPrefix(name, "/")
		switch l.kind {
		case seal.StringList:
			text += " (and an entry for each item)"
		case seal.Directory:
			key, text = "*", text+" (an entry for each parameter below"+keyStyle+")"
		}
		shown[key] = text + s.showValue(l.Request, r.Mask)
	}
	for _, from := range s.from {
		line := showReference(from) + " (an entry for each key" + keyStyle + ")"
		shown["**"] = strings.TrimPrefix(shown["**"]+"\n"+line, "\n")
	}
	role, _ := s.readEither(seal.RoleAnnotation, seal.LegacyRoleAnnotation)
	for key, text := range shown {
		if role != "" {
			text += " (as " + role + ")"
		}
		s.sealed.Spec.EncryptedData[key] = text + r.Mask(krm.UnknownCiphertext, r.keyFingerprint()+r.seedName)
	}
	if s.rolls { // a render records this in the source hash
		s.sealed.Annotations[api.RollAnnotation] = "true"
	}
	if len(s.readers) > 0 {
		seed := r.Mask(krm.UnknownCiphertext, r.seedName)
		suffix := r.Mask(krm.UnknownSuffix, fmt.Sprintf("%q %s", shown, seed)) // fmt sorts a map's keys
		s.copySecret(s.object.ID.Name + "-" + suffix).Spec.EncryptedData = s.sealed.Spec.EncryptedData
	}
}

// shownValues returns a ConfigMap's entries, with a text in place of each value.
func (s *source) shownValues(showReference func(*ref.Reference) string) values {
	shown := values{}
	for _, e := range s.entries {
		shown[e.key] = secret.New(e.show(showReference, func(text string) string { return text }))
	}
	return shown
}

func (e entry) show(showReference func(*ref.Reference) string, showLiteral func(string) string) string {
	var shown strings.Builder
	for _, part := range e.text.Parts {
		if part.Reference == nil {
			shown.WriteString(showLiteral(part.Literal.Reveal()))
		} else {
			shown.WriteString(showReference(part.Reference))
		}
	}
	return shown.String()
}

func (s *source) withVariables(r *ref.Reference) string { return s.variables.Show(r.Text) }

// maskedWith shows a reference with its variables as they are written, so that it reads the same in every environment.
func (s *source) maskedWith(mask krm.Mask) func(*ref.Reference) string {
	return func(r *ref.Reference) string {
		text := r.Text
		if r.Default != nil {
			text = strings.Replace(text, ref.HiddenDefault, "default="+mask(krm.UnknownLiteral, r.Default.Reveal()), 1)
		}
		return text + s.showValue(r.Request, mask)
	}
}

// showValue differs when the settings, the lock or an annotation make a request read something else.
func (s *source) showValue(request store.Request, mask krm.Mask) string {
	p := s.parameter(request)
	return mask(krm.UnknownValue, fmt.Sprintf("%s %s %s %v", p.phrase(p.Name), p.Region, p.Version, p.entry))
}
