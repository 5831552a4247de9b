package awsstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/precast-krm/precast/internal/store"
)

// maxCalls is enough to reach the rate limit from across an ocean.
const maxCalls = 10

const eraseLine = "\r\x1b[K"

// query is a request as it is sent. Requests that differ only in spelling share one.
type query struct {
	client    *client
	name      store.Name
	directory bool
}

// fetch is the state of one call of [AWS.Fetch].
type fetch struct {
	terminal io.Writer
	total    int

	mutex   sync.Mutex
	results map[query]store.Result
	// outages has each client's first failure that is not about one name.
	outages map[*client]error
}

// Fetch reads each parameter once, however many requests name it.
func (a AWS) Fetch(ctx context.Context, requests []store.Request) map[store.Request]store.Result {
	ctx, cancel := a.withDeadline(ctx)
	defer cancel()
	connector := &connector{AWS: a}
	results, queries := map[store.Request]store.Result{}, map[store.Request]query{}
	var wanted []query
	seen := map[query]bool{}
	for _, request := range requests {
		c, err := connector.connect(ctx, request.Name.Service(), request.Where())
		if err != nil {
			results[request] = store.Result{Err: err}
			continue
		}
		q := query{c, request.Name, request.Directory}
		if queries[request] = q; !seen[q] {
			seen[q], wanted = true, append(wanted, q)
		}
	}
	f := fetch{terminal: cmp.Or(a.Progress, io.Discard), results: map[query]store.Result{}, outages: map[*client]error{}}
	f.run(ctx, wanted)

	// After a timeout or an outage, fail every request, so that errors do not depend on timing.
	interrupted := interruption(ctx)
	for request, q := range queries {
		results[request] = f.results[q]
		if err := cmp.Or(interrupted, f.outages[q.client]); err != nil {
			results[request] = store.Result{Err: err}
		}
	}
	return results
}

func (f *fetch) run(ctx context.Context, queries []query) {
	f.total = len(queries)
	f.record(nil, nil)
	defer fmt.Fprint(f.terminal, eraseLine)
	var calls errgroup.Group
	calls.SetLimit(maxCalls)
	for _, batch := range batches(queries) {
		calls.Go(func() error {
			if c := batch[0].client; !f.hasFailed(c) {
				f.record(batch, c.read(ctx, batch))
			}
			return nil
		})
	}
	_ = calls.Wait() // errors are among the results
}

func (f *fetch) hasFailed(c *client) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.outages[c] != nil
}

// record keeps the result of each query, and shows the progress.
func (f *fetch) record(queries []query, results []store.Result) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for i, q := range queries {
		f.results[q] = results[i]
		if outage, ok := errors.AsType[store.SourceError](results[i].Err); ok && f.outages[q.client] == nil {
			f.outages[q.client] = outage
		}
	}
	fmt.Fprintf(f.terminal, "%sreading parameters: %d of %d", eraseLine, len(f.results), f.total)
}
