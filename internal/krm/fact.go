package krm

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Topic is what an alert is about. JSON output has these names, so they never change.
type Topic string

// The topics. docs/review.md says what raises each.
const (
	TopicBaseline    Topic = "baseline"
	TopicCertificate Topic = "certificate"
	TopicSeed        Topic = "seed"
	TopicScope       Topic = "scope"
	TopicSetting     Topic = "setting"
	TopicPlaintext   Topic = "plaintext"
	TopicPublic      Topic = "public"
	TopicAddress     Topic = "address"
	TopicClient      Topic = "client"
	TopicBackend     Topic = "backend"
	TopicEgress      Topic = "egress"
	TopicAccess      Topic = "access"
	TopicParameter   Topic = "parameter"
	TopicRotation    Topic = "rotation"
	TopicSecretUse   Topic = "secret-use"
	TopicImage       Topic = "image"
	TopicPatch       Topic = "patch"
	TopicTorOption   Topic = "tor-option"
)

var gravestFirst = []Topic{
	TopicBaseline, TopicCertificate, TopicSeed, TopicScope, TopicSetting, TopicPlaintext,
	TopicPublic, TopicAddress, TopicClient, TopicBackend, TopicEgress, TopicAccess,
	TopicParameter, TopicRotation, TopicSecretUse, TopicImage, TopicPatch, TopicTorOption,
}

// Compare puts the graver topic first.
func (t Topic) Compare(other Topic) int {
	return slices.Index(gravestFirst, t) - slices.Index(gravestFirst, other)
}

// Fact is one thing that an object allows, reads or serves. State what is open
// and not what is shut, so that losing a limit is gaining a fact.
type Fact struct {
	// Object is zero for a fact of the settings. In a family's facts, zero means the parent.
	Object ID
	// Part narrows the fact's subject from the object to a part of it, such as one parameter that it reads.
	Part Phrase
	// Label is nil for a fact that only says that its subject exists.
	Label *Label
	// Key tells the facts of one label apart, and Value is what may change.
	Key, Value Phrase
	// Hidden is compared like Value, and never printed.
	Hidden string
	// Needs is an object without which the fact's subject does not work.
	Needs ID
	// Row, unless nil, returns how `precast list` shows the fact.
	Row func() Row
}

// Label is one sort of fact, with the sentence for each way in which it can differ. With no
// sentence there is no alert. {key}, {value} and {old} stand for the fact's, and {keys} joins
// those of several facts into one alert.
type Label struct {
	Topic                   Topic
	Added, Changed, Removed string
	// New takes the place of Added for a fact that comes with its subject, and Gone that of Removed for one that goes
	// with it. An empty New means Added.
	New, Gone string
	// Stranded is for a fact that stays while the object that it needs goes.
	Stranded string
	// Routine says that the fact is no news on a new subject.
	Routine bool
}

// Setting returns a label with one sentence, in which a value that is not set reads "none".
func Setting(topic Topic, sentence string) *Label {
	return &Label{
		Topic: topic, Changed: sentence,
		Added: strings.ReplaceAll(sentence, "{old}", "none"), Removed: strings.ReplaceAll(sentence, "{value}", "none"),
	}
}

// Of returns a fact whose key and value are users' text.
func (l *Label) Of(key, value string) Fact {
	return Fact{Label: l, Key: Quote(key), Value: Quote(value)}
}

// In returns the fact with a part of the object for its subject.
func (f Fact) In(part Phrase) Fact {
	f.Part = part
	return f
}

// Row is a line of one of the lists.
type Row struct {
	// List is the list's name, and Cells are in the order of its columns.
	List  string
	Cells []string
	// Fields is a struct for JSON output, whose names never change.
	Fields any
}

// ChildOf returns the first child of a type, or an empty one if a patch has deleted it.
func ChildOf[T any](children []Child) *T {
	for _, child := range children {
		if typed, ok := any(child).(*T); ok {
			return typed
		}
	}
	return new(T)
}

// Phrase is our own words, with users' text in Go's quotes. Each format then quotes that in its own way.
type Phrase string

// Quote returns users' text as a phrase.
func Quote(text string) Phrase { return Phrase(strconv.Quote(text)) }

// Words returns a phrase with one of texts for each %s in format.
func Words(format string, texts ...string) Phrase {
	quoted := Map(texts, func(text string) any { return strconv.Quote(text) })
	return Phrase(fmt.Sprintf(format, quoted...))
}

// QuoteOr returns users' text as a phrase, or our own words if it is empty.
func QuoteOr(text string, otherwise Phrase) Phrase {
	if text == "" {
		return otherwise
	}
	return Quote(text)
}

var quotedPattern = regexp.MustCompile(`"(\\.|[^"\\])*"`)

// Text returns the phrase with all of users' text passed through quote.
func (p Phrase) Text(quote func(string) string) string {
	return quotedPattern.ReplaceAllStringFunc(string(p), func(quoted string) string {
		text, _ := strconv.Unquote(quoted) // Quote wrote it
		return quote(text)
	})
}

// String returns the phrase as one line for a terminal.
func (p Phrase) String() string { return p.Text(Printable) }

// MarshalText gives JSON the phrase as a terminal gets it.
func (p Phrase) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// Join returns a list as people read it.
func Join[T any](items []T) string {
	return strings.Join(Map(items, func(item T) string { return fmt.Sprint(item) }), ", ")
}
