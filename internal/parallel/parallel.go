// Package parallel spreads work over all cores without giving up its order.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Map returns f of each item, in the items' order.
func Map[In, Out any](items []In, f func(In) Out) []Out {
	if len(items) == 1 { // Waking another thread would cost more than it saves.
		return []Out{f(items[0])}
	}
	results := make([]Out, len(items))
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(items)) {
		workers.Go(func() {
			for i := taken.Add(1) - 1; i < int64(len(items)); i = taken.Add(1) - 1 {
				results[i] = f(items[i])
			}
		})
	}
	workers.Wait()
	return results
}

// TryMap is [Map] for an f that can fail. The error is that of the first item
// that failed, whichever failed soonest.
func TryMap[In, Out any](items []In, f func(In) (Out, error)) ([]Out, error) {
	type attempt struct {
		result Out
		err    error
	}
	attempts := Map(items, func(item In) attempt {
		result, err := f(item)
		return attempt{result, err}
	})
	results := make([]Out, len(items))
	for i, a := range attempts {
		if a.err != nil {
			return nil, a.err
		}
		results[i] = a.result
	}
	return results, nil
}
