package krm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/krm"
)

func TestCompareSaysEachWayInWhichFactsDiffer(t *testing.T) {
	route := &krm.Label{
		Topic: krm.TopicBackend, Added: "{key} to {value}", Changed: "{key} from {old} to {value}",
		Removed: "{key} shut", Gone: "{key} gone", Stranded: "{key} stranded",
	}
	port := &krm.Label{Topic: krm.TopicPublic, Added: "opens {keys}", Routine: true}
	other := krm.ID{Name: "other"}
	exists, otherExists := krm.Fact{}, krm.Fact{Object: other}
	hiding := func(hidden string) krm.Fact {
		fact := route.Of("80", "a")
		fact.Hidden, fact.Needs = hidden, other
		return fact
	}
	type facts = []krm.Fact
	for name, c := range map[string]struct {
		before, after facts
		want          []string
	}{
		"the same":     {facts{route.Of("80", "a"), port.Of("1", "")}, facts{port.Of("1", ""), route.Of("80", "a")}, nil},
		"added, twice": {nil, facts{route.Of("80", "a"), route.Of("80", "a")}, []string{"80 to a"}},
		"changed":      {facts{route.Of("80", "a")}, facts{route.Of("80", "b")}, []string{"80 from a to b"}},
		"one of two values changed": {
			facts{route.Of("80", "a"), route.Of("80", "b")},
			facts{route.Of("80", "a"), route.Of("80", "c")},
			[]string{"80 from b to c"},
		},
		"hidden":                 {facts{hiding("x")}, facts{hiding("y")}, []string{"80 from a to a"}},
		"removed":                {facts{route.Of("80", "a")}, facts{exists}, []string{"80 shut"}},
		"gone":                   {facts{route.Of("80", "a")}, nil, []string{"80 gone"}},
		"gone with its part":     {facts{route.Of("80", "a").In("part")}, facts{exists}, []string{"80 gone"}},
		"stranded, and no more":  {facts{hiding("x"), otherExists}, facts{hiding("")}, []string{"80 stranded"}},
		"what it needs is there": {facts{hiding("x"), otherExists}, facts{hiding("x"), otherExists}, nil},
		"routine":                {nil, facts{port.Of("1", "")}, nil},
		"joined, gravest first": {
			facts{exists}, facts{route.Of("80", "a"), port.Of("1", ""), port.Of("2", "")}, []string{"opens 1, 2", "80 to a"},
		},
		"text stays text": {nil, facts{route.Of(`{value}"\`, "\n{key}")}, []string{`{value}"\ to \n{key}`}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, alert := range krm.Compare(c.before, c.after) {
				got = append(got, alert.Message.String())
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestAPhraseKeepsUsersTextApart(t *testing.T) {
	phrase := krm.Words("reads %s as %s", `a" b\`, "\xff") + krm.QuoteOr("", " now")
	assert.Equal(t, "reads <a\" b\\> as <\xff> now", phrase.Text(func(text string) string { return "<" + text + ">" }))
}
