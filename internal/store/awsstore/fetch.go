package awsstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/sync/errgroup"

	"github.com/precast-krm/precast/internal/store"
)

// maxCalls is enough to reach the rate limit from across an ocean.
const maxCalls = 10

const eraseLine = "\r\x1b[K"

// session remembers clients and answers. Its keys hold all that decides an answer,
// so callers with different settings can share it.
type session struct {
	profiles    memo[store.Access, aws.Config]
	credentials memo[store.Access, aws.CredentialsProvider]
	clients     memo[destination, *client]
	// limiters are by region. outages has each destination's first failure that is not about one name.
	limiters, outages sync.Map

	mutex sync.Mutex
	// answers wait for the call that holds their query.
	answers  map[query]func() store.Result
	answered int
}

type sessionKey struct{}

// WithSession returns a context under which all fetches, concurrent ones too, keep to one rate limit,
// assume each role once and ask for each name once. They do not see what is stored meanwhile.
func WithSession(ctx context.Context) context.Context {
	return context.WithValue(ctx, sessionKey{}, sessionOf(ctx))
}

func sessionOf(ctx context.Context) *session {
	if s, ok := ctx.Value(sessionKey{}).(*session); ok {
		return s
	}
	return &session{answers: map[query]func() store.Result{}}
}

// query is a request as it is sent. Requests that differ only in spelling share one.
type query struct {
	to          destination
	name        store.Name
	directory   bool
	lockedStage string
}

// Fetch reads each parameter once, however many requests name it.
func (a AWS) Fetch(ctx context.Context, requests []store.Request) map[store.Request]store.Result {
	ctx, cancel := a.withDeadline(ctx)
	defer cancel()
	s := sessionOf(ctx)
	results, queries := map[store.Request]store.Result{}, map[store.Request]query{}
	var wanted []query
	for _, request := range requests {
		to, err := s.locate(ctx, a, request)
		if err != nil {
			results[request] = store.Result{Err: err}
			continue
		}
		queries[request] = query{to, request.Name, request.Directory, request.LockedStage}
		wanted = append(wanted, queries[request])
	}
	calls, answers := s.plan(ctx, a, wanted)
	s.run(calls, cmp.Or(a.Progress, io.Discard))
	for request, q := range queries {
		results[request] = answers[q]() // which waits if another fetch is making the call
	}
	// After a timeout or an outage, fail every request, so that errors do not depend on timing.
	interrupted := interruption(ctx)
	for request, q := range queries {
		if err := cmp.Or(interrupted, s.outage(q.to)); err != nil {
			results[request] = store.Result{Err: err}
		}
	}
	return results
}

// plan packs the queries that are new to the session into calls, each of which runs once.
func (s *session) plan(
	ctx context.Context, a AWS, queries []query,
) (calls []func() []store.Result, answers map[query]func() store.Result) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	answers = map[query]func() store.Result{}
	var fresh []query
	for _, q := range queries {
		if _, repeated := answers[q]; !repeated && s.answers[q] == nil {
			fresh = append(fresh, q)
		}
		answers[q] = s.answers[q]
	}
	for _, batch := range batches(fresh) {
		call := sync.OnceValue(func() []store.Result { return s.call(ctx, a, batch) })
		calls = append(calls, call)
		for i, q := range batch {
			answers[q] = func() store.Result { return call()[i] }
			s.answers[q] = answers[q]
		}
	}
	return calls, answers
}

func (s *session) run(calls []func() []store.Result, terminal io.Writer) {
	showProgress := func(answered int) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.answered += answered
		fmt.Fprint(terminal, eraseLine)
		if s.answered < len(s.answers) {
			fmt.Fprintf(terminal, "reading parameters: %d of %d", s.answered, len(s.answers))
		}
	}
	showProgress(0)
	var group errgroup.Group
	group.SetLimit(maxCalls)
	for _, call := range calls {
		group.Go(func() error {
			showProgress(len(call()))
			return nil
		})
	}
	_ = group.Wait() // errors are among the results
}

// call returns a result for each query of a batch. It sends nothing after an outage.
func (s *session) call(ctx context.Context, a AWS, batch []query) []store.Result {
	to := batch[0].to
	c, err := s.connect(ctx, a, to)
	if err = cmp.Or(err, interruption(ctx), s.outage(to)); err != nil {
		return slices.Repeat([]store.Result{{Err: err}}, len(batch))
	}
	results := c.read(ctx, batch)
	for _, result := range results {
		if outage, ok := errors.AsType[store.SourceError](result.Err); ok {
			s.outages.LoadOrStore(to, outage)
		}
	}
	return results
}

func (s *session) outage(to destination) error {
	outage, _ := s.outages.Load(to)
	err, _ := outage.(error)
	return err
}
