package ssm

import (
	"context"
	"io"
	"slices"
	"strings"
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

func (r RenderReads) lockable() (requests []store.Request) {
	for _, read := range r.Reads {
		if read.Locked {
			requests = append(requests, read.Request)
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
	used   []store.Request
}

// Changes returns a line for each difference from the file as it was read.
func (f *LockFile) Changes() []string { return f.ChangesSince(f.before) }

// Write makes the changes in the file.
func (f *LockFile) Write() error { return f.WriteChangesSince(f.before) }

// Lock returns the renders' lock files, brought up to date, or none if there is an error. It decrypts nothing.
func Lock(ctx context.Context, renders []RenderReads, plan LockOptions) ([]*LockFile, []krm.Finding) {
	findings := new(krm.Findings)
	checkPlan(renders, plan, findings)
	files, fileOf := openLocks(renders, findings)
	if findings.Failed() {
		return nil, findings.Sorted()
	}
	reported := outages{}
	for i, newest := range fetchStale(ctx, renders, fileOf, plan, findings) {
		for _, read := range renders[i].Reads {
			result, isStale := newest[read.Request]
			if !isStale || !read.Locked {
				continue
			}
			if err := fileOf[i].Refresh(read.Request, result, plan.Moves); err != nil && reported.isNew(err) {
				findings.Add(krm.Finding{
					Severity: krm.Error, Object: read.By, Field: read.Field.String(), Message: err.Error(),
					Environments: renders[i].Environments,
				})
			}
		}
		if plan.CheckCertificate && len(renders[i].Reads) > 0 {
			seal.NoteExpiry(renders[i].Config, certificateNotice, findings)
		}
	}
	if findings.Failed() {
		return nil, findings.Sorted()
	}
	if plan.Prune {
		for _, file := range files {
			file.Prune(file.used)
		}
	}
	return files, findings.Sorted()
}

// openLocks reads each file once. fileOf has the file of each render.
func openLocks(renders []RenderReads, findings *krm.Findings) (files, fileOf []*LockFile) {
	byPath := map[string]*LockFile{}
	for _, r := range renders {
		path := repo.Real(r.Config.SSM.LockFile)
		if byPath[path] == nil {
			l := readLock(r.Config, findings)
			if l == nil {
				return nil, nil
			}
			byPath[path] = &LockFile{Lock: l, before: l.Clone()}
			files = append(files, byPath[path])
		}
		byPath[path].used = append(byPath[path].used, r.lockable()...)
		fileOf = append(fileOf, byPath[path])
	}
	return files, fileOf
}

// fetchStale returns, for each render, the newest version of all that its lock lacks or may move.
func fetchStale(
	ctx context.Context, renders []RenderReads, fileOf []*LockFile, plan LockOptions, findings *krm.Findings,
) []fetched {
	ctx = awsstore.WithSession(ctx)
	newest := make([]fetched, len(renders))
	var group errgroup.Group
	group.SetLimit(maxFetches)
	for i, r := range renders {
		aws := awsstore.New(r.Config.SSM, plan.Progress, r.Config.Errorf)
		aws.VersionsOnly = true
		if from := parameterSource(r.Config, aws, findings); from != nil {
			group.Go(func() error {
				newest[i] = from.Fetch(ctx, fileOf[i].Stale(r.lockable(), plan.Moves))
				return nil
			})
		}
	}
	_ = group.Wait() // errors are among the results
	return newest
}

// checkPlan reports the slips that would otherwise end in a lock that is quietly not what was meant.
func checkPlan(renders []RenderReads, plan LockOptions, findings *krm.Findings) {
	report := findings.On(nil)
	var requests []store.Request
	for _, r := range renders {
		if r.Config.SSM.LockFile == "" {
			report.Errorf(nil, "the settings of %s name no lock file; set ssm.lockFile, as to precast.lock", r.Path)
		} else if plan.Prune && r.Empty {
			report.Errorf(nil, "%s holds no objects, so --prune would drop all its entries; check the path", r.Path)
		}
		requests = append(requests, r.lockable()...)
	}
	for _, prefix := range plan.Moves.Under {
		if !findings.Failed() && !slices.ContainsFunc(requests, lock.Moves{Under: []string{prefix}}.Touches) {
			report.Errorf(nil, "--only %s matches nothing that is locked for these paths; %s", prefix, prefixHint(prefix))
		}
	}
}

func prefixHint(prefix string) string {
	if !strings.HasPrefix(prefix, "/") {
		return "a parameter's prefix starts with a slash"
	}
	return "a prefix ends at a whole level of a name"
}
