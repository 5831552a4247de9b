package ssm

import (
	"encoding/base64"
	"errors"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/yamltree"
)

const (
	dataField       = "data"
	stringDataField = "stringData"

	keyRule = "use at most 253 letters, digits and - _ ."
)

// entry is one key of a Secret, as it is written.
type entry struct {
	key   string
	path  *field.Path
	parts []ref.Part
}

func (e entry) references() iter.Seq[*ref.Reference] {
	return func(yield func(*ref.Reference) bool) {
		for _, part := range e.parts {
			if part.Reference != nil && !yield(part.Reference) {
				return
			}
		}
	}
}

func (e entry) hasReference() bool {
	return slices.ContainsFunc(e.parts, func(p ref.Part) bool { return p.Reference != nil })
}

func (e entry) hasLiteral() bool {
	return slices.ContainsFunc(e.parts, func(p ref.Part) bool { return p.Reference == nil })
}

func isValidKey(key string) bool { return len(validation.IsConfigMapKey(key)) == 0 }

func ignoresReferences(o *krm.Object) bool {
	return o.Annotations[api.IgnoreReferencesAnnotation] == "true"
}

// written is an entry before it is parsed.
type written struct {
	section, key string
	text         secret.Value
}

func writtenEntries(o *krm.Object) []written {
	var entries []written
	for section, mapping := range yamltree.Pairs(o.Tree()) {
		if section.Value != dataField && section.Value != stringDataField {
			continue
		}
		for key, value := range yamltree.Pairs(mapping) {
			entries = append(entries, written{section.Value, key.Value, textOf(value)})
		}
	}
	return entries
}

// textOf decodes a !!binary value, as kubectl does. Python's YAML library writes
// one for what base64.b64encode returns.
func textOf(n *yamltree.Node) secret.Value {
	text := yamltree.Text(n)
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && n.Tag == "!!binary" {
		return secret.New(decoded)
	}
	return secret.New(text)
}

// content returns the text that Kubernetes would store. ok is false for an entry
// of data that is not base64, which is returned as it is.
func (w written) content() (text string, ok bool) {
	if w.section != dataField {
		return w.text.Reveal(), true
	}
	decoded, err := base64.StdEncoding.DecodeString(w.text.Reveal())
	if err != nil {
		return w.text.Reveal(), false
	}
	return string(decoded), true
}

func hasReferences(o *krm.Object) bool {
	return !ignoresReferences(o) && slices.ContainsFunc(writtenEntries(o), func(w written) bool {
		text, _ := w.content()
		return ref.HasReference(text)
	})
}

// readEntries leaves out the entries of data that stringData overrides.
func readEntries(o *krm.Object, report *krm.Report) []entry {
	var entries []entry
	overrides := yamltree.TextMap(o.Tree(), stringDataField)
	for _, w := range writtenEntries(o) {
		e := entry{key: w.key, path: field.NewPath(w.section).Key(w.key)}
		if !isValidKey(w.key) {
			report.Errorf(e.path, "this cannot be a Secret's key; %s", keyRule)
		}
		e.parts = w.parse(ignoresReferences(o), e.path, report)
		if _, overridden := overrides[w.key]; !overridden || w.section == stringDataField {
			entries = append(entries, e)
		}
	}
	return entries
}

func (w written) parse(literally bool, path *field.Path, report *krm.Report) []ref.Part {
	text, ok := w.content()
	parts := []ref.Part{{Literal: secret.New(text)}}
	var err error
	if !literally {
		parts, err = ref.ParseText(text)
	}
	if err == nil && !ok {
		err = adoptBareReference(parts, path, report)
	}
	if err != nil {
		report.Errorf(path, "%v", err)
		return nil
	}
	return parts
}

// adoptBareReference handles a reference that stands in data in place of base64.
// As with vals, the parameter must then hold the base64.
func adoptBareReference(parts []ref.Part, path *field.Path, report *krm.Report) error {
	switch {
	case len(parts) != 1 || parts[0].Reference == nil:
		return errors.New("this is neither base64 nor one whole reference; move it to stringData")
	case !parts[0].Reference.Base64:
		parts[0].Reference.Base64 = true
		report.Warnf(path, "data holds base64, so the parameter's value will be decoded; say so with decode=base64, or move the reference to stringData")
	}
	return nil
}
