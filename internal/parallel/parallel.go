// Package parallel spreads work over all cores without giving up its order.
package parallel

import (
	"cmp"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Map returns f of each item, in the items' order.
func Map[In, Out any](items []In, f func(In) Out) []Out {
	results, _ := TryMap(items, func(item In) (Out, error) { return f(item), nil })
	return results
}

// TryMap is [Map] for an f that can fail. The error is that of the first item
// that failed, whichever failed soonest, so that messages do not vary.
func TryMap[In, Out any](items []In, f func(In) (Out, error)) ([]Out, error) {
	results, errs := make([]Out, len(items)), make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, item := range items {
		group.Go(func() error {
			results[i], errs[i] = f(item)
			return errs[i]
		})
	}
	if group.Wait() != nil {
		return nil, cmp.Or(errs...)
	}
	return results, nil
}
