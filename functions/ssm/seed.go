package ssm

import (
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/store"
)

const seedCure = "store 32 or more random bytes as a SecureString, and name that parameter in sealing.seed"

func (r *run) needsSeed() bool { return r.seals && r.settings.seed != nil }

// seedRegion leaves it to the AWS environment if the settings' region is that of a repository under limits.
// The repository could pick one in which it knows the seed.
func (r *run) seedRegion() string {
	if r.cfg.Limits != nil && !r.cfg.IsShared(regionPath) {
		return ""
	}
	return r.cfg.SSM.Region
}

// loadSealer returns nil if there is nothing to seal, or an error. The sealer has no seed yet.
func (r *run) loadSealer() *seal.Sealer {
	const unstable = "without a seed the ciphertext differs in every run"
	switch {
	case !r.seals:
		return nil
	case r.cfg.Sealing.Seed != "":
	case r.cfg.RequireSeed:
		r.Findings.On(nil).Errorf(nil, "%s, so it could never be in sync; %s", unstable, seedCure)
	default:
		r.Findings.On(nil).Warnf(nil, "%s; %s", unstable, seedCure)
	}
	return seal.Load(r.cfg, r.Findings)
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
