package ssm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/lock"
)

// absent is the version of an optional parameter that the lock file records as missing.
const absent = "absent"

const (
	sealing    = "its sealing"
	newlyReads = "it newly reads {key}"
	rotated    = "{key} is rotated from version {old} to version {value}"
)

var (
	reads           = &krm.Label{Topic: krm.TopicParameter, Added: newlyReads}
	readsInTheClear = &krm.Label{Topic: krm.TopicPlaintext, Added: newlyReads + ", and has the value in the clear"}
	readsMember     = &krm.Label{Topic: krm.TopicParameter, Added: newlyReads, Routine: true}
	awaits          = &krm.Label{Topic: krm.TopicParameter, Removed: newlyReads}
	holds           = &krm.Label{
		Topic: krm.TopicRotation, Routine: true, Changed: rotated,
		Added: "{key} is now held at version {value}", Removed: "{key} is no longer held at version {old}",
	}
	holdsMember = &krm.Label{Topic: krm.TopicRotation, Changed: rotated, Removed: "{key} is now locked as missing"}
	wasStored   = &krm.Label{Topic: krm.TopicRotation, Changed: "{key} is rotated to one that was deleted and made again"}

	hasScope     = &krm.Label{Topic: krm.TopicScope, Changed: "its scope changes from {old} to {value}"}
	hasWideScope = &krm.Label{Topic: krm.TopicScope, New: "it is sealed in the wide scope {value}"}
	hasSeed      = krm.Setting(krm.TopicSeed,
		"the sealing seed changes from {old} to {value}; whoever knows it can guess at values")
)

// parameter is one read from a store, and an item of `precast list parameters`.
type parameter struct {
	Store store.Service `json:"store"`
	// Name is a name or an ARN, with its variables filled in and without a version.
	Name      string `json:"name"`
	Directory bool   `json:"directory,omitempty"`
	// Version is what the reference asks for, or else the locked one. It is empty if the newest is read.
	Version string `json:"version,omitempty"`
	Locked  bool   `json:"locked,omitempty"`
	// Members has the version of each parameter in a directory that is locked.
	Members map[string]string `json:"members,omitempty"`
	// Region is the one in force, if the repository tells.
	Region  string `json:"region,omitempty"`
	Role    string `json:"role,omitempty"`
	Profile string `json:"profile,omitempty"`
	// Plain says that the value is written out in the clear.
	Plain bool `json:"plain,omitempty"`

	// ownRegion is empty unless the reference chooses one.
	ownRegion string
	entry     lock.Entry
}

func (a *asker) parameter(request store.Request) parameter {
	name, located := request.Name, a.located(request)
	p := parameter{
		Store: name.Service(), Name: name.Canonical().Unversioned().String(), Directory: request.Directory,
		Version: name.Selector(), Region: located.Region, Role: request.Role, Profile: request.Profile,
		ownRegion: request.Region,
	}
	if !a.isLocked(request) {
		return p
	}
	entry, err := a.lock.Entry(located)
	if err != nil {
		return p
	}
	p.Locked, p.Version, p.entry, p.Members = true, entry.Version, entry, map[string]string{}
	if entry.IsAbsent() {
		p.Version = absent
	}
	for member, pin := range entry.Members {
		p.Members[member] = pin.Version
	}
	return p
}

// phrase names the parameter, or one that lies under it.
func (p parameter) phrase(name string) krm.Phrase {
	text := krm.Words("the parameter %s", name)
	if p.Directory && name == p.Name {
		text = krm.Words("every parameter under %s", name)
	} else if p.Store == store.SecretsManager {
		text = krm.Words("the secret %s", name)
	}
	options := [][2]string{{" in %s", p.ownRegion}, {" as the role %s", p.Role}, {" with the profile %s", p.Profile}}
	for _, option := range options {
		if option[1] != "" {
			text += krm.Words(option[0], option[1])
		}
	}
	return text
}

// facts compares versions only within one region, since each numbers its own.
func (p parameter) facts() []krm.Fact {
	key := p.phrase(p.Name)
	part := key + krm.Quote(p.Region)
	label := reads
	if p.Plain {
		label = readsInTheClear
	}
	facts := []krm.Fact{{Label: label, Key: key, Row: p.row}, {Part: part}}
	if p.Version == absent {
		facts = append(facts, krm.Fact{Part: part, Label: awaits, Key: key})
	} else if p.Version != "" {
		facts = append(facts, versionFacts(holds, part, key, lock.Pin{Version: p.Version, Modified: p.entry.Modified})...)
	}
	if p.Directory && p.Locked {
		part += " and its members"
		facts = append(facts, krm.Fact{Part: part})
	}
	for _, name := range slices.Sorted(maps.Keys(p.Members)) {
		facts = append(facts, krm.Fact{Part: part, Label: readsMember, Key: p.phrase(name)})
		facts = append(facts, versionFacts(holdsMember, part, p.phrase(name), p.entry.Members[name])...)
	}
	return facts
}

// versionFacts has the time too, as only that changes when a parameter is made again and repeats a version.
func versionFacts(label *krm.Label, part, key krm.Phrase, pin lock.Pin) []krm.Fact {
	version := krm.Quote(pin.Version)
	facts := []krm.Fact{{Part: part, Label: label, Key: key, Value: version}}
	if !pin.Modified.IsZero() {
		facts = append(facts, krm.Fact{Part: part + version, Label: wasStored, Key: key, Hidden: pin.Identity()})
	}
	return facts
}

func (p parameter) cells() (name, version string) {
	switch {
	case !p.Directory:
		return p.Name, cmp.Or(p.Version, "newest")
	case p.Locked:
		return strings.TrimSuffix(p.Name, "/") + "/*", fmt.Sprintf("%d locked", len(p.Members))
	}
	return strings.TrimSuffix(p.Name, "/") + "/*", "newest"
}

func (p parameter) row() krm.Row {
	options := []string{"region=" + p.Region, "role=" + p.Role, "profile=" + p.Profile}
	options = slices.DeleteFunc(options, func(option string) bool { return strings.Index(option, "=") == len(option)-1 })
	if p.Plain {
		options = append(options, "in the clear")
	}
	name, version := p.cells()
	return krm.Row{List: "parameters", Cells: []string{name, version, string(p.Store), krm.Join(options)}, Fields: p}
}

func (r *run) addSeedFact() {
	if r.seed == nil {
		return
	}
	p := r.seed.parameter(r.seed.reads[0].Request)
	r.seedName = strings.TrimSuffix(p.Name+":"+p.Version, ":")
	if stored := p.entry.Modified; !stored.IsZero() {
		r.seedName += " of " + stored.Format(time.RFC3339Nano)
	}
	r.Facts = append(r.Facts, krm.Fact{Label: hasSeed, Value: krm.Quote(r.seedName), Row: p.row})
}

// sealedSecret is an item of `precast list secrets`.
type sealedSecret struct {
	File       string      `json:"file,omitempty"`
	Line       int         `json:"line,omitempty"`
	Parameters []parameter `json:"parameters"`
	Key        string      `json:"keyFingerprint,omitempty"`
	Scope      seal.Scope  `json:"scope"`
	Workloads  []krm.ID    `json:"workloads,omitempty"`
}

// facts returns what a source reads, and how it is sealed.
func (r *run) facts(s *source) (facts []krm.Fact) {
	item := sealedSecret{Parameters: []parameter{}}
	for _, equal := range krm.GroupBy(s.reads, func(r read) store.Request { return r.Request }) {
		p := s.parameter(equal[0].Request)
		p.Plain = !s.isSecret()
		facts, item.Parameters = append(facts, p.facts()...), append(item.Parameters, p)
	}
	if !s.isSecret() {
		return facts
	}
	item.Scope = s.sealed.Scope()
	facts = append(facts, hasScope.Of("", string(item.Scope)).In(sealing))
	facts = append(facts, krm.Fact{Row: func() krm.Row { return r.secretRow(s, item) }})
	if item.Scope != seal.Strict {
		facts = append(facts, hasWideScope.Of("", string(item.Scope)).In(sealing))
	}
	return facts
}

func (r *run) secretRow(s *source, item sealedSecret) krm.Row {
	item.File, item.Line = s.object.File, s.object.Line()
	item.Key, item.Workloads = r.keyFingerprint(), slices.Compact(krm.Map(r.users()[s.object.ID], (*krm.Object).NamedID))
	names := krm.Map(item.Parameters, func(p parameter) string {
		name, version := p.cells()
		return name + " (" + version + ")"
	})
	regions := sets.New(krm.Map(item.Parameters, func(p parameter) string { return p.Region })...)
	source, region := krm.Position(item.File, item.Line), krm.Join(sets.List(regions.Delete("")))
	cells := []string{source, krm.Join(names), region, item.Key, krm.Join(item.Workloads)}
	return krm.Row{List: "secrets", Cells: cells, Fields: item}
}
