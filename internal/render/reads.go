package render

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/precast-krm/precast/functions/ssm"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/host/kustomize"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
	"github.com/precast-krm/precast/internal/source"
)

// Reads returns what each render of the paths would read, with no AWS access. Of the findings
// it keeps those that a render would fail on or warn of, and not the advice.
func Reads(ctx context.Context, options Options) (renders []ssm.RenderReads, findings []krm.Finding) {
	for _, paths := range krm.GroupBy(options.Paths, options.renderKey) {
		options.Paths, options.Mode = paths, krm.Describe
		result := Paths(ctx, options)
		findings = append(findings, result.Findings...)
		renders = append(renders, ssm.RenderReads{
			Path: source.Name(paths[0]), Config: result.Config, Reads: result.Reads,
			Empty: len(result.Objects)+len(result.Families) == 0,
		})
	}
	return renders, krm.JoinShared(slices.DeleteFunc(findings, func(f krm.Finding) bool { return f.Severity == krm.Note }))
}

// Apart returns the renders that the paths stand for, each named by its folders.
func Apart(options Options) (renders []Environment) {
	for _, paths := range krm.GroupBy(options.Paths, options.renderKey) {
		options.Paths = paths
		var folders []string
		for _, path := range paths {
			folders = append(folders, filepath.Clean(source.Dir(path)))
		}
		renders = append(renders, Environment{Name: strings.Join(slices.Compact(folders), ","), Options: options})
	}
	return renders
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
