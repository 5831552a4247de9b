package review

import (
	"slices"
	"strings"

	"github.com/precast-krm/precast/internal/inventory"
)

func (a *alerts) checkOnion(before, after *inventory.Onion) {
	switch {
	case before == nil && after == nil:
		return
	case after == nil:
		a.add(Address, "it no longer serves %s", addressOf(before))
		return
	case before == nil:
		a.addNewOnion(after)
		before = new(inventory.Onion)
	default:
		a.checkPrivacy(before, after)
		a.checkIdentity(before, after)
	}
	a.checkClients(before.Clients, after.Clients)
	a.checkRoutes(before, after)
	a.checkOptions(before.Options, after.Options)
}

func addressOf(onion *inventory.Onion) phrase { return orElse(onion.Address, "an unpinned address") }

func (a *alerts) addNewOnion(onion *inventory.Onion) {
	where := words("at %s, with the key in %s", addressOf(onion), onion.Key.String())
	if onion.Public {
		a.add(Public, "it is a new public service %s", where)
	} else {
		a.add(Address, "it is a new private service %s", where)
	}
}

func (a *alerts) checkPrivacy(before, after *inventory.Onion) {
	switch {
	case after.Public && !before.Public:
		a.add(Public, "it becomes public: anyone who knows its address can connect")
	case before.KeptPrivate && !after.KeptPrivate:
		a.add(Public, "it is no longer marked private, so a later change can make it public with no error")
	}
}

func (a *alerts) checkIdentity(before, after *inventory.Onion) {
	switch {
	case before.Address != after.Address:
		a.add(Address, "its address changes from %s to %s", addressOf(before), addressOf(after))
	case after.Address == "" && before.Key != after.Key: // a pin holds whatever happens to the key
		a.add(Address, "its key, now in %s, changes, and no pin keeps its address", after.Key.String())
	}
}

// checkClients goes by the key where it is known, since kustomize renames a generated Secret.
func (a *alerts) checkClients(before, after []inventory.Key) {
	gone, come := withoutKeys(before, after), withoutKeys(after, before)
	for _, client := range come {
		if i := slices.IndexFunc(gone, func(old inventory.Key) bool { return old.String() == client.String() }); i >= 0 {
			gone = slices.Delete(gone, i, i+1)
			a.add(Client, "the key of the client %s is replaced", client.String())
		} else {
			a.add(Client, "the client %s is added", client.String())
		}
	}
	for _, client := range gone {
		a.add(Client, "the client %s is removed", client.String())
	}
}

func withoutKeys(keys, others []inventory.Key) []inventory.Key {
	identity := func(key inventory.Key) inventory.Key {
		if known := (inventory.Key{Digest: key.Digest}); known != (inventory.Key{}) {
			return known
		}
		return key
	}
	listed := map[inventory.Key]bool{}
	for _, other := range others {
		listed[identity(other)] = true
	}
	return slices.DeleteFunc(slices.Clone(keys), func(key inventory.Key) bool { return listed[identity(key)] })
}

func (a *alerts) checkRoutes(before, after *inventory.Onion) {
	for _, backend := range added(before.Backends, after.Backends) {
		a.add(Backend, "its port %d now leads to %s", backend.Port, backend.Target)
	}
	for _, address := range added(before.Instances, after.Instances) {
		a.add(Backend, "it now sends clients to %s", orElse(address, "an unpinned address"))
	}
	if after.Front != before.Front && after.Front != "" {
		a.add(Backend, "it now answers for the address %s too", after.Front)
	}
}

func (a *alerts) checkOptions(before, after []inventory.Option) {
	var names []string
	for _, option := range slices.Concat(added(before, after), added(after, before)) {
		names = append(names, option.Name)
	}
	if len(names) > 0 {
		a.add(TorOption, "its own options for tor change: %s", strings.Join(added(nil, names), ", "))
	}
}
