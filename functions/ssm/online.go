package ssm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
	"github.com/precast-krm/precast/internal/store/file"
	"github.com/precast-krm/precast/internal/store/lock"
)

// fetched holds the result of every request of a run.
type fetched map[store.Request]store.Result

// fetchAndSeal fetches the sources' parameters and seals them.
func (r *run) fetchAndSeal(ctx context.Context, sources []*source) {
	sealer := r.loadSealer()
	from := parameterSource(r.cfg, r.aws, r.Findings)
	if from == nil {
		return
	}
	results, seed := r.fetch(awsstore.WithSession(ctx), from, sources)
	reported := outages{}
	answered := slices.DeleteFunc(slices.Clone(sources), func(s *source) bool { return s.lacks(results, reported) })
	sealer = r.withSeed(sealer, seed, reported)
	parallel.Each(parallel.Cores(), answered, func(_ int, s *source) {
		if s.isSecret() {
			r.seal(s, sealer, s.values(results))
		} else {
			s.fillConfigMap(results)
		}
	})
}

// parameterSource returns nil if there is nothing to read from. A run that has
// already failed reads a file, to report all it can, but does not go to AWS.
func parameterSource(cfg *config.Config, aws store.Source, findings *krm.Findings) store.Source {
	if name := cfg.SSM.ParametersFile; name != "" {
		parameters, err := file.Read(name)
		findings.AddFileError(name, err)
		if err == nil {
			return parameters
		}
	} else if !findings.Failed() {
		return aws
	}
	return nil
}

// fetch returns the result of each of the sources' requests, and the seed's.
func (r *run) fetch(ctx context.Context, from store.Source, sources []*source) (results fetched, seed store.Result) {
	results = fetched{}
	var reads []store.Request
	for _, s := range sources {
		for _, read := range s.reads {
			if _, seen := results[read.Request]; !seen {
				results[read.Request], reads = store.Result{}, append(reads, r.locking.reads(read.Request)...)
			}
		}
	}
	var seedReads []store.Request
	if r.needsSeed() {
		seedReads = r.seedLocking().reads(*r.seed)
	}
	var found, foundSeed fetched
	if aws, isAWS := from.(awsstore.AWS); isAWS && aws.Region != r.seedRegion() {
		aws.Region = r.seedRegion()
		found, foundSeed = from.Fetch(ctx, reads), aws.Fetch(ctx, seedReads)
	} else {
		found = from.Fetch(ctx, append(reads, seedReads...))
		foundSeed = found
	}
	for request := range results {
		results[request] = r.locking.result(request, found)
	}
	if r.needsSeed() {
		seed = r.seedLocking().result(*r.seed, foundSeed)
	}
	return results, seed
}

// outages holds the failures of a whole source that have been reported.
type outages map[store.SourceError]bool

// isNew is true for an outage only the first time, so that a missing credential
// is one error, not one for each Secret. It is true for every other error.
func (reported outages) isNew(err error) bool {
	outage, isOutage := errors.AsType[store.SourceError](err)
	isRepeated := isOutage && reported[outage]
	reported[outage] = true
	return !isRepeated
}

// report adds a request's error, unless it is an outage that has been reported.
func (reported outages) report(report *krm.Report, path *field.Path, err error) {
	if _, isOutage := errors.AsType[store.SourceError](err); !isOutage {
		report.Errorf(path, "%v", err)
	} else if reported.isNew(err) {
		report.Errorf(path, "%v; to see the output without AWS, use `precast render --preview`", err)
	}
}

// lacks reports each request of the source that failed, and whether there is one.
func (s *source) lacks(results fetched, reported outages) (lacks bool) {
	for _, read := range s.reads {
		err := results[read.Request].Err
		isMissing := errors.Is(err, store.ErrMissing)
		if err == nil || isMissing && read.Optional {
			continue
		}
		if isMissing && read.reference != nil && read.reference.SplitName {
			err = fmt.Errorf("%w; if the # is meant to pick a field of a parameter, add the option mode=singleparam", err)
		}
		reported.report(s.report, read.path, err)
		lacks = true
	}
	return lacks
}

const seedCure = "store 32 or more random bytes as a SecureString, and name that parameter in sealing.seed"

func (r *run) needsSeed() bool { return r.seals && r.seed != nil }

// seedRegion leaves it to the AWS environment if the settings' region is that of a repository under limits.
// The repository could pick one in which it knows the seed.
func (r *run) seedRegion() string {
	if r.cfg.Limits != nil && !r.cfg.IsShared(regionPath) {
		return ""
	}
	return r.cfg.SSM.Region
}

// loadSealer returns nil if there is nothing to seal, or an error. The sealer has no seed yet.
func (r *run) loadSealer() *seal.Sealer {
	const unstable = "without a seed the ciphertext differs in every run"
	switch {
	case !r.seals:
		return nil
	case r.cfg.Sealing.Seed != "":
	case r.cfg.RequireSeed:
		r.RenderFindings.On(nil).Errorf(nil, "%s, so it could never be in sync; %s", unstable, seedCure)
	default:
		r.RenderFindings.On(nil).Warnf(nil, "%s; %s", unstable, seedCure)
	}
	return seal.Load(r.cfg, r.RenderFindings)
}

// withSeed returns nil if sealer is, or if a seed is set and cannot be had.
func (r *run) withSeed(sealer *seal.Sealer, result store.Result, reported outages) *seal.Sealer {
	if !r.needsSeed() {
		return sealer
	}
	report := r.cfg.Report(config.SeedPath)
	if result.Err != nil {
		reported.report(report, config.SeedPath, result.Err)
	}
	if result.Err != nil || sealer == nil {
		return nil
	}
	sealer, err := sealer.WithSeed(result.Parameters[0].Value)
	if err != nil {
		report.Errorf(config.SeedPath, "%v; store what `openssl rand -base64 48` prints in %s", err, r.seed.Name)
	}
	return sealer
}

// readLock returns the lock that the settings name. It returns nil if they name none, or if there is an error.
func readLock(cfg *config.Config, findings *krm.Findings) *lock.Lock {
	if cfg.SSM.LockFile == "" {
		return nil
	}
	l, err := lock.Read(cfg.SSM.LockFile)
	findings.AddFileError(cfg.SSM.LockFile, err)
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
	if r.cfg.IsShared(config.SeedPath) {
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
	for _, s := range sources {
		for _, read := range s.reads {
			if entry, isLocked := r.addRead(r.locking, read, s.object); isLocked {
				s.locked = append(s.locked, lockFields(read.Request, entry))
			}
		}
		slices.SortFunc(s.locked, slices.Compare)
	}
	if r.needsSeed() {
		r.addRead(r.seedLocking(), read{Request: *r.seed, path: config.SeedPath}, r.cfg.Source(config.SeedPath))
	}
}

func (r *run) addRead(l locking, read read, by *krm.Object) (entry lock.Entry, isLocked bool) {
	request, isLocked := l.located(read.Request), l.applies(read.Request)
	r.Reads = append(r.Reads, krm.Read{Request: request, By: by, Field: read.path, Locked: isLocked})
	if !isLocked || read.path == config.SeedPath && r.cfg.SSM.Offline { // an offline render needs no seed
		return entry, false
	}
	entry, err := l.lock.Entry(request)
	r.RenderFindings.On(by).Check(read.path, err)
	return entry, true
}
