package review

import (
	"cmp"
	"slices"
	"time"

	"github.com/precast-krm/precast/internal/inventory"
)

// read is a parameter apart from its version.
type read struct {
	store, name, region, role, profile string
	directory, plain                   bool
}

// reading is a parameter at the version that a parent gets.
type reading struct {
	read

	version string
	locked  bool
	// stored is the time of a locked version, or zero.
	stored time.Time
}

func readingOf(p inventory.Parameter) reading {
	r := read{p.Store, p.Name, p.Region, p.Role, p.Profile, p.Directory, p.Plain}
	return reading{r, p.Version, p.Locked && !p.Directory, p.Stored[p.Name+":"+p.Version].UTC()}
}

// memberOf returns the reading of a parameter under a directory.
func memberOf(directory inventory.Parameter, name string) reading {
	member := directory
	member.Name, member.Directory = name, false
	if directory.Members != nil {
		member.Version = cmp.Or(directory.Members[name], inventory.Absent)
	}
	return readingOf(member)
}

func (a *alerts) checkParameters(before, after []inventory.Parameter) {
	old, current := readings(before), readings(after)
	// A parent may read one parameter at several versions. A new one replaces one that has gone, if any has.
	previous := map[read]reading{}
	for _, r := range slices.Concat(old, added(current, old)) {
		previous[r.read] = r
	}
	for _, r := range added(old, current) {
		if from, wasRead := previous[r.read]; wasRead {
			a.checkVersion(from, r)
		} else {
			a.addRead(r)
		}
	}
	for _, p := range after {
		isSame := func(old inventory.Parameter) bool { return readingOf(old) == readingOf(p) }
		if p.Directory && slices.ContainsFunc(before, isSame) {
			a.checkMembers(before[slices.IndexFunc(before, isSame)], p)
		}
	}
}

func readings(parameters []inventory.Parameter) []reading {
	all := make([]reading, len(parameters))
	for i, p := range parameters {
		all[i] = readingOf(p)
	}
	return all
}

func (a *alerts) checkMembers(before, after inventory.Parameter) {
	for _, name := range sortedKeys(before.Members, after.Members) {
		if from, to := memberOf(before, name), memberOf(after, name); from != to {
			a.checkVersion(from, to)
		}
	}
}

func (a *alerts) addRead(r reading) {
	if r.plain {
		a.add(Plaintext, "it newly reads %s, and has the value in the clear", r.describe())
	} else {
		a.add(Parameter, "it newly reads %s", r.describe())
	}
}

func (a *alerts) checkVersion(from, to reading) {
	switch name := to.describe(); {
	case from.version == to.version && (from.stored.IsZero() || to.stored.IsZero()):
		return // the same version, moved between the reference and the lock file
	case from.version == to.version:
		a.add(Rotation, "%s is rotated to one that was deleted and made again", name)
	case from.version == inventory.Absent:
		a.addRead(to)
	case to.version == inventory.Absent:
		a.add(Rotation, "%s is now locked as missing", name)
	case from.version == "":
		a.add(Rotation, "%s is now held at version %s", name, to.version)
	case to.version == "":
		a.add(Rotation, "%s is no longer held at version %s", name, from.version)
	default:
		a.add(Rotation, "%s is rotated from version %s to version %s", name, from.version, to.version)
	}
	// No object shows what is in the lock file.
	a.list[len(a.list)-1].Unseen = a.unseen || from.locked || to.locked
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
