package yamltree

import "strings"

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
	a, b = strings.ToLower(a), strings.ToLower(b)
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(replace, previous[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
