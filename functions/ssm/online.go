package ssm

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
	"github.com/precast-krm/precast/internal/store/file"
)

// fetchAndSeal fetches the sources' parameters and seals them.
func (r *run) fetchAndSeal(ctx context.Context, sources []*source) {
	sealer := r.loadSealer()
	from := parameterSource(r.cfg, r.settings.aws, r.Findings)
	if from == nil {
		abandon(sources)
		return
	}
	results, seed := r.fetch(awsstore.WithSession(ctx), from, sources)
	reported := reportFetchErrors(sources, results)
	sealer = r.withSeed(sealer, seed, reported)
	parallel.Map(sources, func(s *source) bool {
		s.recordRegion(r.cfg.SSM.Region)
		s.abandoned = s.failed() || !s.finish(sealer, results)
		if !s.abandoned && s.isSecret() {
			s.literalHash = s.hashLiterals(sealer)
		}
		return s.abandoned
	})
}

// parameterSource returns nil if there is nothing to read from. A run that has
// already failed reads a file, to report all it can, but does not go to AWS.
func parameterSource(cfg *config.Config, aws store.Source, findings *krm.Findings) store.Source {
	if name := cfg.SSM.ParametersFile; name != "" {
		parameters, errs := file.Read(name)
		for _, err := range errs {
			findings.AddFileError(name, err)
		}
		if errs == nil {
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
		for _, request := range s.requests() {
			if _, seen := results[request]; !seen {
				results[request], reads = store.Result{}, append(reads, r.locking.reads(request)...)
			}
		}
	}
	var seedReads []store.Request
	if r.needsSeed() {
		seedReads = r.seedLocking().reads(*r.settings.seed)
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
		seed = r.seedLocking().result(*r.settings.seed, foundSeed)
	}
	return results, seed
}

// outages holds the failures of a whole source that have been reported.
type outages map[store.SourceError]bool

// isNew is true for an outage only the first time, so that a missing credential
// is one error, not one for each Secret. It is true for every other error.
func (reported outages) isNew(err error) bool {
	outage, isOutage := errors.AsType[store.SourceError](err)
	if isOutage && reported[outage] {
		return false
	}
	reported[outage] = true
	return true
}

// report adds a request's error, unless it is an outage that has been reported.
func (reported outages) report(report *krm.Report, path *field.Path, err error) {
	if _, isOutage := errors.AsType[store.SourceError](err); !isOutage {
		report.Errorf(path, "%v", err)
	} else if reported.isNew(err) {
		report.Errorf(path, "%v; to see the output without AWS, use `precast render --preview`", err)
	}
}

func reportFetchErrors(sources []*source, results fetched) outages {
	reported := outages{}
	for _, s := range sources {
		for path, request := range s.requests() {
			err := results[request].Err
			switch {
			case err == nil, errors.Is(err, store.ErrMissing) && request.Optional:
			case errors.Is(err, store.ErrMissing):
				s.report.Errorf(path, "%v%s", err, s.hint(path, request))
			default:
				s.abandoned = true
				reported.report(s.report, path, err)
			}
		}
	}
	return reported
}

const seedCure = "store 32 or more random bytes as a SecureString, and name that parameter in sealing.seed"

func (r *run) needsSeed() bool { return r.seals && r.settings.seed != nil }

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
		r.Findings.On(nil).Errorf(nil, "%s, so it could never be in sync; %s", unstable, seedCure)
	default:
		r.Findings.On(nil).Warnf(nil, "%s; %s", unstable, seedCure)
	}
	return seal.Load(r.cfg, r.Findings)
}

// withSeed returns nil if sealer is, or if a seed is set and cannot be had.
func (r *run) withSeed(sealer *seal.Sealer, result store.Result, reported outages) *seal.Sealer {
	if !r.needsSeed() {
		return sealer
	}
	report := r.Findings.On(r.cfg.Source(seedPath))
	if result.Err != nil {
		reported.report(report, seedPath, result.Err)
		return nil
	}
	if sealer == nil {
		return nil
	}
	sealer, err := sealer.WithSeed(result.Parameters[0].Value)
	if err != nil {
		report.Errorf(seedPath, "%v; store what `openssl rand -base64 48` prints in %s", err, r.settings.seed.Name)
	}
	return sealer
}
