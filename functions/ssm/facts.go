package ssm

import (
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/inventory"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/lock"
)

// facts returns what a source reads, and how it is sealed.
func (r *run) facts(s *source) (facts inventory.Facts) {
	if r.Mode != krm.Describe {
		return facts
	}
	if s.isSecret() {
		facts.Sealing = &inventory.Sealing{Secret: s.sealed.Name, Scope: string(s.sealed.Scope())}
	}
	seen := map[store.Request]bool{}
	for path, request := range s.requests() {
		if !seen[request] {
			seen[request] = true
			p := r.locking.fact(path, request)
			p.Plain = !s.isSecret()
			facts.Parameters = append(facts.Parameters, p)
		}
	}
	return facts
}

func (r *run) addSeedFact() {
	if seed := r.settings.seed; seed != nil {
		r.Facts.Parameters = append(r.Facts.Parameters, r.seedLocking().fact(seedPath, *seed))
	}
}

func (l locking) fact(path *field.Path, request store.Request) inventory.Parameter {
	name := request.Name
	p := inventory.Parameter{
		Store: string(name.Service()), Name: name.Canonical().Unversioned().String(), Directory: request.Directory,
		Version: name.Selector(), Region: request.Region, Role: request.Role, Profile: request.Profile,
		Request: l.located(request), Field: path, NeedsLock: l.applies(request),
	}
	if !p.NeedsLock {
		return p
	}
	entry, err := l.lock.Entry(p.Request)
	if err != nil {
		return p
	}
	p.Locked, p.Stored = true, map[string]time.Time{}
	pins := entry.Members
	switch {
	case entry.IsAbsent():
		p.Version = inventory.Absent
	case request.Directory:
		p.Members = map[string]string{}
		for member, pin := range pins {
			p.Members[member] = pin.Version
		}
	default:
		p.Version, pins = entry.Version, map[string]lock.Pin{p.Name: entry.Pin}
	}
	for name, pin := range pins {
		if !pin.Modified.IsZero() {
			p.Stored[name+":"+pin.Version] = pin.Modified
		}
	}
	return p
}
