package ssm

import (
	"strings"

	"github.com/precast-krm/precast/internal/secret/entries"
	"github.com/precast-krm/precast/internal/secret/ref"
)

// describe fills the child with what each entry is made of, in place of its ciphertext.
func (s *source) describe(mask func(secret []byte) string) {
	shown := s.sealed.Spec.EncryptedData
	for _, e := range s.entries {
		var text strings.Builder
		for _, part := range e.parts {
			if part.Reference == nil {
				text.WriteString(mask([]byte(part.Literal.Reveal())))
			} else {
				text.WriteString(showReference(part.Reference))
			}
		}
		shown[e.Key] = text.String()
	}
	if s.lookup != nil {
		key, text := s.lookup.show()
		shown[key] = text
	}
}

// showReference adds what the Secret, rather than the reference's text, says.
func showReference(r *ref.Reference) string {
	text := r.Text
	if r.Base64 && !strings.Contains(text, "decode=") {
		text += "(decoded)"
	}
	if r.Request.Role != "" && !strings.Contains(text, "role_arn=") {
		text += "(as " + r.Request.Role + ")"
	}
	return text
}

// show uses the key * for entries whose keys only the parameters can tell.
func (l *lookup) show() (key, text string) {
	text = ref.Prefix + strings.TrimPrefix(l.request.Name.String(), "/")
	if l.request.Role != "" {
		text += "?role_arn=" + l.request.Role
	}
	switch {
	case l.kind == entries.StringList:
		return l.kind, text + " (and an entry for each item)"
	case l.kind == entries.Directory && l.pathKeys:
		return "*", text + " (an entry for each parameter below, by path)"
	case l.kind == entries.Directory:
		return "*", text + " (an entry for each parameter below)"
	}
	return l.kind, text
}
