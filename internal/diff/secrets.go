package diff

import (
	"cmp"
	"maps"
	"slices"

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

// read is a parameter apart from its version.
type read struct {
	store, name, region, role, profile string
	directory, plain                   bool
}

func readOf(p inventory.Parameter) read {
	return read{p.Store, p.Name, p.Region, p.Role, p.Profile, p.Directory, p.Plain}
}

func (a *alerts) checkParameters(before, after []inventory.Parameter) {
	// One parent may read one parameter at several versions.
	type versioned struct {
		read
		version string
	}
	old, known := map[read]inventory.Parameter{}, map[versioned]bool{}
	for _, p := range before {
		old[readOf(p)], known[versioned{readOf(p), p.Version}] = p, true
	}
	for _, p := range after {
		r := readOf(p)
		a.checkMadeAgain(old[r], p)
		switch previous, wasRead := old[r]; {
		case wasRead && p.Directory:
			a.checkMembers(r, previous.Members, p.Members)
		case known[versioned{r, p.Version}]:
		case wasRead:
			a.addRotation(r, previous.Version, p.Version, previous.Locked || p.Locked)
		default:
			a.addRead(r)
		}
		old[r], known[versioned{r, p.Version}] = p, true
	}
}

// checkMadeAgain finds the rotations that keep their version number.
func (a *alerts) checkMadeAgain(before, after inventory.Parameter) {
	for _, name := range slices.Sorted(maps.Keys(after.Stored)) {
		if stored, known := before.Stored[name]; known && !stored.Equal(after.Stored[name]) {
			a.add(Rotation, "the parameter %s is rotated to one that was deleted and made again", name)
			a.list[len(a.list)-1].Unseen = true
		}
	}
}

// checkMembers takes a nil map for a directory that is not locked.
func (a *alerts) checkMembers(directory read, before, after map[string]string) {
	for _, name := range sortedKeys(before, after) {
		member := directory
		member.name, member.directory = name, false
		from, to := memberVersion(before, name), memberVersion(after, name)
		if from == inventory.Absent {
			a.addRead(member)
			a.list[len(a.list)-1].Unseen = true
		} else if from != to {
			a.addRotation(member, from, to, true)
		}
	}
}

func memberVersion(members map[string]string, name string) string {
	if members == nil {
		return ""
	}
	return cmp.Or(members[name], inventory.Absent)
}

func (a *alerts) addRead(r read) {
	if r.plain {
		a.add(Plaintext, "it newly reads %s, and has the value in the clear", r.describe())
	} else {
		a.add(Parameter, "it newly reads %s", r.describe())
	}
}

// addRotation takes locked to say that a version is in the lock file, which no object shows.
func (a *alerts) addRotation(r read, from, to string, locked bool) {
	a.add(Rotation, "%s is rotated from %s to %s", r.describe(), describeVersion(from), describeVersion(to))
	a.list[len(a.list)-1].Unseen = a.unseen || locked
}

func describeVersion(version string) phrase {
	switch version {
	case "":
		return words("the newest version")
	case inventory.Absent:
		return words("no value")
	}
	return words("version %s", version)
}

func (r read) describe() phrase {
	text := words("the parameter %s", r.name)
	if r.directory {
		text = words("every parameter under %s", r.name)
	} else if r.store == inventory.SecretsManager {
		text = words("the secret %s", r.name)
	}
	if r.region != "" {
		text = text.and(" in %s", r.region)
	}
	if r.role != "" {
		text = text.and(" as the role %s", r.role)
	}
	if r.profile != "" {
		text = text.and(" with the profile %s", r.profile)
	}
	return text
}
