package status

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestEveryChangeOfTheRulesIsFollowedByAnother(t *testing.T) {
	const rules = "rewrite stop name exact a.example a.egress.svc.cluster.local\n"
	now := time.Date(2030, 1, 2, 3, 0, 0, 0, time.UTC)
	until := func(clock string) string { return reloadRule + "2030-01-02T" + clock + "Z\n" }
	for name, test := range map[string]struct {
		current, want string
		holdsFor      time.Duration
	}{
		"a change":                   {"", rules + until("03:03:00"), 3 * time.Minute},
		"a change soon after one":    {"old\n" + until("03:01:00"), rules + until("03:03:00"), 3 * time.Minute},
		"the second is not due":      {rules + until("03:01:00"), rules + until("03:01:00"), time.Minute},
		"the second is due":          {rules + until("03:00:00"), rules, 0},
		"somebody has added a line":  {rules + until("03:01:00") + "log\n", rules, 0},
		"settled rules stay as such": {rules, rules, 0},
	} {
		entry, holdsFor := nextEntry(test.current, rules, now)
		assert.Equal(t, test.want, entry, name)
		assert.Equal(t, test.holdsFor, holdsFor, name)
	}
}
