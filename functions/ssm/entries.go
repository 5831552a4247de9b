package ssm

import (
	"errors"
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/secret/splice"
)

// entry is one key of a Secret or ConfigMap, cut into literals and references.
type entry struct {
	key  string
	path *field.Path
	text splice.Text
}

const mereTextCure = "or if it is mere text, set the annotation " + api.IgnoreReferencesAnnotation + `: "true"`

var fluxVariablePattern = regexp.MustCompile(`\$\{[A-Za-z_]\w*[^{}\s]*\}`)

func isValidKey(key string) bool { return len(validation.IsConfigMapKey(key)) == 0 }

// addEntry checks an entry of a Secret, even one that stringData overrides.
func (s *source) addEntry(written seal.Entry) {
	switch {
	case s.grammar.HasReference(written.Key):
		s.report.Errorf(written.Path, "a reference cannot be a key, since keys are not encrypted; make it the value")
	case !isValidKey(written.Key):
		s.report.Errorf(written.Path, "this cannot be a Secret's key; use at most 253 letters, digits and - _ .")
	}
	text, err := s.parse(written)
	if err != nil {
		s.report.Errorf(written.Path, "%v", err)
	}
	if e := (entry{written.Key, written.Path, text}); !written.Overridden {
		s.entries = append(s.entries, e)
		s.checkLiterals(e)
	}
}

func (s *source) parse(e seal.Entry) (text splice.Text, err error) {
	if text = splice.Literal(e.Text); !seal.IgnoresReferences(s.object) {
		text, err = splice.Parse(s.grammar, e.Key, e.Text.Reveal())
	}
	if err != nil || !e.NotBase64 {
		return text, err
	}
	// A reference may stand in data in place of base64. As with vals, the parameter then holds the base64.
	switch r := text.Whole(); {
	case r == nil:
		return splice.Text{}, errors.New("this is neither base64 nor one whole reference; move it to stringData")
	case r.Encoding == ref.EncodeBase64 && !r.Base64:
		r.Encoding = "" // data would only decode it again
	case r.Encoding != "":
		return splice.Text{}, errors.New("data holds base64, which this encoding is not; move it to stringData")
	case !r.Base64:
		r.Base64 = true
		s.report.Warnf(e.Path, "data holds base64, so the parameter's value will be decoded; "+
			"say so with decode=base64, or move the reference to stringData")
	}
	return text, nil
}

// checkLiterals looks for what the author expects to be filled in, and sealing would freeze.
func (s *source) checkLiterals(e entry) {
	for _, literal := range e.text.Literals() {
		if err := s.grammar.Disguised(literal.Reveal()); err != nil && !seal.IgnoresReferences(s.object) {
			s.report.Errorf(e.path, "%v, %s", err, mereTextCure)
		}
		if fluxVariablePattern.MatchString(literal.Reveal()) {
			s.report.Notef(e.path, "a ${variable} in a sealed entry stays as it is, since Flux cannot fill it in "+
				"once it is encrypted; if Flux was meant to, move that text to a ConfigMap or a parameter")
		}
	}
}
