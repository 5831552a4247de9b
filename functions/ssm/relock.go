package ssm

import (
	"context"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
	"github.com/precast-krm/precast/internal/store/lock"
)

const (
	// certificateNotice is how long before a certificate expires that a check starts to say so.
	certificateNotice = 30 * 24 * time.Hour
	// maxFetches reaches the rate limit even if each render has only one call to make.
	maxFetches = 10
)

// RenderReads is all that one render would read from the stores.
type RenderReads struct {
	// Path is the first of the render's, as messages show it.
	Path   string
	Config *config.Config
	Reads  []krm.Read
	// Environments has the name of its environment, under --all.
	Environments []string
	// Empty says that the render has no object at all.
	Empty bool
}

func lockable(renders ...RenderReads) (requests []store.Request) {
	for _, r := range renders {
		for _, read := range r.Reads {
			if read.Locked {
				requests = append(requests, read.Request)
			}
		}
	}
	return requests
}

// LockOptions say what [Lock] changes, besides adding what is missing.
type LockOptions struct {
	Moves lock.Moves
	// Prune drops the entries that none of the renders uses.
	Prune bool
	// CheckCertificate adds a note on a certificate that is about to expire.
	CheckCertificate bool
	// Progress is a terminal, or nil.
	Progress io.Writer
}

// LockFile is a lock as it should be. It has not been written.
type LockFile struct {
	*lock.Lock

	before *lock.Lock
}

// Changes returns a line for each difference from the file as it was read.
func (f *LockFile) Changes() []string { return f.ChangesSince(f.before) }

// Write makes the changes in the file.
func (f *LockFile) Write() error { return f.WriteChangesSince(f.before) }

// Lock returns the renders' lock files, brought up to date, or none if there is an error. It decrypts nothing.
func Lock(ctx context.Context, renders []RenderReads, plan LockOptions) (files []*LockFile, _ []krm.Finding) {
	findings := new(krm.Findings)
	checkPlan(renders, plan, findings)
	groups := krm.GroupBy(renders, func(r RenderReads) string { return repo.Real(r.Config.SSM.LockFile) })
	var updates []*update
	for _, sharing := range groups {
		l := readLock(sharing[0].Config, findings)
		if findings.Failed() {
			return nil, findings.Sorted()
		}
		files = append(files, &LockFile{Lock: l, before: l.Clone()})
		for _, r := range sharing {
			updates = append(updates, &update{RenderReads: r, lock: l})
		}
	}
	fetchStale(awsstore.WithSession(ctx), updates, plan, findings)
	reported := outages{}
	for _, u := range updates {
		u.refresh(plan.Moves, reported, findings)
		if plan.CheckCertificate && len(u.Reads) > 0 {
			seal.NoteExpiry(u.Config, certificateNotice, findings)
		}
	}
	if findings.Failed() {
		return nil, findings.Sorted()
	}
	if plan.Prune {
		for i, file := range files {
			file.Prune(lockable(groups[i]...))
		}
	}
	return files, findings.Sorted()
}

// update is one render's part in a lock. newest has the newest version of all that the lock lacks or may move.
type update struct {
	RenderReads

	lock   *lock.Lock
	newest fetched
}

func (u *update) refresh(moves lock.Moves, reported outages, findings *krm.Findings) {
	for _, read := range u.Reads {
		result, isStale := u.newest[read.Request]
		if !isStale || !read.Locked {
			continue
		}
		if err := u.lock.Refresh(read.Request, result, moves); err != nil && reported.isNew(err) {
			findings.Add(krm.Finding{
				Severity: krm.Error, Object: read.By, Field: read.Field.String(), Message: err.Error(),
				Environments: u.Environments,
			})
		}
	}
}

func fetchStale(ctx context.Context, updates []*update, plan LockOptions, findings *krm.Findings) {
	var group errgroup.Group
	group.SetLimit(maxFetches)
	for _, u := range updates {
		aws := awsstore.New(u.Config.SSM, plan.Progress, u.Config.Errorf)
		aws.VersionsOnly = true
		if from := parameterSource(u.Config, aws, findings); from != nil {
			group.Go(func() error {
				u.newest = from.Fetch(ctx, u.lock.Stale(lockable(u.RenderReads), plan.Moves))
				return nil
			})
		}
	}
	_ = group.Wait() // errors are among the results
}

// checkPlan reports the slips that would otherwise end in a lock that is quietly not what was meant.
func checkPlan(renders []RenderReads, plan LockOptions, findings *krm.Findings) {
	report, requests := findings.On(nil), lockable(renders...)
	for _, r := range renders {
		if r.Config.SSM.LockFile == "" {
			report.Errorf(nil, "the settings of %s name no lock file; set ssm.lockFile, as to precast.lock", r.Path)
		} else if plan.Prune && r.Empty {
			report.Errorf(nil, "%s holds no objects, so --prune would drop all its entries; check the path", r.Path)
		}
	}
	for _, prefix := range plan.Moves.Under {
		if !findings.Failed() && !slices.ContainsFunc(requests, lock.Moves{Under: []string{prefix}}.Touches) {
			report.Errorf(nil, "--only %s matches nothing that is locked for these paths; "+
				"a prefix ends at a whole level of a name, and a parameter's prefix starts with a slash", prefix)
		}
	}
}
