package pipeline

import (
	"github.com/precast-krm/precast/functions/egress"
	"github.com/precast-krm/precast/functions/onion"
	"github.com/precast-krm/precast/functions/ssm"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
)

// constructors lists the functions. A new kind needs one line here.
var constructors = []func(*config.Config) krm.Function{
	onion.New,
	egress.New,
	ssm.New,
}

// FunctionNames returns the names that `precast fn` takes.
func FunctionNames() []string {
	var names []string
	for _, f := range newFunctions(new(config.Config)) {
		names = append(names, f.Name)
	}
	return names
}

func newFunctions(cfg *config.Config) []krm.Function {
	functions := make([]krm.Function, len(constructors))
	for i, construct := range constructors {
		functions[i] = construct(cfg)
	}
	return functions
}
