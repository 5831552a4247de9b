// Package splice puts values into the text around their references, so that whatever reads the text gets them intact.
//
// Its errors name a parameter and the cure, never the value.
package splice

import (
	"errors"
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
)

// Text is one entry, cut into literals and references.
type Text struct {
	key   string
	Parts []Part
}

// Part is a literal or a reference.
type Part struct {
	ref.Part

	auth auth
	// indent starts the line that the part ends on.
	indent string
}

// ErrTooLarge says that the values do not fit in one object.
var ErrTooLarge = errors.New("the values come to more than 1 MiB, which is all that a Secret or ConfigMap can hold; " +
	"split it")

// Literal returns a text that is taken as it is.
func Literal(text secret.Value) Text { return Text{Parts: []Part{{Part: ref.Part{Literal: text}}}} }

// Parse cuts up an entry. Its key tells what kind of file it is.
func Parse(key, text string, variables ref.Variables) (Text, error) {
	t, indent := Text{key: key}, ""
	for _, run := range splitPullSecret(key, text) {
		parts, err := ref.Parse(run.text, variables)
		if err != nil {
			return Text{}, err
		}
		for _, part := range parts {
			if literal := part.Literal.Reveal(); len(t.Parts) == 0 || strings.Contains(literal, "\n") {
				indent = indentOf(lastLine(literal))
			}
			t.Parts = append(t.Parts, Part{Part: part, auth: run.auth, indent: indent})
		}
	}
	return t, nil
}

// References returns the text's references, in order.
func (t Text) References() (references []*ref.Reference) {
	for _, part := range t.Parts {
		if part.Reference != nil {
			references = append(references, part.Reference)
		}
	}
	return references
}

// Whole returns the reference that is all of the text, or nil.
func (t Text) Whole() *ref.Reference {
	if len(t.Parts) != 1 {
		return nil
	}
	return t.Parts[0].Reference
}

// IsOnlyReferences reports whether the text is one reference or more, with only white space around them.
func (t Text) IsOnlyReferences() bool {
	hasText := func(p Part) bool { return strings.TrimSpace(p.Literal.Reveal()) != "" }
	return t.References() != nil && !slices.ContainsFunc(t.Parts, hasText)
}

func lastLine(text string) string { return text[strings.LastIndexByte(text, '\n')+1:] }

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }
