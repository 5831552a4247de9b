package ssm

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/host"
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
	case ref.HasReference(written.Key):
		s.report.Errorf(written.Path, "a reference cannot be a key, since keys are not encrypted; make it the value")
	case !isValidKey(written.Key):
		s.report.Errorf(written.Path, "this cannot be a Secret's key; use at most 253 letters, digits and - _ .")
	}
	text, err := s.parse(written)
	if err != nil {
		s.report.Errorf(written.Path, "%v", err)
	} else if !written.Overridden {
		s.entries = append(s.entries, entry{written.Key, written.Path, text})
		s.checkNothingIsFrozen(written)
	}
}

func (s *source) parse(e seal.Entry) (text splice.Text, err error) {
	text = splice.Literal(e.Text)
	if !seal.IgnoresReferences(s.object) {
		text, err = s.parseEntry(e.Key, e.Text.Reveal())
	}
	if err != nil || !e.NotBase64 {
		return text, err
	}
	// A reference may stand in data in place of base64. As with vals, the parameter then holds the base64.
	r := text.Whole()
	switch {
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

func (s *source) parseEntry(key, written string) (splice.Text, error) {
	text, err := splice.Parse(key, written, s.variables)
	shapesEntries := func(r *ref.Reference) bool { return r.Keys != nil || r.Prefix != "" }
	switch {
	case err != nil && !strings.Contains(written, ref.Prefix) && !strings.Contains(written, ref.SecretsPrefix):
		return text, fmt.Errorf("%w, %s", err, mereTextCure)
	case slices.ContainsFunc(text.References(), shapesEntries):
		return text, fmt.Errorf("the options keys and prefix work only in the annotation %s; remove them",
			api.EntriesFromAnnotation)
	}
	return text, err
}

// checkNothingIsFrozen looks for what Flux would have filled in or decrypted, and cannot once it is sealed.
func (s *source) checkNothingIsFrozen(e seal.Entry) {
	const cure = `or if it is meant as it stands, set the annotation ` + api.SealAnnotation + `: "true"`
	isSubstituted := !host.SkipsSubstitution(s.object.Labels, s.object.Annotations)
	switch {
	case seal.AsksToBeSealed(s.object):
	case e.Encrypted:
		s.report.Errorf(e.Path, "SOPS encrypted this, and Flux cannot decrypt it once it is sealed; "+
			"move it to a Secret of its own, %s", cure)
	case isSubstituted && fluxVariablePattern.MatchString(e.Text.Reveal()):
		s.report.Errorf(e.Path, "Flux cannot fill in a ${variable} once it is sealed; "+
			"move that text to a ConfigMap or a parameter, %s", cure)
	}
}

var entriesFromPath = annotationsPath.Key(api.EntriesFromAnnotation)

func (s *source) readEntriesFrom() []*ref.Reference {
	written, isSet := s.object.Annotations[api.EntriesFromAnnotation]
	if !isSet {
		return nil
	}
	text, err := splice.Parse("", written, s.variables)
	switch {
	case err != nil:
		s.report.Errorf(entriesFromPath, "%v", err)
	case !text.IsOnlyReferences():
		s.report.Errorf(entriesFromPath, "this is not one whole reference on each line; write one such as %sapp/db",
			ref.Prefix)
	case slices.ContainsFunc(text.References(), func(r *ref.Reference) bool { return r.Encoding != "" }):
		s.report.Errorf(entriesFromPath, "there is no text around these values to encode them for; remove that option")
	}
	return text.References()
}

// fieldValues returns an entry for each key of each mapping.
func (s *source) fieldValues(results fetched) values {
	found, origins := values{}, map[string]string{}
	for _, r := range s.from {
		fields, err := r.Fields(results[r.Request])
		if err != nil {
			s.report.Errorf(entriesFromPath, "%v", err)
		}
		for _, f := range fields {
			key, origin := r.Prefix+f.Key.Reveal(), fmt.Sprintf("key %d of %s", f.Position, r.Request.Name.Describe())
			if s.keyStyle == envKeys {
				key = envName(key)
			}
			switch {
			case !isValidKey(key):
				s.report.Errorf(entriesFromPath, "%s cannot be a Secret's key; use at most 253 letters, digits and - _ ., "+
					"or leave it out with the option keys", origin)
			case origins[key] != "":
				s.report.Errorf(entriesFromPath, "%s and %s give the same entry; "+
					"keep them apart with the option prefix or keys", origins[key], origin)
			}
			found[key], origins[key] = f.Value, origin
		}
	}
	return found
}
