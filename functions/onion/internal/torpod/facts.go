package torpod

import (
	"strings"

	"github.com/precast-krm/precast/internal/inventory"
)

// Options returns the options in the user's torrc text, each with the lines that it spans.
func Options(torrc string) []inventory.Option {
	var options []inventory.Option
	lines := strings.Split(torrc, "\n")
	for _, o := range parseOptions(torrc) {
		name, value := cutName(strings.TrimLeft(lines[o.line-1], torSpace))
		following := lines[o.line:]
		value += strings.Join(following[:continuedLines(value, following)], "\n")
		options = append(options, inventory.Option{Name: name, Value: value})
	}
	return options
}
