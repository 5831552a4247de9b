package ssm

import (
	"context"
	"errors"
	"maps"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/precast-krm/precast/internal/secret/store"
)

// maxCalls is enough to reach the rate limit from across an ocean.
const maxCalls = 10

// Fetch reads each parameter once, however many requests name it.
func (a AWS) Fetch(ctx context.Context, requests []store.Request) map[store.Request]store.Result {
	ctx, cancel := a.withDeadline(ctx)
	defer cancel()
	jobs, routes := a.plan(ctx, requests)
	progress := startProgress(a.Progress, jobs)
	var calls errgroup.Group
	calls.SetLimit(maxCalls)
	for _, j := range jobs {
		j.start(ctx, &calls, progress)
	}
	_ = calls.Wait() // each job keeps its own errors
	progress.erase()

	// How far a run got is chance, so a failure of the source spoils all of it.
	interrupted := interruption(ctx)
	results := make(map[store.Request]store.Result, len(routes))
	for request, j := range routes {
		results[request] = j.result(request, interrupted)
	}
	return results
}

// job is all that one client is asked for.
type job struct {
	client *client
	wanted []query

	mutex   sync.Mutex
	results map[query]store.Result
	// failure stands for every result.
	failure error
}

// query is a request without its access.
type query struct {
	name      store.Name
	directory bool
}

// plan returns the jobs to run, and the job that answers each request.
func (a AWS) plan(ctx context.Context, requests []store.Request) ([]*job, map[store.Request]*job) {
	connector := newConnector(a.Region)
	var jobs []*job
	routes, byClient := map[store.Request]*job{}, map[*client]*job{}
	for _, request := range requests {
		c, err := connector.connect(ctx, request.Where())
		if err != nil {
			routes[request] = &job{failure: err}
			continue
		}
		if byClient[c] == nil {
			byClient[c] = &job{client: c, results: map[query]store.Result{}}
			jobs = append(jobs, byClient[c])
		}
		routes[request] = byClient[c]
		byClient[c].want(query{request.Name, request.Directory})
	}
	return jobs, routes
}

func (j *job) want(q query) {
	if _, known := j.results[q]; !known {
		j.results[q] = store.Result{}
		j.wanted = append(j.wanted, q)
	}
}

func (j *job) start(ctx context.Context, calls *errgroup.Group, progress *progress) {
	run := func(read func() map[query]store.Result) {
		calls.Go(func() error {
			if !j.failed() {
				progress.add(j.record(read()))
			}
			return nil
		})
	}
	var names []store.Name
	for _, q := range j.wanted {
		if q.directory {
			run(func() map[query]store.Result { return map[query]store.Result{q: j.client.readDirectory(ctx, q.name)} })
		} else {
			names = append(names, q.name)
		}
	}
	for _, batch := range batches(names) {
		run(func() map[query]store.Result { return j.client.readBatch(ctx, batch) })
	}
}

func (j *job) failed() bool {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.failure != nil
}

// record keeps results, and returns their number.
func (j *job) record(results map[query]store.Result) int {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	maps.Copy(j.results, results)
	for _, result := range results {
		if failure, ok := errors.AsType[store.SourceError](result.Err); ok && j.failure == nil {
			j.failure = failure
		}
	}
	return len(results)
}

func (j *job) result(request store.Request, interrupted error) store.Result {
	switch {
	case interrupted != nil:
		return store.Result{Err: interrupted}
	case j.failure != nil:
		return store.Result{Err: j.failure}
	}
	return j.results[query{request.Name, request.Directory}]
}
