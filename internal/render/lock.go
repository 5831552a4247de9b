package render

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/precast-krm/precast/functions/ssm"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/source"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
	"github.com/precast-krm/precast/internal/store/lock"
)

// certificateNotice is how long before a certificate expires that a check starts to say so.
const certificateNotice = 30 * 24 * time.Hour

// LockOptions say what [Lock] changes, besides adding what is missing.
type LockOptions struct {
	Moves lock.Moves
	// Prune drops the entries that none of the paths uses.
	Prune bool
	// CheckCertificate adds a note on a certificate that is about to expire.
	CheckCertificate bool
}

// LockFile is a lock as it should be. It has not been written.
type LockFile struct {
	*lock.Lock

	before *lock.Lock
	used   []store.Request
}

// Changes returns a line for each difference from the file on disk.
func (f *LockFile) Changes() []string { return f.ChangesSince(f.before) }

// Write makes the changes in the file.
func (f *LockFile) Write() error { return f.WriteChangesSince(f.before) }

// Lock returns the lock files that the paths' settings name, brought up to date, or none if there is an error.
func Lock(ctx context.Context, options Options, plan LockOptions) ([]*LockFile, []krm.Finding) {
	findings := new(krm.Findings)
	readings := findReadings(ctx, options, findings)
	if !findings.Failed() {
		checkPlan(readings, plan, findings)
	}
	ctx = awsstore.WithSession(ctx)
	var files []*LockFile
	for _, r := range readings {
		if findings.Failed() {
			break
		}
		files = relock(ctx, files, r, plan.Moves, findings)
		if plan.CheckCertificate && len(r.reads) > 0 {
			seal.NoteExpiry(r.cfg, certificateNotice, findings)
		}
	}
	if findings.Failed() {
		return nil, findings.Sorted()
	}
	for _, file := range files {
		if plan.Prune {
			file.Prune(file.used)
		}
	}
	return files, findings.Sorted()
}

// relock brings a reading's lock up to date, and adds it to files unless an earlier reading shares it.
func relock(ctx context.Context, files []*LockFile, r reading, moves lock.Moves, findings *krm.Findings) []*LockFile {
	i := slices.IndexFunc(files, func(f *LockFile) bool { return repo.Real(f.Path) == repo.Real(r.cfg.SSM.LockFile) })
	if i < 0 {
		l := ssm.ReadLock(r.cfg, findings)
		if l == nil {
			return files
		}
		i, files = len(files), append(files, &LockFile{Lock: l, before: l.Clone()})
	}
	reads := r.lockable()
	files[i].used = append(files[i].used, ssm.Requests(reads)...)
	ssm.Relock(ctx, r.cfg, files[i].Lock, reads, moves, findings)
	return files
}

func (r reading) lockable() []ssm.Read {
	return slices.DeleteFunc(slices.Clone(r.reads), func(read ssm.Read) bool { return !read.NeedsLock })
}

// checkPlan reports the slips that would otherwise end in a lock that is quietly not what was meant.
func checkPlan(readings []reading, plan LockOptions, findings *krm.Findings) {
	report := findings.On(nil)
	var requests []store.Request
	for _, r := range readings {
		name := source.Name(r.paths[0])
		if r.cfg.SSM.LockFile == "" {
			report.Errorf(nil, "the settings of %s name no lock file; set ssm.lockFile, as to precast.lock", name)
		} else if plan.Prune && r.empty {
			report.Errorf(nil, "%s holds no objects, so --prune would drop all its entries; check the path", name)
		}
		requests = append(requests, ssm.Requests(r.lockable())...)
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
