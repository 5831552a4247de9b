// Package parallel spreads work over all cores without giving up its order.
package parallel

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// Cores returns how many goroutines can compute at once.
func Cores() int { return runtime.GOMAXPROCS(0) }

// Map returns f of each item, in the items' order.
func Map[In, Out any](items []In, f func(In) Out) []Out {
	results, _ := TryMap(items, func(item In) (Out, error) { return f(item), nil })
	return results
}

// TryMap is [Map] for an f that can fail. The error is that of the first item
// that failed, whichever failed soonest, so that messages do not vary.
func TryMap[In, Out any](items []In, f func(In) (Out, error)) ([]Out, error) {
	results, errs := make([]Out, len(items)), make([]error, len(items))
	Each(Cores(), items, func(i int, item In) { results[i], errs[i] = f(item) })
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return results, nil
}

// Each calls f for each item, for at most limit of them at a time.
func Each[T any](limit int, items []T, f func(i int, item T)) {
	// A goroutine for each item would grow a new stack for each.
	var taken atomic.Int64
	work := func() {
		for i := int(taken.Add(1) - 1); i < len(items); i = int(taken.Add(1) - 1) {
			f(i, items[i])
		}
	}
	var others sync.WaitGroup
	for range min(limit, len(items)) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}
