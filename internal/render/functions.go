package render

import (
	"slices"

	"github.com/precast-krm/precast/functions/egress"
	"github.com/precast-krm/precast/functions/onion"
	"github.com/precast-krm/precast/functions/ssm"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
)

// constructors lists the functions, in the order in which they run. A new one needs one line here.
var constructors = []func(*config.Config) krm.Function{
	onion.New,
	egress.New,
	ssm.New,
}

// FunctionNames returns the names that `precast fn` takes.
func FunctionNames() (names []string) {
	for _, construct := range constructors {
		names = append(names, construct(new(config.Config)).Name)
	}
	return names
}

// kindsOf returns the kinds of the named functions, or of all if none is named.
func kindsOf(cfg *config.Config, names ...string) (kinds krm.Kinds) {
	for _, construct := range constructors {
		if f := construct(cfg); len(names) == 0 || slices.Contains(names, f.Name) {
			kinds = append(kinds, f.Kinds...)
		}
	}
	return kinds
}
