package scaffold

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/store/awsstore"
)

// createSeed makes the seed that the settings name, unless it exists.
func (r *run) createSeed(ctx context.Context, cfg *config.Config) {
	if r.Seed == "" || r.findings.Failed() {
		return
	}
	aws := awsstore.New(cfg.SSM, nil, cfg.Errorf)
	name, err := ref.Variables(cfg.VariablesFor(seedPath)).Name(cfg.Sealing.Seed)
	switch {
	case cfg.Sealing.Seed != r.Seed:
		refuseFlag("--seed", cfg, seedPath, cmp.Or(cfg.Sealing.Seed, "no seed"))
	case err != nil:
		r.report.Errorf(nil, "--seed: %v", err)
	case !r.findings.Failed():
		r.putSeed(ctx, aws, name)
	}
}

func (r *run) putSeed(ctx context.Context, aws awsstore.AWS, name store.Name) {
	// Each text has 130 random bits.
	err := aws.Create(ctx, name, secret.New(rand.Text()+rand.Text()), "precast's sealing seed")
	step := "Created the seed "
	if errors.Is(err, awsstore.ErrExists) {
		step, err = "Kept the seed ", checkSeed(ctx, aws, name)
	}
	if err != nil {
		r.report.Errorf(nil, "%v", err)
	}
	r.steps = append(r.steps, step+name.String())
}

func checkSeed(ctx context.Context, aws awsstore.AWS, name store.Name) error {
	request := store.Request{Name: name}
	result := aws.Fetch(ctx, []store.Request{request})[request]
	if result.Err == nil && result.Parameters[0].Value.Len() < seal.MinSeedSize {
		return errors.New(name.Describe() + " exists, and is too short for a seed; choose another name")
	}
	return result.Err
}
