// Package splice puts values into the text around their references, so that whatever reads the text gets them intact.
//
// Its errors name a parameter and the cure, never the value.
package splice

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
)

// Text is one entry, cut into literals and references.
type Text struct {
	key   string
	Parts []Part
}

// Part is a literal or a reference, and where it stands.
type Part struct {
	ref.Part
	// indent starts the line that the part is on.
	indent string
	place  place
}

// ErrTooLarge says that the values do not fit in one object.
var ErrTooLarge = errors.New("the values come to more than 1 MiB, which is all that a Secret or ConfigMap can hold; " +
	"split it")

// Literal returns a text that is taken as it is.
func Literal(text secret.Value) Text { return Text{Parts: []Part{{Part: ref.Part{Literal: text}}}} }

// Parse cuts up an entry. Its key tells what kind of file it is.
func Parse(key, text string, variables ref.Variables) (Text, error) {
	runs := []run{{text, inText}}
	if isPullSecret(key, text) {
		runs = splitPullSecret(text)
	}
	t := Text{key: key}
	for _, run := range runs {
		parts, err := ref.Parse(run.text, variables)
		if err != nil {
			return Text{}, err
		}
		for _, part := range parts {
			t.Parts = append(t.Parts, Part{Part: part, indent: t.indentAfter(part), place: run.place})
		}
	}
	return t, nil
}

// run is a stretch of text that stands in one place.
type run struct {
	text  string
	place place
}

// indentAfter returns the indentation of the line on which the next part ends.
func (t Text) indentAfter(next ref.Part) string {
	literal := next.Literal.Reveal()
	start := strings.LastIndexByte(literal, '\n') + 1
	if start == 0 && len(t.Parts) > 0 {
		return t.Parts[len(t.Parts)-1].indent
	}
	return literal[start : len(literal)-len(strings.TrimLeft(literal[start:], " \t"))]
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

// Literals returns the text between the references.
func (t Text) Literals() (literals []secret.Value) {
	for _, part := range t.Parts {
		if part.Reference == nil {
			literals = append(literals, part.Literal)
		}
	}
	return literals
}

// Fill returns the text with each reference's value in its place, and advice on values that only some programs would
// read right. It does not look for references in what it puts in: a value is only text.
func (t Text) Fill(values map[*ref.Reference]secret.Value) (filled secret.Value, advice []error, err error) {
	pieces, size := make([]string, len(t.Parts)), 0
	for i, part := range t.Parts {
		if pieces[i] = part.Literal.Reveal(); part.Reference != nil {
			if pieces[i], err = t.encode(i, values[part.Reference].Reveal()); err != nil {
				return filled, nil, part.fault(err.Error())
			}
		}
		if size += len(pieces[i]); size > corev1.MaxSecretSize {
			return filled, nil, ErrTooLarge
		}
	}
	if len(t.Parts) > 1 {
		advice, err = t.checkURLs(pieces)
		err = cmp.Or(err, t.checkFile(pieces))
	}
	return secret.New(t.join(pieces)), advice, err
}

func (p Part) fault(what string) error {
	return fmt.Errorf("the value of %s %s", p.Reference.Request.Name.Describe(), what)
}

// join puts the pieces together. Those of a pull secret's auth go in as one run of base64.
func (t Text) join(pieces []string) string {
	var joined, auth strings.Builder
	for i, part := range t.Parts {
		if part.place.isAuth() {
			auth.WriteString(pieces[i])
			continue
		}
		joined.WriteString(base64.StdEncoding.EncodeToString([]byte(auth.String())) + pieces[i])
		auth.Reset()
	}
	return joined.String()
}

// with returns the pieces with a stand-in for every value.
func (t Text) with(standIn string, pieces []string) []string {
	pieces = slices.Clone(pieces)
	for i, part := range t.Parts {
		if part.Reference != nil {
			pieces[i] = standIn
		}
	}
	return pieces
}
