package render

import (
	"context"
	"slices"

	"github.com/precast-krm/precast/functions/ssm"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/source"
)

// reading is all that one render would read from the stores.
type reading struct {
	paths []string
	cfg   *config.Config
	reads []ssm.Read
	// empty says that the paths hold no object at all.
	empty bool
}

// findReadings describes the paths, with no AWS access. Of its findings it keeps
// those that a render would fail on or warn of, and not the advice.
func findReadings(ctx context.Context, options Options, findings *krm.Findings) []reading {
	var readings []reading
	for _, paths := range groupBy(options.Paths, options.renderKey) {
		options.Paths, options.Mode = paths, krm.Describe
		result := Paths(ctx, options)
		for _, finding := range result.Findings {
			if finding.Severity != krm.Note {
				findings.Add(finding)
			}
		}
		empty := len(result.Objects)+len(result.Families) == 0
		readings = append(readings, reading{paths: paths, cfg: result.Config, reads: readsOf(result), empty: empty})
	}
	return readings
}

// Describe returns the families, facts and findings of paths that may each have settings of their own.
func Describe(ctx context.Context, options Options) (all Result) {
	for _, paths := range groupBy(options.Paths, options.settingsFile) {
		options.Paths, options.Mode = paths, krm.Describe
		result := Paths(ctx, options)
		all.Families = append(all.Families, result.Families...)
		all.Facts.Parameters = append(all.Facts.Parameters, result.Facts.Parameters...)
		all.Findings = append(all.Findings, result.Findings...)
	}
	return all
}

// renderKey is the same for paths that would be rendered together: each kustomization
// is alone, and any other path is with those that share its settings.
func (o Options) renderKey(path string) string {
	if kustomize.IsFile(path) || kustomize.FileIn(path) != "" {
		return repo.Real(source.Dir(path))
	}
	return o.settingsFile(path)
}

func (o Options) settingsFile(path string) string {
	if o.ConfigFile != "" {
		return o.ConfigFile
	}
	dir := source.Dir(path)
	return config.Nearest(dir, hostSettings().Root, new(krm.Findings)) // Render reports its faults
}

// groupBy keeps the order of the paths.
func groupBy(paths []string, keyOf func(path string) string) (groups [][]string) {
	places := map[string]int{}
	for _, path := range paths {
		key := keyOf(path)
		if _, known := places[key]; !known {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], path)
	}
	return groups
}

// readsOf has the seed only if something is sealed, as a render reads it only then.
func readsOf(result Result) (reads []ssm.Read) {
	for _, family := range result.Families {
		for _, p := range family.Facts.Parameters {
			reads = append(reads, ssm.Read{Parameter: p, By: family.Parent})
		}
	}
	if slices.ContainsFunc(result.Families, func(f krm.Family) bool { return f.Facts.Sealing != nil }) {
		for _, p := range result.Facts.Parameters {
			reads = append(reads, ssm.Read{Parameter: p, By: result.Config.Source(p.Field)})
		}
	}
	return reads
}
