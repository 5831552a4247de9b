package review

import (
	"fmt"
	"slices"

	"github.com/precast-krm/precast/internal/krm"
)

// Topic is what an alert is about. JSON output has these names, so they never change.
type Topic string

// The topics. docs/review.md says what raises each.
const (
	Baseline    Topic = "baseline"
	Certificate Topic = "certificate"
	Seed        Topic = "seed"
	Scope       Topic = "scope"
	Setting     Topic = "setting"
	Plaintext   Topic = "plaintext"
	Public      Topic = "public"
	Address     Topic = "address"
	Client      Topic = "client"
	Backend     Topic = "backend"
	Egress      Topic = "egress"
	Access      Topic = "access"
	Parameter   Topic = "parameter"
	Rotation    Topic = "rotation"
	SecretUse   Topic = "secret-use"
	Image       Topic = "image"
	Patch       Topic = "patch"
	TorOption   Topic = "tor-option"
)

var gravestFirst = []Topic{
	Baseline, Certificate, Seed, Scope, Setting, Plaintext, Public, Address, Client, Backend,
	Egress, Access, Parameter, Rotation, SecretUse, Image, Patch, TorOption,
}

func (t Topic) rank() int { return slices.Index(gravestFirst, t) }

// Alert is something that a reviewer must not miss.
type Alert struct {
	Topic Topic
	// Object is zero for an alert about the settings or a whole side.
	Object krm.ID
	// Unseen says that the changes to the objects do not show it.
	Unseen bool

	message phrase
}

// Message returns the alert in plain words, with all of users' text passed through quote.
func (a Alert) Message(quote func(string) string) string { return a.message.text(quote) }

// phrase keeps our words apart from users' text, so that each format can quote that in its own way.
type phrase struct {
	format string
	// Each argument is users' text as a string, a number, or a phrase.
	arguments []any
}

func words(format string, arguments ...any) phrase { return phrase{format, arguments} }

// and returns the phrase with more words at its end.
func (p phrase) and(format string, arguments ...any) phrase {
	return phrase{p.format + format, slices.Concat(p.arguments, arguments)}
}

func (p phrase) text(quote func(string) string) string {
	arguments := slices.Clone(p.arguments)
	for i, argument := range arguments {
		switch argument := argument.(type) {
		case string:
			arguments[i] = quote(argument)
		case phrase:
			arguments[i] = argument.text(quote)
		}
	}
	return fmt.Sprintf(p.format, arguments...)
}

// orElse returns users' text, or our own words if that is empty.
func orElse(text, fallback string) phrase {
	if text == "" {
		return phrase{format: fallback}
	}
	return words("%s", text)
}

// alerts collects the alerts about one object.
type alerts struct {
	object krm.ID
	unseen bool
	list   []Alert
}

func (a *alerts) add(topic Topic, format string, arguments ...any) {
	a.list = append(a.list, Alert{Topic: topic, Object: a.object, Unseen: a.unseen, message: phrase{format, arguments}})
}

// added returns the items of after that before lacks, each once.
func added[T comparable](before, after []T) []T {
	seen := make(map[T]bool, len(before))
	for _, item := range before {
		seen[item] = true
	}
	var items []T
	for _, item := range after {
		if !seen[item] {
			seen[item], items = true, append(items, item)
		}
	}
	return items
}
