package ssm

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/lock"
)

// readLock returns the lock that the settings name. It returns nil if they name none, or if there is an error.
func readLock(cfg *config.Config, findings *krm.Findings) *lock.Lock {
	if cfg.SSM.LockFile == "" {
		return nil
	}
	l, faults := lock.Read(cfg.SSM.LockFile)
	for _, fault := range faults {
		findings.AddFileError(cfg.SSM.LockFile, fault)
	}
	return l
}

// locking says which version a request reads.
type locking struct {
	// lock is nil if requests are read as they are.
	lock *lock.Lock
	// region is that of the settings.
	region string
}

// seedLocking has no lock for the shared file's seed, whose version no repository may choose.
func (r *run) seedLocking() locking {
	if r.cfg.IsShared(seedPath) {
		return locking{region: r.seedRegion()}
	}
	return r.locking
}

// located returns a request with its region, if that is known without AWS. A lock's entries are keyed so.
func (l locking) located(request store.Request) store.Request {
	request.Region = cmp.Or(request.Where().Region, l.region)
	return request
}

func (l locking) applies(request store.Request) bool { return l.lock != nil && lock.Applies(request) }

// reads returns what to fetch for a request.
func (l locking) reads(request store.Request) []store.Request {
	if !l.applies(request) {
		return []store.Request{request}
	}
	return l.lock.Reads(l.located(request))
}

// result returns a request's result, given those of its reads.
func (l locking) result(request store.Request, found fetched) store.Result {
	if !l.applies(request) {
		return found[request]
	}
	return l.lock.Result(l.located(request), found)
}

// checkLock records the run's reads, and reports each that the lock does not answer, before anything is fetched.
// A directory's members need no check against the allow lists: the lock takes only
// those that lie under the path, and the path has passed.
func (r *run) checkLock(sources []*source) {
	for _, s := range slices.DeleteFunc(slices.Clone(sources), (*source).failed) {
		for path, request := range s.requests() {
			if read := r.addRead(r.locking, request, s.object, path); read.Locked {
				s.locked = append(s.locked, lockFields(request, r.lockEntry(read)))
			}
		}
		slices.SortFunc(s.locked, slices.Compare)
	}
	if !r.needsSeed() {
		return
	}
	read := r.addRead(r.seedLocking(), *r.settings.seed, r.cfg.Source(seedPath), seedPath)
	if read.Locked && !r.cfg.SSM.Offline {
		r.lockEntry(read)
	}
}

func (r *run) addRead(l locking, request store.Request, by *krm.Object, path *field.Path) krm.Read {
	read := krm.Read{Request: l.located(request), By: by, Field: path, Locked: l.applies(request)}
	r.Reads = append(r.Reads, read)
	return read
}

func (r *run) lockEntry(read krm.Read) lock.Entry {
	entry, err := r.locking.lock.Entry(read.Request)
	if err != nil {
		r.RenderFindings.On(read.By).Errorf(read.Field, "%v", err)
	}
	return entry
}

// lockFields are what the source hash takes from an entry, so that an offline render notices a moved lock.
func lockFields(request store.Request, entry lock.Entry) []string {
	fields := []string{"locked", string(request.Name.Service()), request.Name.String(), entry.Identity()}
	for _, member := range slices.Sorted(maps.Keys(entry.Members)) {
		fields = append(fields, member, entry.Members[member].Identity())
	}
	return fields
}
