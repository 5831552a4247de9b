package render

import (
	"slices"
	"testing"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
)

// AddFunction is the one line that a new function needs, for one test.
func AddFunction(t *testing.T, construct func(*config.Config) krm.Function) {
	t.Helper()
	original := constructors
	constructors = slices.Insert(slices.Clone(original), 0, construct)
	t.Cleanup(func() { constructors = original })
}

// ChildKinds returns the kinds that the functions say they yield.
func ChildKinds() (names []string) {
	for _, kind := range kindsOf(new(config.Config)) {
		names = append(names, kind.Children...)
	}
	return names
}
