package review

import (
	"github.com/precast-krm/precast/internal/inventory"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// checkSealing takes inOutput to say that the parent itself is in the new output.
func (a *alerts) checkSealing(before, after *inventory.Sealing, inOutput bool) {
	switch {
	case before != nil && after == nil && inOutput:
		a.add(Plaintext, "it is no longer sealed, and reaches the output as it is written")
	case before != nil && after != nil && before.Scope != after.Scope:
		a.add(Scope, "its scope changes from %s to %s", before.Scope, after.Scope)
	case before == nil && after != nil && after.Scope != string(seal.Strict):
		a.add(Scope, "it is sealed in the wide scope %s", after.Scope)
	}
}
