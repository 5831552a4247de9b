package krm

import (
	"slices"
	"sync"
)

// ValueCheck is one kind's test of a Secret's entry, for the kind that fetches the value to run.
// Its error continues a sentence about the entry, and quotes nothing of the value.
type ValueCheck struct {
	Key   string
	Check func(value []byte) error
}

// ValueChecks holds the checks of one run. The zero value is ready to use, from any number of goroutines.
type ValueChecks struct {
	mutex    sync.Mutex
	bySecret map[ID][]ValueCheck
}

// Add adds a check of an entry of a Secret.
func (c *ValueChecks) Add(secret ID, check ValueCheck) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.bySecret == nil {
		c.bySecret = map[ID][]ValueCheck{}
	}
	c.bySecret[secret] = append(c.bySecret[secret], check)
}

// Of returns the checks of a Secret.
func (c *ValueChecks) Of(secret ID) []ValueCheck {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.bySecret[secret])
}
