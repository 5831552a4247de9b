package ssm

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/parallel"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/secret/store"
	"github.com/precast-krm/precast/internal/secret/store/file"
)

// fetchAndSeal fetches the sources' parameters and seals them.
func (r *run) fetchAndSeal(ctx context.Context, sources []*source) {
	var sealer *seal.Sealer
	if r.seals {
		sealer = seal.Load(r.cfg, r.Findings)
		r.checkSeedIsSet()
	}
	from := r.parameterSource()
	if from == nil {
		abandon(sources)
		return
	}
	results := fetched(from.Fetch(ctx, r.requests(sources)))
	reported := reportFetchErrors(sources, results)
	sealer = r.withSeed(sealer, results, reported)
	parallel.Map(sources, func(s *source) bool {
		s.abandoned = s.failed() || !s.finish(sealer, results)
		return s.abandoned
	})
}

// parameterSource returns nil if there is nothing to read from. A run that has
// already failed reads a file, to report all it can, but does not go to AWS.
func (r *run) parameterSource() store.Source {
	if name := r.cfg.SSM.ParametersFile; name != "" {
		parameters, errs := file.Read(name)
		for _, err := range errs {
			r.Findings.AddFileError(name, err)
		}
		if errs == nil {
			return parameters
		}
	} else if !r.Findings.Failed() {
		return r.settings.aws
	}
	return nil
}

func (r *run) requests(sources []*source) []store.Request {
	var requests []store.Request
	for _, s := range sources {
		for _, request := range s.requests() {
			requests = append(requests, request)
		}
	}
	if r.seals && r.settings.seed != nil {
		requests = append(requests, *r.settings.seed)
	}
	return requests
}

// outages holds the failures of a whole source that have been reported.
type outages map[store.SourceError]bool

// report adds a request's error. It adds an outage only the first time, so that
// a missing credential is one error, not one for each Secret.
func (reported outages) report(report *krm.Report, path *field.Path, err error) {
	switch outage, isOutage := errors.AsType[store.SourceError](err); {
	case !isOutage:
		report.Errorf(path, "%v", err)
	case !reported[outage]:
		reported[outage] = true
		report.Errorf(path, "%v; to render without AWS, set ssm.parametersFile or ssm.offline", err)
	}
}

func reportFetchErrors(sources []*source, results fetched) outages {
	reported := outages{}
	for _, s := range sources {
		for path, request := range s.requests() {
			if err := results[request].Err; err != nil && (!request.Optional || !errors.Is(err, store.ErrMissing)) {
				s.abandoned = true
				reported.report(s.report, path, s.withHint(path, request, err))
			}
		}
	}
	return reported
}
