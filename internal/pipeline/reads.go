package pipeline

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
	for _, paths := range separateRenders(options) {
		options.Paths, options.Mode = paths, krm.Describe
		result := Render(ctx, options)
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

// separateRenders groups the paths as they would be rendered: each kustomization
// alone, and the other paths with those that share their settings.
func separateRenders(options Options) (groups [][]string) {
	root, places := environment().Root, map[string]int{}
	for _, path := range options.Paths {
		key := options.ConfigFile
		if dir := source.Dir(path); kustomize.IsFile(path) || kustomize.FileIn(path) != "" {
			key = repo.Real(dir)
		} else if key == "" {
			key = config.Nearest(dir, repo.Of(dir, root), new(krm.Findings)) // Render reports its faults
		}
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
