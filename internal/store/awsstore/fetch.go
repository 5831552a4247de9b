package awsstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/precast-krm/precast/internal/store"
)

// maxCalls is enough to reach the rate limit from across an ocean.
const maxCalls = 10

const eraseLine = "\r\x1b[K"

// session remembers clients and answers. Its keys hold all that decides an answer,
// so callers with different settings can share it.
type session struct {
	profiles memo[store.Access, aws.Config]
	roles    memo[store.Access, aws.CredentialsProvider]
	signIns  memo[store.Access, aws.Credentials]
	limiters memo[string, *rate.Limiter]
	clients  memo[destination, *client]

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
	client      *client
	name        store.Name
	directory   bool
	lockedStage string
}

// Fetch reads each parameter once, however many requests name it.
func (a AWS) Fetch(ctx context.Context, requests []store.Request) map[store.Request]store.Result {
	ctx, cancel := a.withDeadline(ctx)
	defer cancel()
	s, terminal := sessionOf(ctx), cmp.Or(a.Progress, io.Discard)
	results, queries := map[store.Request]store.Result{}, map[store.Request]query{}
	var wanted []query
	for _, request := range requests {
		c, err := s.connect(ctx, a, request.Name.Service(), request.Where())
		if err != nil {
			results[request] = store.Result{Err: err}
			continue
		}
		queries[request] = query{c, request.Name, request.Directory, request.LockedStage}
		wanted = append(wanted, queries[request])
	}
	answers := s.ask(ctx, wanted, terminal)

	// After a timeout or an outage, fail every request, so that errors do not depend on timing.
	interrupted := interruption(ctx)
	for request, q := range queries {
		results[request] = answers[q]
		if err := cmp.Or(interrupted, q.client.failure()); err != nil {
			results[request] = store.Result{Err: err}
		}
	}
	return results
}

// ask makes the calls that nobody has made yet, and then waits for those that others are making.
func (s *session) ask(ctx context.Context, queries []query, terminal io.Writer) map[query]store.Result {
	calls, pending := s.plan(ctx, queries)
	s.showProgress(terminal, 0)
	var group errgroup.Group
	group.SetLimit(maxCalls)
	for _, call := range calls {
		group.Go(func() error {
			s.showProgress(terminal, len(call()))
			return nil
		})
	}
	_ = group.Wait() // errors are among the results
	answers := map[query]store.Result{}
	for q, answer := range pending {
		answers[q] = answer()
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	fmt.Fprint(terminal, eraseLine)
	return answers
}

// plan packs the queries that are new to the session into calls, each of which runs once.
func (s *session) plan(
	ctx context.Context, queries []query,
) (calls []func() []store.Result, pending map[query]func() store.Result) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	pending = map[query]func() store.Result{}
	var fresh []query
	for _, q := range queries {
		if _, repeated := pending[q]; !repeated && s.answers[q] == nil {
			fresh = append(fresh, q)
		}
		pending[q] = s.answers[q]
	}
	for _, batch := range batches(fresh) {
		call := sync.OnceValue(func() []store.Result { return batch[0].client.answer(ctx, batch) })
		calls = append(calls, call)
		for i, q := range batch {
			pending[q] = func() store.Result { return call()[i] }
		}
	}
	maps.Copy(s.answers, pending)
	return calls, pending
}

func (s *session) showProgress(terminal io.Writer, answered int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.answered += answered
	fmt.Fprintf(terminal, "%sreading parameters: %d of %d", eraseLine, s.answered, len(s.answers))
}

// answer returns a result for each query of a batch.
func (c *client) answer(ctx context.Context, batch []query) []store.Result {
	if err := cmp.Or(interruption(ctx), c.failure(), c.signIn(ctx)); err != nil {
		return slices.Repeat([]store.Result{{Err: err}}, len(batch))
	}
	results := c.read(ctx, batch)
	for _, result := range results {
		if outage, ok := errors.AsType[store.SourceError](result.Err); ok {
			c.outage.CompareAndSwap(nil, &outage)
		}
	}
	return results
}

func (c *client) failure() error {
	if outage := c.outage.Load(); outage != nil {
		return *outage
	}
	return nil
}
