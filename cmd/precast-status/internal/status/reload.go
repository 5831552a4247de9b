package status

import (
	"strings"
	"time"
)

// CoreDNS reads its config twice as it starts or reloads: to load it, and then to learn what it
// need not load again. A change between the two stays unloaded until the next one. So every change
// is followed by another: the entry gets a rule that does nothing, and loses it after reloadDelay.
const (
	reloadRule = "rewrite stop name exact reload.precast.invalid reload.precast.invalid # until "
	// reloadDelay is longer than a kubelet takes to update a volume, so that CoreDNS sees both changes.
	reloadDelay = 3 * time.Minute
)

// nextEntry returns what the entry must be now, and how long that holds if it is only for a while.
func nextEntry(current, wanted string, now time.Time) (entry string, holdsFor time.Duration) {
	rules, until, _ := strings.Cut(current, reloadRule)
	if rules != wanted {
		return wanted + reloadRule + now.Add(reloadDelay).UTC().Format(time.RFC3339) + "\n", reloadDelay
	}
	if due, err := time.Parse(time.RFC3339+"\n", until); err == nil && due.After(now) {
		return current, due.Sub(now)
	}
	return wanted, 0
}
