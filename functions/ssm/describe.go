package ssm

import (
	"strings"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/secret/splice"
)

// masker returns what a diff shows in place of literal text.
type masker = func(secret []byte) string

// describe fills the child with what each entry is made of, in place of its ciphertext.
// The keys * and ** stand for entries whose keys only the parameters can tell.
func (s *source) describe(mask masker) {
	if !s.isSecret() {
		s.describeConfigMap()
		return
	}
	shown := s.sealed.Spec.EncryptedData
	for _, e := range s.entries {
		shown[e.key] = showText(e.text, mask)
	}
	if s.lookup != nil {
		key, text := s.showLookup()
		shown[key] = text
	}
	for _, r := range s.from {
		line := showReference(r, mask) + " (an entry for each key" + s.showKeyStyle() + ")"
		shown["**"] = strings.TrimPrefix(shown["**"]+"\n"+line, "\n")
	}
	if s.rolls { // the copy's name depends on the values, so the Secret stands for both
		s.sealed.Annotations[api.RollAnnotation], s.sealed.Spec.Template.Immutable = "true", s.immutable
	}
}

func showText(text splice.Text, mask masker) string {
	var shown strings.Builder
	for _, part := range text.Parts {
		if part.Reference == nil {
			shown.WriteString(mask([]byte(part.Literal.Reveal())))
		} else {
			shown.WriteString(showReference(part.Reference, mask))
		}
	}
	return shown.String()
}

// showReference adds what the Secret, rather than the reference's text, says.
func showReference(r *ref.Reference, mask masker) string {
	text := r.Text
	if r.Default != nil {
		text = strings.Replace(text, ref.HiddenDefault, "default="+mask([]byte(r.Default.Reveal())), 1)
	}
	if r.Base64 && !strings.Contains(text, "decode=") {
		text += "(decoded)"
	}
	if r.Request.Role != "" && !strings.Contains(text, "role_arn=") {
		text += "(as " + r.Request.Role + ")"
	}
	return text
}

func (s *source) showLookup() (key, text string) {
	request := s.lookup.request
	text = ref.Prefix + strings.TrimPrefix(request.Name.String(), "/")
	if request.Role != "" {
		text += "?role_arn=" + request.Role
	}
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
