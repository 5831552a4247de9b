package ssm

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
	"github.com/precast-krm/precast/internal/store/file"
	"github.com/precast-krm/precast/internal/store/lock"
)

// fetched holds the result of each request.
type fetched map[store.Request]store.Result

// asker is an object that asks for parameters: a source, or the settings, which ask for the seed.
type asker struct {
	object *krm.Object
	report *krm.Report
	reads  []read
	// region is for the reads that name none. If it is empty, the AWS environment decides.
	region string
	// lock is nil if the reads are sent as they are.
	lock    *lock.Lock
	results fetched
}

// read is a request, and the field that makes it.
type read struct {
	store.Request

	path *field.Path
	// reference is nil for aws-ssm's annotations and for the seed.
	reference *ref.Reference
}

func (r *run) newAsker(o *krm.Object) asker {
	return asker{object: o, report: r.Findings.On(o), region: r.cfg.SSM.Region, lock: r.lock}
}

// located returns a request with its region, if that is known without AWS. A lock's entries are keyed so.
func (a *asker) located(request store.Request) store.Request {
	request.Region = cmp.Or(request.Where().Region, a.region)
	return request
}

func (a *asker) isLocked(request store.Request) bool { return a.lock != nil && lock.Applies(request) }

// toFetch returns what is sent for a request.
func (a *asker) toFetch(request store.Request) []store.Request {
	if !a.isLocked(request) {
		return []store.Request{request}
	}
	return a.lock.Reads(a.located(request))
}

// resultOf returns a request's result, given those of what was sent for it.
func (a *asker) resultOf(request store.Request, found fetched) store.Result {
	if !a.isLocked(request) {
		return found[request]
	}
	return a.lock.Result(a.located(request), found)
}

// askers returns the sources, and the settings if the run needs the seed.
func (r *run) askers(sources []*source) []*asker {
	all := krm.Map(sources, func(s *source) *asker { return &s.asker })
	if r.needsSeed() {
		all = append(all, r.seed)
	}
	return all
}

// checkLock records the run's reads, and reports each that the lock does not answer, before anything is fetched.
// A directory's members need no check against the allow lists: the lock takes only
// those that lie under the path, and the path has passed.
func (r *run) checkLock(sources []*source) {
	for _, a := range r.askers(sources) {
		isUnused := a == r.seed && r.cfg.SSM.Offline
		for _, read := range a.reads {
			request, isLocked := a.located(read.Request), a.isLocked(read.Request)
			r.Reads = append(r.Reads, krm.Read{Request: request, By: a.object, Field: read.path, Locked: isLocked})
			if isLocked && !isUnused {
				_, err := a.lock.Entry(request)
				r.RenderFindings.On(a.object).Check(read.path, err)
			}
		}
	}
}

// fetchAndSeal fetches the sources' parameters and seals them.
func (r *run) fetchAndSeal(ctx context.Context, sources []*source) {
	sealer := r.loadSealer()
	from := parameterSource(r.cfg, r.aws, r.Findings)
	if from == nil {
		return
	}
	ctx = awsstore.WithSession(ctx)
	for _, askers := range krm.GroupBy(r.askers(sources), func(a *asker) string { return a.region }) {
		fetch(ctx, from, askers)
	}
	reported := outages{}
	answered := slices.DeleteFunc(slices.Clone(sources), func(s *source) bool { return s.lacks(reported) })
	if r.needsSeed() {
		sealer = r.withSeed(sealer, reported)
	}
	parallel.Each(parallel.Cores(), answered, func(_ int, s *source) {
		if s.isSecret() {
			r.seal(s, sealer)
		} else {
			s.fillConfigMap()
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

// fetch gives their results to askers that have the same region. Many may share one large locked
// directory, so each request is worked out once for each lock.
func fetch(ctx context.Context, from store.Source, askers []*asker) {
	if aws, isAWS := from.(awsstore.AWS); isAWS {
		aws.Region = askers[0].region
		from = aws
	}
	byLock := krm.GroupBy(askers, func(a *asker) *lock.Lock { return a.lock })
	var requests []store.Request
	for _, alike := range byLock {
		results := fetched{}
		for _, a := range alike {
			a.results = results
			for _, read := range a.reads {
				if _, seen := results[read.Request]; !seen {
					results[read.Request], requests = store.Result{}, append(requests, a.toFetch(read.Request)...)
				}
			}
		}
	}
	found := from.Fetch(ctx, requests)
	for _, alike := range byLock {
		for request := range alike[0].results {
			alike[0].results[request] = alike[0].resultOf(request, found)
		}
	}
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

// lacks reports each read that failed, and whether there is one.
func (a *asker) lacks(reported outages) (lacks bool) {
	for _, read := range a.reads {
		err := a.results[read.Request].Err
		isMissing := errors.Is(err, store.ErrMissing)
		switch {
		case err == nil, isMissing && read.Optional:
			continue
		case !reported.isNew(err):
		case errors.As(err, new(store.SourceError)):
			a.report.Errorf(read.path, "%v; to see the output without AWS, use `precast render --preview`", err)
		case isMissing && read.reference != nil && read.reference.SplitName:
			a.report.Errorf(read.path, "%v; if the # is meant to pick a field of a parameter, "+
				"add the option mode=singleparam", err)
		default:
			a.report.Errorf(read.path, "%v", err)
		}
		lacks = true
	}
	return lacks
}

const seedCure = "store 32 or more random bytes as a SecureString, and name that parameter in sealing.seed"

func (r *run) needsSeed() bool { return r.seals && r.seed != nil }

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

// withSeed returns nil if sealer is, or if the seed cannot be had.
func (r *run) withSeed(sealer *seal.Sealer, reported outages) *seal.Sealer {
	if r.seed.lacks(reported) || sealer == nil {
		return nil
	}
	read := r.seed.reads[0]
	sealer, err := sealer.WithSeed(r.seed.results[read.Request].Parameters[0].Value)
	if err != nil {
		r.seed.report.Errorf(read.path, "%v; store what `openssl rand -base64 48` prints in %s", err, read.Name)
	}
	return sealer
}
