package ssm

import "github.com/precast-krm/precast/internal/secret/seal"

const seedCure = "store 32 or more random bytes as a SecureString, and name that parameter in sealing.seed"

func (r *run) checkSeedIsSet() {
	switch report := r.Findings.On(nil); {
	case r.cfg.Sealing.Seed != "":
	case r.cfg.RequireSeed:
		report.Errorf(nil, "without a seed the ciphertext differs in every run, so it could never be in sync; %s",
			seedCure)
	default:
		report.Warnf(nil, "without a seed the ciphertext differs in every run; %s", seedCure)
	}
}

// withSeed returns nil if sealer is, or if a seed is set and cannot be had.
func (r *run) withSeed(sealer *seal.Sealer, results fetched, reported outages) *seal.Sealer {
	if !r.seals || r.settings.seed == nil {
		return sealer
	}
	report, result := r.Findings.On(r.cfg.Source(seedPath)), results[*r.settings.seed]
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
