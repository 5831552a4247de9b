// Package pipeline joins the steps of a run:
//
//	read -> index -> onion, egress, ssm -> patch -> merge
//
// [Render] does so for paths on disk, and [Transform] for a ResourceList.
package pipeline

import (
	"context"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/merge"
	"github.com/precast-krm/precast/internal/patch"
)

// Result is the outcome of a run.
type Result struct {
	// Objects is empty if the run failed.
	Objects  []*krm.Object
	Findings []krm.Finding
	Failed   bool
}

// run holds what the steps share.
type run struct {
	config    *config.Config
	functions []krm.Function
	findings  *krm.Findings
	inPlace   bool
	// checkForHost, unless nil, reports what the host would get wrong in the result.
	checkForHost func([]*krm.Object, *krm.Findings)
}

// newRun takes the findings of loading cfg.
func newRun(cfg *config.Config, findings *krm.Findings) *run {
	if findings.Failed() {
		// Broken settings may have lost their limits, so nothing may be fetched.
		// The input is still checked, as for a diff.
		cfg.Mask = func([]byte) string { return "" }
	}
	return &run{config: cfg, functions: newFunctions(cfg), findings: findings}
}

func (r *run) expand(ctx context.Context, input []*krm.Object) Result {
	index := krm.NewIndex(input, r.config.Namespace, r.functions, r.findings)
	reportNearMisses(index, r.functions, r.findings)
	var families []krm.Family
	for _, f := range r.functions {
		families = append(families, f.Expand(ctx, index, r.findings)...)
	}
	merger := merge.Merger{
		Index:     index,
		Functions: r.functions,
		Patches:   patch.Compile(r.config, r.findings),
		InPlace:   r.inPlace,
		Findings:  r.findings,
	}
	objects := merger.Merge(families)
	if r.checkForHost != nil {
		r.checkForHost(objects, r.findings)
	}
	if r.config.Strict {
		r.findings.PromoteWarnings()
	}
	if r.findings.Failed() {
		return Result{Findings: r.findings.Sorted(), Failed: true}
	}
	return Result{Objects: objects, Findings: r.findings.Sorted()}
}
