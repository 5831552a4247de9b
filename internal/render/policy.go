package render

import (
	"context"
	"encoding/json"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/store/iam"
)

// maxPolicySize is IAM's limit on a managed policy, in characters without white space.
const maxPolicySize = 6144

// PolicyOptions say what [Policies] are for.
type PolicyOptions struct {
	// Account is as for [iam.Grants].
	Account string
	// ForLock asks for what `precast lock` needs, in place of what a render does.
	ForLock bool
}

// Policies returns the least IAM policy for each identity that the paths are read as, or none if there is an error.
func Policies(ctx context.Context, options Options, wanted PolicyOptions) (map[string]iam.Policy, []krm.Finding) {
	findings := new(krm.Findings)
	readings := findReadings(ctx, options, findings)
	if wanted.ForLock && !findings.Failed() {
		checkPlan(readings, LockOptions{}, findings)
	}
	if findings.Failed() {
		return nil, findings.Sorted()
	}
	grants := iam.Grants{Account: wanted.Account}
	for _, r := range readings {
		for _, read := range r.reads {
			switch {
			case read.NeedsLock && wanted.ForLock:
				grants.Allow(read.Request, iam.Versions)
			case read.NeedsLock:
				grants.Allow(read.Request, iam.Locked)
			case !wanted.ForLock:
				grants.Allow(read.Request, iam.Newest)
			}
		}
	}
	policies := grants.Policies()
	noteGaps(grants, policies, wanted, findings.On(nil))
	return policies, findings.Sorted()
}

func noteGaps(grants iam.Grants, policies map[string]iam.Policy, wanted PolicyOptions, report *krm.Report) {
	if len(policies) == 0 {
		report.Notef(nil, "nothing is read from AWS, so no policy is needed")
	} else if !wanted.ForLock {
		report.Notef(nil, "kms:Decrypt is left out; if a value is encrypted with a KMS key of your own, allow it on that key")
	}
	if grants.AnyAccount {
		report.Notef(nil, "an ARN has * for its account; pass --account to narrow it")
	}
	if grants.AnyRegion {
		report.Notef(nil, "an ARN has * for its region; set ssm.region to narrow it")
	}
	for identity, policy := range policies {
		if text, _ := json.Marshal(policy); len(text) > maxPolicySize {
			report.Notef(nil, "the policy for %s has %d characters, and a managed policy at most %d; "+
				"split it, or put PATH/* in place of the names under one path", identity, len(text), maxPolicySize)
		}
	}
}
