package ssm

import (
	"fmt"
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
)

// describe gives a Secret's child the keys that are known. Only for a diff does it fill anything in.
func (r *run) describe(s *source) {
	switch {
	case r.Mask == nil && s.isSecret():
		for key := range s.written.Entries {
			s.sealed.Spec.EncryptedData[key] = ""
		}
	case r.Mask == nil:
		s.describeConfigMap(asFilledIn)
	case s.isSecret():
		r.sketchSecret(s)
	default:
		r.sketchConfigMap(s)
	}
}

// sketchSecret shows what each entry is made of, so that the children differ where those of a render would.
// The keys * and ** stand for entries whose keys only the parameters can tell.
func (r *run) sketchSecret(s *source) {
	shown := map[string]string{}
	for _, e := range s.entries {
		shown[e.key] = e.show(r.showReference, func(text string) string { return r.Mask(krm.UnknownLiteral, text) })
	}
	if s.lookup != nil {
		key, text := s.showLookup()
		shown[key] = text + r.showValue(s.lookup.request)
	}
	for _, from := range s.from {
		line := r.showReference(from) + " (an entry for each key" + s.showKeyStyle() + ")"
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

func (r *run) sketchConfigMap(s *source) {
	s.describeConfigMap(r.showReference)
	if len(s.readers) > 0 {
		s.copyConfigMap()
		s.rolled.SetName(s.object.ID.Name + "-" + r.Mask(krm.UnknownSuffix, s.rolled.GetName()))
	}
}

func (s *source) describeConfigMap(showReference func(*ref.Reference) string) {
	s.filled = values{}
	for _, e := range s.entries {
		s.filled[e.key] = secret.New(e.show(showReference, func(text string) string { return text }))
	}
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

func asFilledIn(reference *ref.Reference) string { return reference.Text }

// showReference leaves the variables as they are written, so that it reads the same in every environment.
func (r *run) showReference(reference *ref.Reference) string {
	text := reference.Written
	if reference.Default != nil {
		text = strings.Replace(text, ref.HiddenDefault, "default="+r.Mask(krm.UnknownLiteral, reference.Default.Reveal()), 1)
	}
	if reference.Base64 && !strings.Contains(text, "decode=") {
		text += "(decoded)"
	}
	return text + r.showValue(reference.Request)
}

// showValue differs when the settings, the lock or an annotation make a request read something else.
func (r *run) showValue(request store.Request) string {
	p := r.locking.parameter(request)
	return r.Mask(krm.UnknownValue, fmt.Sprintf("%s %s %s %v", p.phrase(p.Name), p.Region, p.Version, p.entry))
}

func (s *source) showLookup() (key, text string) {
	name, _ := s.readOperatorAnnotation(seal.NameAnnotation)
	text = ref.Prefix + strings.TrimPrefix(name, "/")
	switch s.lookup.kind {
	case seal.StringList:
		return s.lookup.kind, text + " (and an entry for each item)"
	case seal.Directory:
		return "*", text + " (an entry for each parameter below" + s.showKeyStyle() + ")"
	}
	return s.lookup.kind, text
}

func (s *source) showKeyStyle() string {
	return map[string]string{pathKeys: ", by path", envKeys: ", named for the environment"}[s.keyStyle]
}
