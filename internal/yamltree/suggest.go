package yamltree

import (
	"strings"

	"github.com/hbollon/go-edlib"
)

// Nearest returns the choice that word most resembles, if any is close.
// Letter case does not count.
func Nearest(word string, choices []string) (nearest string, ok bool) {
	least := 1 + len(word)/4
	for _, choice := range choices {
		if d := Distance(word, choice); d < least || d == least && !ok {
			nearest, least, ok = choice, d, true
		}
	}
	return nearest, ok
}

// Distance counts the letters that must be added, dropped, replaced or swapped
// with a neighbour to turn one word into the other. Letter case does not count.
func Distance(a, b string) int {
	return edlib.OSADamerauLevenshteinDistance(strings.ToLower(a), strings.ToLower(b))
}
