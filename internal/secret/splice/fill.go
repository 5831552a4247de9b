package splice

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
)

// A stand-in takes a reference's place while a parser finds out what that place is. It is this number and the
// part's position, since digits are valid wherever a value may go.
const standInStart = "9031748265"

var standInPattern = regexp.MustCompile(standInStart + `\d{7}`)

// lookAround is how much of the text on each side of a reference can bear on its place.
const lookAround = 2048

// filling is a text on its way to its values.
type filling struct {
	Text

	// pieces and values have an item for each part. A reference's piece is its stand-in until it is filled.
	pieces, values []string
	// positions has the part of each stand-in that has not been met yet.
	positions map[string]int
	// verbatim holds the pieces that go in after the others have been checked, since they may be meant as syntax.
	verbatim map[int]string
}

// Fill returns the text with each reference's value in its place, escaped as that place needs.
// It does not look for references in what it puts in: a value is only text.
func (t Text) Fill(values map[*ref.Reference]secret.Value) (secret.Value, error) {
	f := filling{Text: t, positions: map[string]int{}, verbatim: map[int]string{}}
	size := 0
	for i, part := range t.Parts {
		piece, value := part.Literal.Reveal(), values[part.Reference].Reveal()
		if part.Reference != nil {
			piece = fmt.Sprintf("%s%07d", standInStart, i)
			f.positions[piece] = i
		}
		f.pieces, f.values, size = append(f.pieces, piece), append(f.values, value), size+len(value)
	}
	if size > corev1.MaxSecretSize {
		return secret.Value{}, ErrTooLarge
	}
	filled, err := f.fill()
	return secret.New(filled), err
}

func (f *filling) fill() (string, error) {
	if len(f.positions) == 0 {
		return f.join(), nil
	}
	read := f.chooseReader(f.join())
	scalars, parses := read(f.join())
	if !parses {
		read = readAs(otherText)
		scalars, _ = read(f.join())
	}
	for i, s := range scalars {
		var err error
		if scalars[i].text, err = f.fillScalar(s); err != nil {
			return "", err
		}
	}
	if err := f.fillTheRest(); err != nil {
		return "", err
	}
	got, parses := read(f.join())
	if !parses || !slices.EqualFunc(got, scalars, scalar.readsAs) {
		return "", errors.New("a value would not be read back from the YAML or JSON; put its reference in double quotes")
	}
	for i, piece := range f.verbatim {
		f.pieces[i] = piece
	}
	filled := f.join()
	if _, parses = read(filled); !parses {
		return "", errors.New("a value breaks the JSON or YAML; put its reference in double quotes, without encode")
	}
	return filled, nil
}

// fillScalar returns what a parser should make of the scalar, with stand-ins for what goes in verbatim.
func (f *filling) fillScalar(s scalar) (string, error) {
	var want, outline strings.Builder
	var filled []int
	done, keepsQuotes := 0, false
	for _, at := range standInPattern.FindAllStringIndex(s.text, -1) {
		standIn := s.text[at[0]:at[1]]
		i, isStandIn := f.positions[standIn]
		if !isStandIn {
			continue
		}
		delete(f.positions, standIn)
		want.WriteString(s.text[done:at[0]])
		outline.WriteString(s.text[done:at[0]])
		done = at[1]
		p := place{scalar: s, indent: f.Parts[i].indent}
		p.before = outline.String()[max(0, outline.Len()-lookAround):]
		p.after = s.text[done:min(len(s.text), done+lookAround)]
		p.startsLine = i > 0 && strings.Trim(lastLine(f.Parts[i-1].Literal.Reveal()), " -") == ""
		p.url = urlPartAt(p.before, p.after)
		value, isVerbatim, err := p.fit(f.values[i], f.Parts[i].Reference.Encoding)
		if err != nil {
			return "", f.Parts[i].fault(err)
		}
		if p.url == noURL && strings.Contains(value, "://") {
			outline.WriteString(value) // the references that follow may be in this URL
		} else {
			outline.WriteString(standIn)
		}
		if isVerbatim {
			f.verbatim[i], keepsQuotes = value, true
			want.WriteString(standIn)
			continue
		}
		f.pieces[i], filled = p.quote(value), append(filled, i)
		want.WriteString(value)
	}
	want.WriteString(s.text[done:])
	if filled != nil && !keepsQuotes && !s.canHold(want.String()) {
		f.doubleQuote(s, want.String(), filled[0], filled[len(filled)-1])
	}
	return want.String(), nil
}

// doubleQuote writes a bare or single-quoted scalar anew. first and last are the parts of its outermost references.
func (f *filling) doubleQuote(s scalar, text string, first, last int) {
	written := s.text
	if s.style == singleQuoted {
		written = "'" + strings.ReplaceAll(written, "'", "''") + "'"
	}
	literals := standInPattern.Split(written, -1)
	if first > 0 {
		f.pieces[first-1] = strings.TrimSuffix(f.pieces[first-1], literals[0])
	}
	if last+1 < len(f.pieces) {
		f.pieces[last+1] = strings.TrimPrefix(f.pieces[last+1], literals[len(literals)-1])
	}
	clear(f.pieces[first : last+1])
	f.pieces[first] = `"` + escape(text) + `"`
}

// fillTheRest is for the references that are in no scalar: those in a pull secret's auth, or in a comment.
func (f *filling) fillTheRest() error {
	for _, i := range slices.Sorted(maps.Values(f.positions)) {
		part := f.Parts[i]
		value := encode(f.values[i], part.Reference.Encoding)
		switch {
		case part.auth == copiedAuth && part.Reference.Encoding == ref.EncodeNone:
			value, _ = unescape(value)
		case part.auth == noAuth && part.Reference.Encoding == "" && !isOneLine(value):
			return part.fault(errUnknownSyntax)
		}
		f.verbatim[i] = value
	}
	return nil
}

func (p Part) fault(err error) error {
	return fmt.Errorf("the value of %s %w", p.Reference.Request.Name.Describe(), err)
}
