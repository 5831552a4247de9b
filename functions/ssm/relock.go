package ssm

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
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

// Lock returns the renders' lock files, brought up to date, to be written unless there is an error.
// It decrypts nothing.
func Lock(ctx context.Context, renders []RenderReads, plan LockOptions) (files []*lock.Lock, _ []krm.Finding) {
	findings := new(krm.Findings)
	checkPlan(renders, plan, findings)
	byFile := map[string]*lock.Lock{}
	fileOf := func(r RenderReads) string { return repo.Real(r.Config.SSM.LockFile) }
	for _, sharing := range krm.GroupBy(renders, fileOf) {
		l := readLock(sharing[0].Config, findings)
		if findings.Failed() {
			return nil, findings.Sorted()
		}
		if plan.Prune {
			l.Prune(lockable(sharing...))
		}
		byFile[fileOf(sharing[0])], files = l, append(files, l)
	}
	ctx = awsstore.WithSession(ctx)
	newest := make([]fetched, len(renders))
	parallel.Each(maxFetches, renders, func(i int, r RenderReads) {
		aws := awsstore.New(r.Config.SSM, plan.Progress, r.Config.Errorf)
		aws.VersionsOnly = true
		if from := parameterSource(r.Config, aws, findings); from != nil {
			newest[i] = from.Fetch(ctx, byFile[fileOf(r)].Stale(lockable(r), plan.Moves))
		}
	})
	reported := outages{}
	for i, r := range renders {
		r.refresh(byFile[fileOf(r)], newest[i], plan.Moves, reported, findings)
		if plan.CheckCertificate && len(r.Reads) > 0 {
			seal.NoteExpiry(r.Config, certificateNotice, findings)
		}
	}
	return files, findings.Sorted()
}

// refresh takes the newest version of all that the lock lacks or may move.
func (r RenderReads) refresh(l *lock.Lock, newest fetched, moves lock.Moves, reported outages, findings *krm.Findings) {
	for _, read := range r.Reads {
		result, isStale := newest[read.Request]
		if !isStale || !read.Locked {
			continue
		}
		if err := l.Refresh(read.Request, result, moves); err != nil && reported.isNew(err) {
			findings.Add(krm.Finding{
				Severity: krm.Error, Object: read.By, Field: read.Field.String(), Message: err.Error(),
				Environments: r.Environments,
			})
		}
	}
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
