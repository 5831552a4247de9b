package ssm

import (
	"context"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/inventory"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/lock"
)

// Read is a parameter, and the parent or the settings that ask for it.
type Read struct {
	inventory.Parameter

	By *krm.Object
}

// Requests returns the requests of reads.
func Requests(reads []Read) []store.Request {
	requests := make([]store.Request, len(reads))
	for i, read := range reads {
		requests[i] = read.Request
	}
	return requests
}

// Relock gives a lock the entries that the reads lack, and moves those that it may. It decrypts nothing.
func Relock(
	ctx context.Context, cfg *config.Config, l *lock.Lock, reads []Read, moves lock.Moves, findings *krm.Findings,
) {
	aws := readSettings(cfg, findings).aws
	aws.VersionsOnly = true
	from := parameterSource(cfg, aws, findings)
	if from == nil {
		return
	}
	results, reported := from.Fetch(ctx, l.Stale(Requests(reads), moves)), outages{}
	for _, read := range reads {
		result, isStale := results[read.Request]
		if !isStale {
			continue
		}
		if err := l.Refresh(read.Request, result, moves); err != nil && reported.isNew(err) {
			findings.On(read.By).Errorf(read.Field, "%v", err)
		}
	}
}
