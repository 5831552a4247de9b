package ssm

import (
	"strings"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
)

const seedCure = "store 32 or more random bytes as a SecureString, and name that parameter in sealing.seed"

// readSeedName returns nil if no seed is set, or if there is an error.
func readSeedName(cfg *config.Config) *store.Request {
	name, err := ref.Variables(cfg.VariablesFor(seedPath)).Name(cfg.Sealing.Seed)
	switch {
	case cfg.Sealing.Seed == "":
	case strings.Contains(cfg.Sealing.Seed, namespaceVariable):
		cfg.Errorf(seedPath, "one seed serves every namespace, so its name cannot hold %s; remove that", namespaceVariable)
	case err != nil:
		cfg.Errorf(seedPath, "this names the parameter that holds the seed, and %v", err)
	default:
		return &store.Request{Name: name}
	}
	return nil
}

func (r *run) needsSeed() bool { return r.seals && r.settings.seed != nil }

// seedRegion leaves it to the AWS environment if the settings' region is that of a repository under limits.
// The repository could pick one in which it knows the seed.
func (r *run) seedRegion() string {
	if r.cfg.Limits != nil && !r.cfg.IsShared(regionPath) {
		return ""
	}
	return r.cfg.SSM.Region
}

func (r *run) checkSeedIsSet() {
	report := r.Findings.On(nil)
	switch {
	case r.cfg.Sealing.Seed != "":
	case r.cfg.RequireSeed:
		report.Errorf(nil, "without a seed the ciphertext differs in every run, so it could never be in sync; %s",
			seedCure)
	default:
		report.Warnf(nil, "without a seed the ciphertext differs in every run; %s", seedCure)
	}
}

// withSeed returns nil if sealer is, or if a seed is set and cannot be had.
func (r *run) withSeed(sealer *seal.Sealer, result store.Result, reported outages) *seal.Sealer {
	if !r.needsSeed() {
		return sealer
	}
	report := r.Findings.On(r.cfg.Source(seedPath))
	if result.Err != nil {
		reported.report(report, seedPath, result.Err)
		return nil
	}
	if sealer == nil {
		return nil
	}
	sealer, err := sealer.WithSeed(result.Parameters[0].Value)
	if err != nil {
		report.Errorf(seedPath, "%v; store what `openssl rand -base64 48` prints in %s", err, r.settings.seed.Name)
	}
	return sealer
}
